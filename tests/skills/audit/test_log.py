import pytest
from django.db import IntegrityError, transaction

from skills.audit.models import AuditEntry
from skills.registry import drafts, upkeep


def test_the_database_refuses_to_change_or_delete_an_entry(people):
    entries = list(AuditEntry.objects.values())
    assert entries

    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        AuditEntry.objects.update(actor="viewer")
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        AuditEntry.objects.all().delete()
    assert list(AuditEntry.objects.values()) == entries


def test_an_entry_says_who_changed_what_and_outlives_it(people):
    version = drafts.register(people.author, "ping", {"description": "Old.", "domain": "net"})
    drafts.discard(people.author, drafts.edit(people.admin, version, {"description": "New."}, revision=1))

    entry = AuditEntry.objects.get(action="version.edit")
    assert (entry.actor, entry.target) == ("admin", "ping 1")
    assert (entry.before, entry.after) == ({"description": "Old."}, {"description": "New."})


def test_a_change_that_changes_nothing_is_not_logged(people, approved):
    skill = approved().skill
    upkeep.set_enabled(people.operator, skill, False)
    upkeep.set_enabled(people.operator, skill, False)

    assert AuditEntry.objects.filter(action="skill.disable").count() == 1
