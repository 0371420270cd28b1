"""The figures of the catalogue, a domain, a skill, a version or a caller, and of their parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from analytics.models import Rollup
from analytics.rollups import reading
from analytics.rollups.counting import domain_key
from analytics.rollups.reading import Period
from analytics.rollups.tally import Tally
from skills.access import policy, principals
from skills.access.models import Principal
from skills.calls.models import Status
from skills.core.errors import NotFound
from skills.registry import lookup
from skills.registry.models import Skill, Version, spoken

Scope = Rollup.Scope
DIMENSIONS = ("skill", "domain", "version", "caller")
_COLUMNS = (
    *("name", "from", "until"),
    *("calls", "ran", "succeeded"),
    *("success_rate", "p50_ms", "p95_ms"),
    *("empty_results", "invalid_params", "refused"),
    *("repaired", "retried", "hesitated"),
    "top_error",
    *("calls_before", "success_rate_before"),
)


@dataclass(frozen=True)
class Subject:
    scope: str
    key: int
    label: str
    # These select it again, here and in the call log.
    filters: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Row:
    subject: Subject
    tally: Tally
    before: Tally


def subject(
    actor: Principal, *, skill: str = "", version: str = "", domain: str = "", caller: str = ""
) -> Subject:
    """The narrowest that is named. Rollups do not cross them."""
    policy.require(actor, policy.Action.READ)
    if skill:
        found = lookup.get_skill(actor, skill)
        if version:
            return _version(lookup.version_of(found, version).pk, found.name, found.alias, version)
        return Subject(Scope.SKILL, found.pk, found.name, {"skill": found.alias})
    if domain:
        return _domain(domain)
    if not caller:
        return Subject(Scope.ALL, 0, "")
    if principal := principals.find(caller):
        return Subject(Scope.CALLER, principal.pk, principal.name, {"caller": principal.name})
    raise NotFound(_("There is no person or agent of this name."))


def dimensions_of(whole: Subject) -> tuple[str, ...]:
    by_scope: dict[str, tuple[str, ...]] = {
        Scope.ALL: DIMENSIONS,
        Scope.DOMAIN: ("skill",),
        Scope.SKILL: ("version",),
    }
    return by_scope.get(whole.scope, ())


def parts(whole: Subject, by: str, period: Period, order: str = "calls") -> list[Subject]:
    """Ranked by calls or by failures. A skill that was never called is listed too."""
    counts = reading.counts(by, period)
    found = [part for part in _parts(whole, by) if by == "skill" or part.key in counts]
    return sorted(
        found,
        key=lambda part: -(counts[part.key].failures if order == "failures" else counts[part.key].total),
    )


def rows(subjects: Sequence[Subject], period: Period) -> list[Row]:
    if not subjects:
        return []
    scope, keys = subjects[0].scope, [part.key for part in subjects]
    now, before = reading.tallies(scope, keys, period), reading.counts(scope, period.before, keys)
    return [Row(part, now[part.key], before[part.key]) for part in subjects]


def table(subjects: Sequence[Subject], period: Period) -> Iterator[list[Any]]:
    """For a spreadsheet. The headings are the same in every language, so that formulas can rely on them."""
    yield list(_COLUMNS)
    for row in rows(subjects, period):
        now, details = row.tally, row.tally.details
        yield [
            *(row.subject.label, period.start.isoformat(), period.end.isoformat()),
            *(now.total, now.ran, now.succeeded),
            *(_rounded(now.success_rate, 4), _rounded(now.p50, 1), _rounded(now.p95, 1)),
            *(now.counts[status] for status in (Status.NO_DATA, Status.INVALID_PARAMS, Status.REFUSED)),
            *(details["repaired"], details["retried"], details["hesitated"]),
            next(iter(now.top("error")), [""])[0],
            *(row.before.total, _rounded(row.before.success_rate, 4)),
        ]


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)


def _parts(whole: Subject, by: str) -> list[Subject]:
    if by == "skill":
        skills = (
            Skill.objects.filter(head__domain=whole.label)
            if whole.scope == Scope.DOMAIN
            else Skill.objects.all()
        )
        return [
            Subject(by, pk, name, {"skill": alias})
            for pk, name, alias in skills.values_list("pk", "name", "alias")
        ]
    if by == "version":
        versions = (
            Version.objects.filter(skill=whole.key) if whole.scope == Scope.SKILL else Version.objects.all()
        )
        return [_version(*row) for row in versions.values_list("pk", "skill__name", "skill__alias", "label")]
    if by == "domain":
        return [
            _domain(name) for name in Version.objects.order_by().values_list("domain", flat=True).distinct()
        ]
    return [
        Subject(by, pk, name, {"caller": name}) for pk, name in Principal.objects.values_list("pk", "name")
    ]


def _version(pk: int, name: str, alias: str, label: str) -> Subject:
    return Subject(Scope.VERSION, pk, f"{name} {spoken(label)}", {"skill": alias, "version": label})


def _domain(name: str) -> Subject:
    return Subject(Scope.DOMAIN, domain_key(name), name or _("No domain"), {"domain": name} if name else {})
