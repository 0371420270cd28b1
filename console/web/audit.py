"""The audit log."""

from collections.abc import Iterable

from django.http import HttpResponse
from django.shortcuts import render

from console.filters import AuditFilters
from console.web import words
from console.web.pages import Request, page, paginate
from skills.access.policy import Action
from skills.audit.models import AuditEntry
from skills.registry import compare


@page(Action.ADMINISTER)
def audit_log(request: Request) -> HttpResponse:
    filters = AuditFilters(request.GET, AuditEntry.objects.all(), actor=request.user)
    shown = paginate(request, filters.qs)
    context = {
        "filters": filters.form,
        "actions": words.ACTIONS,
        "page": shown,
        "entries": with_changes(shown),
    }
    return render(request, "audit.html", context)


def with_changes(entries: Iterable[AuditEntry]) -> list[tuple[AuditEntry, list, list[compare.Change]]]:
    """Each entry with its changes: short ones as from and to, and a definition's as a diff."""
    rows: list[tuple[AuditEntry, list, list[compare.Change]]] = []
    for entry in entries:
        if entry.action in ("version.create", "version.edit", "version.discard"):
            rows.append((entry, [], compare.compare(entry.before, entry.after)))
            continue
        facts = [
            (name, [side[name] for side in (entry.before, entry.after) if name in side])
            for name in {**entry.before, **entry.after}
            # The judge's numbers are in its sentence, and whole in the API.
            if not isinstance(entry.after.get(name), dict)
        ]
        rows.append(
            (entry, [(name, values) for name, values in facts if values not in ([""], [None], [[]])], [])
        )
    return rows
