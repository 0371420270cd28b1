import pytest

from skills.core.errors import Conflict, Invalid
from skills.registry import definition, drafts, lookup


@pytest.mark.parametrize(("label", "following"), [("9", "10"), ("1.2.0", "1.2.1"), ("beta", "2")])
def test_the_next_label_follows_the_newest(people, label, following):
    first = drafts.register(people.author, "ping", {"description": "Ping."}, origin=drafts.Origin(label))

    assert drafts.new_version(people.author, first.skill, {}).label == following


def test_an_edit_loses_to_one_that_landed_after_the_draft_was_read(people):
    draft = drafts.register(people.author, "ping", {"description": "Ping."})
    drafts.edit(people.admin, lookup.get_version(people.admin, draft.pk), {"domain": "net"}, revision=1)

    for revision in (1, 2):
        with pytest.raises(Conflict, match="Someone else"):
            drafts.edit(people.author, draft, {"description": "Stale."}, revision=revision)


@pytest.mark.parametrize(
    ("description", "text"), [("Track.", "Track.\nOn failure: Wait."), ("查询。", "查询。\n失败时：Wait.")]
)
def test_guidance_is_composed_in_the_descriptions_language(description, text):
    whole = definition.checked({"description": description, "when_to_use": " ", "on_failure": "Wait."})

    assert definition.compose(whole) == text


def test_retries_are_stored_as_a_whole_number():
    assert (
        type(definition.checked({"description": "Ping.", "policy": {"retries": 2.0}})["policy"]["retries"])
        is int
    )


@pytest.mark.parametrize(
    ("settings_", "field"),
    [
        ({"url": "https://user:password@example.com"}, "url"),
        ({"url": "https://example.com:99999"}, "url"),
        ({"url": "https://example.com:0"}, "url"),
        ({"method": "FETCH"}, "method"),
        ({"headers": {"Host": "example.org"}}, "headers.Host"),
        ({"headers": {"X-Note": "a\r\nb"}}, "headers.X-Note"),
        ({"body": {}}, "body"),
    ],
)
def test_an_unusable_http_executor_is_refused(settings_, field):
    executor = {"type": "http", "url": "https://example.com", **settings_}

    with pytest.raises(Invalid) as refusal:
        definition.checked({"description": "Ping.", "executor": executor})
    assert [problem["field"] for problem in refusal.value.problems] == [f"executor.{field}"]
