"""What an operator should know before splitting traffic between two versions."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from skills.access.models import ApiKey
from skills.calls.models import Call
from skills.core.shapes import Shape
from skills.registry.models import Version
from skills.rollout.models import declarations_differ

ENOUGH_PRINCIPALS = 10
_RECENT_CALLS = 2000
_DEPTH = 3


def of(stable: Version, candidate: Version) -> list[str]:
    found = []
    if breaks := list(_breaks(Shape(stable.parameters), Shape(candidate.parameters), "", _DEPTH)):
        text = _("The schemas are not compatible, so arguments written for the live version may be refused: ")
        found.append(text + " ".join(breaks[:10]))
    if (
        declarations_differ(stable, candidate)
        and 0 < (count := _without_sessions(stable)) < ENOUGH_PRINCIPALS
    ):
        found.append(
            _(
                "The declarations differ, so calls without a session are split by principal. With only "
                "%(count)d, that is too few principals for the split to happen. Have agents send a session."
            )
            % {"count": count}
        )
    return found


def _without_sessions(version: Version) -> int:
    """How many principals call without a session, or, before any call, how many could."""
    recent = list(
        Call.objects.filter(skill=version.skill_id).values_list("caller", "session")[:_RECENT_CALLS]
    )
    if recent:
        return len({caller for caller, session in recent if not session})
    return ApiKey.objects.filter(revoked_at=None).order_by().values("principal").distinct().count()


def _breaks(old: Shape, new: Shape, prefix: str, depth: int) -> Iterator[str]:
    for name in sorted(_flat(new, "required") - _flat(old, "required")):
        if not new.properties[name].values("default"):
            yield _("%(name)s is now required.") % {"name": prefix + name}
    for name, before in old.properties.items():
        facts = {"name": prefix + name}
        if (after := new.properties.get(name)) is None:
            if not new.allows_extras:
                yield _("%(name)s is gone.") % facts
            continue
        types = _flat(after, "type") | ({"integer"} if "number" in _flat(after, "type") else set())
        if types and not (_flat(before, "type") or {"any"}) <= types:
            yield _("%(name)s has another type.") % facts
        elif after.values("enum") and not (_flat(before, "enum") or {"any"}) <= _flat(after, "enum"):
            yield _("%(name)s allows fewer values.") % facts
        elif depth > 1:
            yield from _breaks(before, after, f"{prefix}{name}.", depth - 1)
            yield from _breaks(before.item(0), after.item(0), f"{prefix}{name}[].", depth - 1)


def _flat(shape: Shape, keyword: str) -> set[str]:
    return set(map(str, shape.listed(keyword)))
