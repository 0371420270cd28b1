"""Storing a history, a batch at a time. An id is stored once, so an import can always be run again."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from skills.access import policy
from skills.access.models import Principal
from skills.audit import log as audit
from skills.calls.models import Call, Source, SpentId
from skills.core import jsontext, rows
from skills.importers.history.fields import Reported
from skills.importers.history.reporter import Reporter
from skills.importers.items import Unreadable
from skills.routing import learning

BATCH = 900
MOST_SHOWN = 20


@dataclass
class Report:
    imported: int = 0
    duplicates: int = 0
    failed: int = 0
    # The first few of each.
    errors: list[Unreadable] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unregistered: list[str] = field(default_factory=list)

    def fail(self, fault: Unreadable) -> None:
        self.failed += 1
        if len(self.errors) < MOST_SHOWN:
            self.errors.append(Unreadable(fault.place, jsontext.storable(fault.reason, 500)))


def reported_by(actor: Principal) -> QuerySet[Call]:
    # The second condition is that of the unique index, which is not used without it.
    return Call.objects.filter(caller=actor).exclude(external_id="").order_by()


def spent_ids(actor: Principal, ids: Iterable[str]) -> set[str]:
    """Ask after reading the log: retention may move an id from there to here at any moment."""
    spent = SpentId.objects.filter(caller=actor, external_id__in=list(ids))
    return set(spent.values_list("external_id", flat=True))


def import_calls(actor: Principal, entries: Iterable[Reported | Unreadable]) -> Report:
    reporter, report, feedback = Reporter(actor, Source.IMPORT), Report(), learning.Feedback(actor)
    stream = iter(entries)
    try:
        while batch := list(islice(stream, BATCH)):
            for told, call in _store(reporter, _permitted(reporter, batch, report), report):
                _remark(told, call, report)
                if expected := reporter.skill(told.expected_skill):
                    feedback.add(call, expected)
    finally:
        # Once, since each lesson makes the router index again.
        feedback.teach()
    # An agent's reports are its calls, which are not audited either.
    if report.imported and policy.may(actor, policy.Action.OPERATE):
        counts = {"imported": report.imported, "duplicates": report.duplicates, "failed": report.failed}
        audit.record(actor, "calls.import", "calls", after=counts)
    return report


def _permitted(reporter: Reporter, batch: list[Reported | Unreadable], report: Report) -> list[Reported]:
    readable = [told for told in batch if isinstance(told, Reported)]
    reporter.prepare({name for told in readable for name in (told.skill, told.expected_skill)})
    permitted = []
    for told in batch:
        if isinstance(told, Unreadable):
            report.fail(told)
        elif obstacle := reporter.obstacle(told.skill):
            report.fail(Unreadable(told.place, f"skill: {obstacle}"))
        else:
            permitted.append(told)
    return permitted


def _store(reporter: Reporter, batch: list[Reported], report: Report) -> list[tuple[Reported, Call]]:
    fresh: dict[str, tuple[Reported, Call]] = {}
    for told in batch:
        if told.id not in fresh:
            fresh[told.id] = told, reporter.call(told)
    with transaction.atomic():
        reporter.take_turn()
        known = reported_by(reporter.actor).filter(external_id__in=list(fresh))
        for external_id in known.values_list("external_id", flat=True):
            del fresh[external_id]
        for external_id in spent_ids(reporter.actor, fresh):
            del fresh[external_id]
        rows.insert(*(call for _told, call in fresh.values()))
    report.imported += len(fresh)
    report.duplicates += len(batch) - len(fresh)
    return list(fresh.values())


def _remark(told: Reported, call: Call, report: Report) -> None:
    if call.skill_id is None:
        _note(report.unregistered, told.skill)
    elif told.version and call.version_id is None:
        text = _("%(skill)s has no version %(version)s, so those calls are kept without one.")
        _note(report.warnings, text % {"skill": call.skill_name, "version": told.version[:64]})
    if told.expected_skill and call.expected_skill_id is None:
        text = _("The expected skill %(name)s is unknown, so those calls are kept without feedback.")
        _note(report.warnings, text % {"name": told.expected_skill[:128]})


def _note(notes: list[str], text: str) -> None:
    if len(notes) < MOST_SHOWN and (text := jsontext.storable(text, 500)) not in notes:
        notes.append(text)
