"""The places that notifications go to. A channel's URL is stored sealed, and never given back."""

from collections.abc import Iterable
from typing import Any

from cryptography.fernet import InvalidToken
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from analytics.notifications import services
from analytics.notifications.models import Channel, Event, Notice
from skills.access import policy
from skills.access.generation import governed_change
from skills.access.models import Principal
from skills.audit import log as audit
from skills.audit.models import AuditEntry
from skills.core import sealing
from skills.core.errors import Conflict, Invalid, NotFound


def listed(actor: Principal) -> QuerySet[Channel]:
    policy.require(actor, policy.Action.ADMINISTER)
    return Channel.objects.all()


def get(actor: Principal, pk: int) -> Channel:
    if channel := listed(actor).filter(pk=pk).first():
        return channel
    raise NotFound(_("There is no channel with the id %(id)s.") % {"id": pk})


def create(actor: Principal, name: str, url: str, events: Iterable[str] = tuple(Event.values)) -> Channel:
    """It hears of what happens from now on."""
    policy.require(actor, policy.Action.ADMINISTER)
    values = _checked(name=name, url=url, events=events)
    with governed_change():
        _require_free(values["name"], Channel.objects.all())
        newest = AuditEntry.objects.values_list("pk", flat=True).first()
        channel = Channel.objects.create(seen_entry=newest or 0, **values)
        audit.record(actor, "channel.create", channel, after=_facts(channel))
    return channel


def change(actor: Principal, channel: Channel, **changes: Any) -> None:
    """Change `name`, `url` or `events`."""
    policy.require(actor, policy.Action.ADMINISTER)
    values = _checked(**changes)
    if "url" in changes:
        values |= {"failures": 0, "last_error": "", "busy_until": timezone.now()}
    with governed_change():
        _require_free(values.get("name", ""), Channel.objects.exclude(pk=channel.pk))
        before = _facts(get(actor, channel.pk))
        Channel.objects.filter(pk=channel.pk).update(**values)
        channel.refresh_from_db()
        if (after := _facts(channel) | ({"url": "replaced"} if "url" in changes else {})) != before:
            audit.record(actor, "channel.change", channel, before=before, after=after)


def delete(actor: Principal, channel: Channel) -> None:
    policy.require(actor, policy.Action.ADMINISTER)
    with governed_change():
        audit.record(actor, "channel.delete", channel, before=_facts(channel))
        channel.delete()


def send_test(actor: Principal, channel: Channel) -> None:
    """Queue a message, and end the rest that a failure began."""
    policy.require(actor, policy.Action.ADMINISTER)
    with governed_change():
        Notice.objects.create(channel=channel, title=_("Test from Skillyard"), body=_("This channel works."))
        Channel.objects.filter(pk=channel.pk, failures__gt=0).update(busy_until=timezone.now(), failures=0)
        audit.record(actor, "channel.test", channel)


def reseal(actor: Principal) -> int:
    """Encrypt every URL with the first key, so that the others can be dropped."""
    policy.require(actor, policy.Action.ADMINISTER)
    with governed_change():
        stored = list(Channel.objects.all())
        for channel in stored:
            try:
                channel.sealed = sealing.seal(sealing.unseal(channel.sealed))
            except InvalidToken:
                raise Conflict(_("No key opens the channel %(name)s.") % {"name": channel}) from None
        Channel.objects.bulk_update(stored, ["sealed"])
        if stored:
            audit.record(actor, "channel.reseal", "channels", after={"count": len(stored)})
    return len(stored)


def _checked(**values: Any) -> dict[str, Any]:
    if "name" in values:
        name = values["name"] = values["name"].strip()
        if not 0 < len(name) <= 128 or not name.isprintable():
            raise Invalid.at("name", _("Use 1 to 128 printable characters."))
    if "events" in values:
        if not (events := set(values["events"])) or events - set(Event.values):
            raise Invalid.at(
                "events", _("Choose one or more of %(names)s.") % {"names": ", ".join(Event.values)}
            )
        values["events"] = [event for event in Event.values if event in events]
    if "url" in values:
        url = services.normalised(values.pop("url"))
        values |= {"service": services.service_name(url), "sealed": sealing.seal(url)}
    return values


def _require_free(name: str, others: QuerySet[Channel]) -> None:
    if others.filter(name=name).exists():
        raise Invalid.at("name", _("Another channel has this name."))


def _facts(channel: Channel) -> dict[str, Any]:
    return {"name": channel.name, "service": channel.service, "events": channel.events}
