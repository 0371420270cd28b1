from skills.access import options, principals
from skills.checks import cases
from skills.checks.models import Case
from skills.registry import drafts
from skills.registry.models import Version

TRACK = "Look up the delivery status of a parcel."
TYPED = {"name": "parcel.track", "description": TRACK, "effect": "read", "type": "external"}


def test_half_typed_fields_do_not_stop_the_other_checks(console, approved):
    approved(description=TRACK)
    for broken in (
        {"parameters": '{"prop'},
        {"parameters": '{"type": "list"}'},
        {"type": "http", "url": "h"},
    ):
        panel = console("author").post("/register/checks", TYPED | broken).text
        assert "It overlaps order.track." in panel
        assert ("Not valid yet" in panel) == ("parameters" in broken)
    assert Version.objects.count() == 1


def test_only_the_skills_authors_get_a_preview(people, console, approved):
    path = f"/versions/{approved().pk}/checks"
    outsider = principals.create_principal(people.admin, "outsider", ["author"])
    statuses = [console(who).post(path, TYPED).status_code for who in ("author", outsider, "viewer")]
    assert statuses == [200, 403, 403]
    assert console("viewer").post("/register/checks", TYPED).status_code == 403


def test_a_blocked_submission_keeps_the_draft_and_the_note(people, console):
    options.change(people.admin, blocking_checks=["no_examples"])
    client = console("author")
    answers = [client.post("/register", TYPED | {"submit": "", "comment": "My note"})]
    draft = Version.objects.get(state="draft")
    answers.append(client.post(f"/versions/{draft.pk}/submit", {"comment": "My note"}))
    for answer in answers:
        assert answer.status_code == 400
        assert all(text in answer.text for text in (TRACK, "My note", "is blocked by"))
    assert f'action="/versions/{draft.pk}/edit"' in answers[0].text


def test_a_case_is_prefilled_added_and_removed(console, approved):
    approved(description=TRACK)
    client, path = console("author"), "/skills/order.track/cases"
    assert "my &lt;parcel&gt;" in client.get(f"{path}/new", {"request": "my <parcel>"}).text
    client.post(f"{path}/new", {"request": "my <parcel>", "arguments": "{}", "expected_result": "shipped"})
    case = Case.objects.get()
    assert (case.should_reach, case.arguments, case.expected_result) == (True, {}, "shipped")
    assert all(text in client.get(path).text for text in ("my &lt;parcel&gt;", "Passed"))
    client.post(f"{path}/{case.pk}/remove")
    assert not Case.objects.exists()


def test_a_viewer_sees_verdicts_and_counts_but_no_request(people, console, approved):
    skill = approved(description=TRACK).skill
    cases.add(people.author, skill, "parcel for Ms Lovelace")
    pk = drafts.new_version(people.author, skill, {"description": "Play jazz music."}).pk
    console("author").post(f"/versions/{pk}/cases")
    for path in (f"/versions/{pk}", f"/versions/{pk}/checks", "/skills/order.track/cases"):
        assert "Lovelace" in console("reviewer").get(path).text
        assert "Lovelace" not in console("viewer").get(path).text
    assert "Breaks 1 case" in console("viewer").get(f"/versions/{pk}").text
    assert "3 warnings" in console("viewer").get("/approvals/drafts").text
