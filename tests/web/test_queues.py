from skills import approval
from skills.registry import drafts
from skills.registry.models import Version


def pending(author, *names):
    ids = [drafts.register(author, name, {"description": "Does it."}).pk for name in names]
    approval.submit(author, ids)
    return ids


def test_select_all_decides_every_page_but_nothing_that_arrived_since(people, console):
    pending(people.author, *(f"s{n}" for n in range(60)))
    client = console("reviewer")
    everything = client.get("/approvals").context["everything"]
    late = pending(people.author, "late")
    client.post("/approvals", {"everything": everything, "approve": ""})
    assert [version.pk for version in Version.objects.exclude(state="approved")] == late


def test_a_rejection_without_a_comment_keeps_the_selection(people, console):
    first, _second = pending(people.author, "a", "b")
    page = console("reviewer").post("/approvals", {"ids": first, "reject": ""}).text
    assert "Say why" in page
    assert page.count(" checked>") == 1
    assert not Version.objects.filter(state="rejected").exists()


def test_own_work_cannot_be_selected_and_the_refusal_names_the_setting(people, console):
    (own,) = pending(people.admin, "mine")
    client = console("admin")
    assert 'name="ids"' not in client.get("/approvals").text
    assert "allow_self_approval" in client.post(f"/versions/{own}", {"approve": ""}).text
    assert Version.objects.get().state == "pending"


def test_the_reviewer_sees_the_diff_against_the_live_version(people, console, approved):
    draft = drafts.new_version(people.author, approved().skill, {"description": "Track an invoice."})
    approval.submit(people.author, [draft.pk])
    for path in ("/approvals", f"/versions/{draft.pk}"):
        assert "Track an <del>order</del><ins>invoice</ins>." in console("reviewer").get(path).text


def test_a_versions_page_leads_to_the_next_that_the_viewer_may_decide(people, console):
    (first,), _own, (last,) = (
        pending(who, name) for who, name in ((people.author, "a"), (people.admin, "b"), (people.author, "c"))
    )
    client = console("admin")
    assert [client.get(f"/versions/{pk}").context["next_pending"] for pk in (first, last)] == [last, first]
    assert "Next in the queue" not in console("author").get(f"/versions/{first}").text
