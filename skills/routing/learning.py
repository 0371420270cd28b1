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
from skills.routing.ranking import terms
from skills.routing.ranking.texts import MAX_REQUEST, Lesson

MOST_PER_SKILL = 100
# So one principal's unconfirmed feedback on a skill weighs as much as five confirmed requests at most.
UNCONFIRMED_WEIGHT, MOST_UNCONFIRMED = 0.25, 20
_STAMP = "lessons"
_BATCH = 900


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


class Feedback:
    """The feedback that comes with many new calls. Only as much is kept as `lessons` would use."""

    def __init__(self, actor: Principal) -> None:
        self._actor = actor
        # By skill and digest, oldest first.
        self._newest: dict[int, dict[str, Example]] = {}
        self._unconfirmed: dict[str, int] = {}

    def add(self, call: Call, expected: Skill) -> None:
        if not (text := jsontext.storable(call.query.strip(), MAX_REQUEST)):
            return
        digest, confirmed = _digest(text), policy.may_teach(self._actor, expected)
        own = self._newest.setdefault(expected.pk, {})
        own.pop(digest, None)
        if digest in self._unconfirmed:
            self._newest[self._unconfirmed.pop(digest)].pop(digest, None)
        own[digest] = Example(
            skill_id=expected.pk,
            text=text,
            digest=digest,
            taught_by_id=self._actor.pk,
            confirmed=confirmed,
            call_id=call.pk,
            called_id=call.skill_id,
        )
        if not confirmed:
            self._unconfirmed[digest] = expected.pk
        if len(own) > (MOST_PER_SKILL if confirmed else MOST_UNCONFIRMED):
            self._unconfirmed.pop(own.pop(next(iter(own))).digest, None)

    def teach(self) -> None:
        examples = [example for own in self._newest.values() for example in own.values()]
        for start in range(0, len(examples), _BATCH):
            with _teaching():
                _learn_all(self._actor, examples[start : start + _BATCH])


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
    # Confirming makes the example the actor's own, and so readable.
    if not may_read(actor, example):
        raise Forbidden(_("Only someone who may read the request can confirm it."))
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
    example = Example(
        skill=skill,
        text=text,
        digest=_digest(text),
        taught_by_id=actor.pk,
        confirmed=policy.may_teach(actor, skill),
        call=call,
        called=called or (call.skill if call else skill),
    )
    return next(iter(_learn_all(actor, [example])), None)


def _digest(text: str) -> str:
    return jsontext.digest(terms.folded(text))


def _learn_all(actor: Principal, examples: list[Example]) -> list[Example]:
    """Store those that nobody has overruled, in place of what they overrule."""
    earlier: dict[str, list[Example]] = {}
    for old in Example.objects.filter(digest__in={example.digest for example in examples}).defer("text"):
        earlier.setdefault(old.digest, []).append(old)
    kept, replaced = [], []
    for new in examples:
        same = earlier.get(new.digest, [])
        if new.confirmed:
            replaced += [o.pk for o in same if o.skill_id == new.skill_id or not (o.confirmed or o.removed)]
        elif any(o.skill_id == new.skill_id if o.removed else o.confirmed for o in same):
            continue
        else:
            replaced += [o.pk for o in same if o.taught_by_id == actor.pk and not o.removed]
        kept.append(new)
    Example.objects.filter(pk__in=replaced).delete()
    Example.objects.bulk_create(kept)
    for skill_id in {example.skill_id for example in kept if not example.confirmed}:
        own = Example.objects.filter(skill=skill_id, taught_by=actor, confirmed=False, removed=False)
        Example.objects.filter(pk__in=list(own.values_list("pk", flat=True)[MOST_UNCONFIRMED:])).delete()
    return kept
