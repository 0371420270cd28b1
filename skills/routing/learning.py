"""What the router is taught, always on someone's word. Traffic alone would teach it its own mistakes."""

import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.models import Principal, Setting
from skills.audit import log as audit
from skills.calls.models import Call
from skills.core import jsontext
from skills.core.errors import Conflict, Forbidden, Invalid, NotFound
from skills.registry.models import Skill
from skills.routing.models import Example
from skills.routing.ranking.texts import MAX_REQUEST, Lesson

MOST_PER_SKILL = 100
# So one principal's unconfirmed feedback on a skill weighs as much as five confirmed requests at most.
UNCONFIRMED_WEIGHT, MOST_UNCONFIRMED = 0.25, 20
_STAMP = "lessons"


def stamp() -> str:
    """Changes with every lesson. It is apart from the generation, which feedback would churn."""
    return "".join(Setting.objects.filter(name=_STAMP).values_list("value", flat=True))


@contextmanager
def _teaching() -> Iterator[None]:
    with transaction.atomic():
        # Written first, which makes teachers take turns.
        row = Setting(name=_STAMP, value=secrets.token_hex(8))
        Setting.objects.bulk_create(
            [row], update_conflicts=True, unique_fields=["name"], update_fields=["value"]
        )
        yield


def lessons() -> dict[int, list[Lesson]]:
    """By skill: confirmed ones first, then the newest."""
    found: dict[int, dict[str, Lesson]] = {}
    taken: Counter[tuple[int, int | None]] = Counter()
    rows = Example.objects.filter(removed=False).order_by("-confirmed", "-id")
    for skill_id, text, confirmed, teacher in rows.values_list("skill", "text", "confirmed", "taught_by"):
        own = found.setdefault(skill_id, {})
        taken[skill_id, teacher] += not confirmed
        if len(own) < MOST_PER_SKILL and (confirmed or taken[skill_id, teacher] <= MOST_UNCONFIRMED):
            own.setdefault(text, Lesson(text, 1 if confirmed else UNCONFIRMED_WEIGHT))
    return {skill_id: list(own.values()) for skill_id, own in found.items()}


def give_feedback(actor: Principal, call: Call, expected: Skill) -> Example | None:
    """Say which skill was right for a call. Without a request text there is nothing to learn."""
    policy.require(actor, policy.Action.USE)
    if not policy.may_read_payload(actor, call):
        raise Forbidden(_("Feedback is for the caller, and for those who may read the request."))
    with _teaching():
        earlier = Example.objects.filter(call=call)
        if not policy.may_teach(actor, expected) and earlier.filter(confirmed=True).exists():
            raise Conflict(_("A person has already decided which skill was right for this call."))
        Call.objects.filter(pk=call.pk).update(expected_skill=expected)
        call.expected_skill = expected
        earlier.filter(removed=False).delete()
        return _learn(actor, expected, call.query, call) if call.query.strip() else None


def teach(actor: Principal, skill: Skill, texts: Sequence[str]) -> list[Example]:
    """Add requests that belong to a skill."""
    _require_teacher(actor, skill)
    if not 0 < len(texts) <= MOST_PER_SKILL or not all(
        text.strip() and len(text) <= MAX_REQUEST for text in texts
    ):
        limits = {"most": MOST_PER_SKILL, "length": MAX_REQUEST}
        raise Invalid.at("texts", _("Give 1 to %(most)d requests of up to %(length)d characters.") % limits)
    with _teaching():
        audit.record(actor, "example.add", skill, after={"count": len(texts)}, skill_id=skill.pk)
        return list(filter(None, (_learn(actor, skill, text, None) for text in texts)))


def confirm(actor: Principal, example: Example) -> None:
    _require_teacher(actor, example.skill)
    with _teaching():
        _learn(actor, example.skill, example.text, example.call, example.called)
        audit.record(actor, "example.confirm", example.skill, skill_id=example.skill_id)


def remove(actor: Principal, example: Example) -> None:
    """The audit entry leaves the text out: more people read it than may read requests."""
    _require_teacher(actor, example.skill)
    with _teaching():
        Example.objects.filter(skill=example.skill, digest=example.digest).update(removed=True, text="")
        audit.record(actor, "example.remove", example.skill, skill_id=example.skill_id)


def examples_of(skill: Skill) -> QuerySet[Example]:
    return Example.objects.filter(skill=skill, removed=False).select_related("taught_by", "called")


def may_read(actor: Principal, example: Example) -> bool:
    return policy.may_read_request(actor, caller_id=example.taught_by_id, skill=example.called)


def get_example(actor: Principal, pk: int) -> Example:
    policy.require(actor, policy.Action.READ)
    if example := Example.objects.filter(pk=pk, removed=False).select_related("skill", "called").first():
        return example
    raise NotFound(_("There is no such example."))


def _require_teacher(actor: Principal, skill: Skill) -> None:
    if not policy.may_teach(actor, skill):
        raise Forbidden(_("This is for reviewers, operators and the authors of the skill's team."))


def _learn(
    actor: Principal, skill: Skill, text: str, call: Call | None, called: Skill | None = None
) -> Example | None:
    text = jsontext.storable(text.strip(), MAX_REQUEST)
    digest = jsontext.digest(" ".join(text.casefold().split()))
    same, confirmed = Example.objects.filter(digest=digest), policy.may_teach(actor, skill)
    if confirmed:
        (same.filter(skill=skill) | same.filter(confirmed=False, removed=False)).delete()
    elif (same.filter(confirmed=True, removed=False) | same.filter(skill=skill, removed=True)).exists():
        return None
    else:
        same.filter(taught_by=actor, removed=False).delete()
        own = Example.objects.filter(skill=skill, taught_by=actor, confirmed=False, removed=False)
        Example.objects.filter(pk__in=list(own.values_list("pk", flat=True)[MOST_UNCONFIRMED - 1 :])).delete()
    return Example.objects.create(
        skill=skill,
        text=text,
        digest=digest,
        taught_by_id=actor.pk,
        confirmed=confirmed,
        call=call,
        called=called or (call.skill if call else skill),
    )
