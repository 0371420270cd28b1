import re

from skills import approval
from skills.access import principals
from skills.registry import drafts
from skills.registry.models import Version


def as_shown(client, path, **typed):
    """Send the form back as a browser would, with some fields typed over."""
    form = client.get(path).context["form"]
    shown = {field.name: "" if field.value() is None else str(field.value()) for field in form}
    return client.post(path, {name: re.sub(r"\r?\n", "\r\n", text) for name, text in (shown | typed).items()})


def test_registering_builds_the_executor_and_policy_from_their_fields(console):
    typed = {"name": "查询", "description": "One\nTwo", "url": "https://example.com/x", "retries": "0"}
    as_shown(console("author"), "/register", **typed, examples=" a \n\nb", tags="x，y")
    version = Version.objects.get()
    assert version.executor == {"type": "http", "method": "POST", "url": "https://example.com/x"}
    assert (version.description, version.policy, version.examples) == ("One\nTwo", {"retries": 0}, ["a", "b"])
    assert (version.skill.tags, version.skill.team.name) == (["x", "y"], "shop")


def test_editing_a_description_leaves_all_else_exactly_as_it_was(console, approved):
    live = approved(
        when_to_use="  padded\r\nlines ",
        examples=["two\nlines"],
        executor={"type": "http", "url": "https://example.com", "headers": {"X-A": "1"}},
        policy={"timeout_seconds": 3},
    )
    as_shown(console("author"), f"/versions/{live.pk}/next", description="Better.")
    assert Version.objects.get(state="draft").definition == live.definition | {"description": "Better."}


def test_a_refused_form_names_the_place_and_keeps_what_was_typed(console):
    schema = '{"properties": {"n": {"type": "wholenumber"}}}'
    page = as_shown(
        console("author"), "/register", name="a", description="Kept text", parameters=schema, url="x"
    )
    errors = page.context["form"].errors
    assert "parameters.properties.n.type" in errors["parameters"][0]
    assert "http://" in errors["url"][0]
    assert "Kept text" in page.text
    assert "wholenumber" in page.text
    assert not Version.objects.exists()


def test_broken_json_names_its_line(console):
    page = as_shown(console("author"), "/register", name="a", description="d", parameters='{\n"a" 1}')
    assert "line 2" in page.context["form"].errors["parameters"][0]


def test_a_stale_editor_sees_what_it_would_overwrite_and_keeps_the_rest(people, console):
    draft = drafts.register(people.author, "a", {"description": "First"})
    client, path = console("author"), f"/versions/{draft.pk}/edit"
    opened = {field.name: field.value() or "" for field in client.get(path).context["form"]}
    opened |= {f"initial-{name}": value for name, value in opened.items()}
    drafts.edit(people.admin, draft, {"description": "Theirs", "when_to_use": "Always"}, revision=1)

    page = client.post(path, opened | {"description": "Mine"})
    assert "<del>Theirs</del><ins>Mine</ins>" in page.text
    assert Version.objects.get().description == "Theirs"

    client.post(path, page.context["form"].data)
    assert Version.objects.values_list("description", "when_to_use").get() == ("Mine", "Always")


def test_a_draft_that_was_discarded_meanwhile_hands_the_typed_text_back(console):
    assert (
        "Hard-won words" in console("author").post("/versions/7/edit", {"description": "Hard-won words"}).text
    )


def test_a_name_and_a_description_are_enough(console):
    as_shown(console("author"), "/register", name="a", description="d")
    assert Version.objects.get().executor == {"type": "external"}


def test_a_draft_that_was_submitted_meanwhile_keeps_the_typed_text(people, console):
    draft = drafts.register(people.author, "a", {"description": "First"})
    approval.submit(people.author, [draft.pk])
    typed = {"description": "Too late", "effect": "write", "type": "external", "revision": 1}
    page = console("author").post(f"/versions/{draft.pk}/edit", typed).text
    assert "Only a draft can be edited" in page
    assert "Too late" in page
    assert "Save as a new version" in page


def test_another_teams_author_gets_no_editor(people, console, approved):
    outsider = principals.create_principal(people.admin, "outsider", ["author"])
    assert console(outsider).get(f"/versions/{approved().pk}/next").status_code == 403


def test_settings_of_another_kind_are_dropped_but_a_misspelt_one_is_refused(console, approved):
    auth = {"type": "bearer", "secret": "token"}
    live = approved(executor={"type": "http", "url": "https://example.com", "result": "data", "auth": auth})
    client, path = console("author"), f"/versions/{live.pk}/next"
    assert (
        "reslut" in as_shown(client, path, executor='{"reslut": "x"}').context["form"].errors["executor"][0]
    )
    for typed, executor in (
        ({"type": "mcp"}, {"url": "https://example.com", "auth": auth}),
        ({"type": "instructions", "instructions": "Ask."}, {"instructions": "Ask."}),
        ({"type": "external", "executor": "{broken", "retries": "many"}, {}),
    ):
        as_shown(client, path, **typed)
        assert Version.objects.latest("pk").executor == {"type": typed["type"], **executor}


def test_how_it_runs_is_in_words_and_hides_no_setting(console, approved):
    executor = {
        "type": "http",
        "url": "https://example.com/{id}",
        "mapping": {"trace": {"in": "header", "name": "X-Trace"}},
        "auth": {"type": "bearer", "secret": "token"},
        "omit_empty_body": True,
    }
    page = console("viewer").get(f"/versions/{approved(executor=executor).pk}").text
    assert "<code>id</code> → Path" in page
    assert "<code>trace</code> → Header <code>X-Trace</code>" in page
    assert "Bearer token, with the secret <code>token</code>" in page
    assert "<dt><code>omit_empty_body</code>" in page
