"""Finding what each channel has not heard yet, in the audit log and among the breakers.

Governed changes queue behind each other, so audit entries appear in the order of their ids.
"""

from collections import defaultdict
from collections.abc import Iterator

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from analytics.notifications.models import Channel, Event, Notice
from skills.audit.models import AuditEntry
from skills.calls.models import Breaker
from skills.registry.models import Version

_NAMED = 10
# The event, the title, the body, and the console's page.
Item = tuple[Event, str, str, str]


def collect() -> None:
    if not (channels := list(Channel.objects.all())):
        return
    newest = AuditEntry.objects.values_list("pk", flat=True).first() or 0
    # Also between its probes, so that one outage is one message.
    broken = sorted(Breaker.objects.exclude(open_until=None).values_list("pk", flat=True))
    for channel in channels:
        seen = {"seen_entry": channel.seen_entry, "seen_breakers": channel.seen_breakers}
        if (now := {"seen_entry": newest, "seen_breakers": broken}) == seen:
            continue
        items = [*_audited(channel.seen_entry, newest), *_breakers(set(broken) - set(channel.seen_breakers))]
        with transaction.atomic():
            if Channel.objects.filter(pk=channel.pk, **seen).update(**now):
                Notice.objects.bulk_create(
                    Notice(channel=channel, title=title, body=_linked(body, path))
                    for event, title, body, path in items
                    if event in channel.events
                )


def _audited(after: int, up_to: int) -> Iterator[Item]:
    actions = ("version.submit", "rollout.roll_back", "review.open")
    submitted = defaultdict(list)
    for entry in AuditEntry.objects.filter(pk__gt=after, pk__lte=up_to, action__in=actions).order_by("pk"):
        if entry.action == "version.submit":
            submitted[entry.actor].append(entry.target)
        elif entry.action == "rollout.roll_back":
            title = _("Rolled back: %(rollout)s") % {"rollout": entry.target}
            by = _("By %(actor)s.") % {"actor": entry.actor}
            yield Event.ROLLBACK, title, f"{by} {entry.comment}".strip(), "/rollouts"
        else:
            count = entry.after["findings"]
            body = ngettext("%(count)d finding.", "%(count)d findings.", count) % {"count": count}
            title = _("%(review)s is open") % {"review": entry.target}
            yield Event.REVIEW, title, body, f"/reviews/{entry.after['id']}"
    for actor, versions in submitted.items():
        count = len(versions)
        title = ngettext(
            "%(count)d version waits for approval", "%(count)d versions wait for approval", count
        )
        names = ", ".join(versions[:_NAMED] + ["…"] * (count > _NAMED))
        body = _("%(actor)s submitted %(names)s") % {"actor": actor, "names": names}
        yield Event.APPROVAL, title % {"count": count}, body, "/approvals"


def _breakers(version_ids: set[int]) -> Iterator[Item]:
    for version in Version.objects.filter(pk__in=version_ids).select_related("skill"):
        title = _("Breaker open: %(version)s") % {"version": version}
        body = _("It keeps failing, so calls to it are refused until a probe succeeds.")
        yield Event.BREAKER, title, body, f"/skills/{version.skill.alias}"


def _linked(body: str, path: str) -> str:
    return f"{body}\n{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else body
