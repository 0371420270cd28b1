import pytest

from skills import approval
from skills.access import principals
from skills.audit.models import AuditEntry
from skills.core.errors import Conflict, Forbidden, Invalid, NotFound
from skills.registry import drafts
from skills.registry.models import Skill, Version
from skills.rollout import releases


def draft(actor, name="ping"):
    return drafts.register(actor, name, {"description": "Ping a host."})


def pending(actor, name="ping"):
    return approval.submit(actor, [draft(actor, name).pk], "Test skills look alike.")[0]


def test_a_batch_changes_all_or_nothing(people):
    good, unsubmitted, own = pending(people.author), draft(people.author, "b"), pending(people.admin, "c")
    entries = AuditEntry.objects.count()

    for other, refusal in ((unsubmitted.pk, Conflict), (own.pk, Forbidden), (10**30, NotFound)):
        with pytest.raises(refusal):
            approval.approve(people.admin, [good.pk, other])
    with pytest.raises(Invalid):
        approval.reject(people.admin, [good.pk], " ")

    assert Version.objects.get(pk=good.pk).state == "pending"
    assert not Skill.objects.exclude(live=None).exists()
    assert AuditEntry.objects.count() == entries


def test_an_empty_batch_is_refused_and_a_repeated_id_counts_once(people):
    version = pending(people.author)

    with pytest.raises(Invalid):
        approval.approve(people.reviewer, [])
    assert approval.approve(people.reviewer, [version.pk, version.pk]) == [version]


@pytest.mark.parametrize("part", ["wrote", "edited", "submitted", "wrote the base"])
def test_nobody_approves_what_they_had_a_hand_in(people, part):
    both = principals.create_principal(people.admin, "both", ["author", "reviewer"], people.team)
    version = draft(both if part.startswith("wrote") else people.author)
    if part == "edited":
        drafts.edit(both, version, {"description": "Reworded."}, revision=1)
    if part == "wrote the base":
        version = drafts.new_version(people.author, version.skill, {})
    approval.submit(both if part == "submitted" else people.author, [version.pk])

    with pytest.raises(Forbidden, match="allow_self_approval"):
        approval.approve(both, [version.pk])
    assert approval.approve(people.reviewer, [version.pk])[0].state == "approved"


def test_the_author_of_an_approved_base_may_review_the_next_version(people, approved):
    skill = approved().skill
    version = drafts.new_version(people.admin, skill, {"description": "Reworded."})
    approval.submit(people.admin, [version.pk])
    promoted = principals.update_principal(people.admin, people.author, roles=["reviewer"])

    assert approval.approve(promoted, [version.pk])[0].state == "approved"


def test_an_approval_names_the_digest_and_only_the_first_goes_live(approved):
    first = approved()
    second = approved(first.skill, description="Reworded.")

    skill = Skill.objects.get()
    assert (skill.live, skill.head) == (first, first)
    assert AuditEntry.objects.filter(action="version.approve").first().after["digest"] == second.digest


def test_a_version_of_an_archived_skill_can_only_be_rejected(people):
    version = pending(people.author)
    releases.archive(people.operator, version.skill)

    with pytest.raises(Conflict, match="archived"):
        approval.approve(people.reviewer, [version.pk])
    assert approval.reject(people.reviewer, [version.pk], "Archived")[0].state == "rejected"
