"""What the playground does before any worker or model is needed."""

import pytest

from console.web.arguments import ArgumentsForm
from skills.access import keys
from skills.calls.models import Call
from skills.registry import drafts
from skills.registry.models import Version


@pytest.fixture
def author(client, people):
    client.force_login(people.author, "django.contrib.auth.backends.ModelBackend")
    return client


def test_without_a_model_chat_says_how_to_set_one(author, people):
    assert "SKILLYARD_CHAT_URL" in author.get("/playground/chat").text
    key = {"Authorization": f"Bearer {keys.create_key(people.admin, people.author)[1]}"}
    refused = author.post("/api/v1/playground/chat", {"message": "Hi"}, "application/json", headers=key)
    assert (refused.status_code, "SKILLYARD_CHAT_URL" in refused.text) == (409, True)


def test_a_draft_that_changed_since_it_was_shown_does_not_run(author, people):
    draft = drafts.register(people.author, "plain", {"description": "Old."})
    drafts.edit(people.author, draft, {"description": "New."}, revision=1)
    page = author.post(f"/playground?version={draft.pk}", {"digest": draft.digest, "raw": '{"kept": 1}'})
    assert (page.status_code, "changed after you opened it" in page.text, "kept" in page.text) == (
        400,
        True,
        True,
    )
    assert not Call.objects.exists()


@pytest.mark.parametrize("query", ["skill=nothing", "version=x", "version=404"])
def test_what_does_not_exist_is_not_found(author, query):
    assert author.get(f"/playground?{query}").status_code == 404


def test_the_form_takes_any_name_and_leaves_out_what_is_empty():
    properties = {
        "raw": {"type": "string"},
        "城市": {"$ref": "#/$defs/city"},
        "count": {"type": ["integer", "null"]},
        "filter": {"type": "object"},
        "unused": {"type": "string"},
    }
    version = Version(parameters={"properties": properties, "$defs": {"city": {"enum": ["1", 1]}}})
    names = [bound.name for bound in ArgumentsForm(version=version).parameters]
    form = ArgumentsForm(
        dict(zip(names, ["007", '"1"', "null", '{"a": 1}', ""], strict=True)), version=version
    )
    assert form.is_valid()
    assert form.arguments == {"raw": "007", "城市": "1", "count": None, "filter": {"a": 1}}
    assert list(ArgumentsForm({names[3]: "{"}, version=version).errors) == [names[3]]


def test_the_playground_is_closed_to_agents_and_strangers(client, people, approved):
    paths = ("playground/route", "playground/chat", f"versions/{approved().pk}/try")
    key = {"Authorization": f"Bearer {keys.create_key(people.admin, people.agent)[1]}"}
    for headers, status in ((key, 403), ({}, 401)):
        answers = [client.post(f"/api/v1/{path}", {}, "application/json", headers=headers) for path in paths]
        answers.append(client.get("/api/v1/playground/chat/any", headers=headers))
        assert {answer.status_code for answer in answers} == {status}
    for path in ("/playground", "/playground/chat"):
        assert client.post(path)["Location"].startswith("/login")
