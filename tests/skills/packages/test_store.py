import pytest

from skills.packages import store
from skills.packages.store import Namespace


def test_each_skill_has_its_own_store_unless_it_declares_a_shared_one(run):
    code = "def run(context): return [context.store.increment('n'), context.shared_store('s').increment('n')]"
    assert run(code, name="a", shared_stores=["s"]) == [1, 1]
    assert run(code, name="b", shared_stores=["s"]) == [1, 2]
    assert run(code, name="a", version="2", shared_stores=["s"]) == [2, 3]


def test_pages_follow_the_keys_of_a_prefix(db):
    notes = Namespace.shared("notes")
    for key in ("a/2", "A/9", "a/1", "a/3", "b"):
        notes.set(key, None)
    first = notes.page("a/", limit=2)
    assert ([item["key"] for item in first["items"]], first["total"]) == (["a/1", "a/2"], 3)
    assert notes.page("a/", first["next"]) == {
        "items": [{"key": "a/3", "value": None}],
        "next": None,
        "total": 3,
    }
    assert notes.page("a/", "a/3", 1, True)["items"][0]["key"] == "a/2"
    assert (notes.get("b", 1), notes.get("c", 1)) == (None, 1)


def test_a_full_store_refuses_until_something_is_deleted(db, monkeypatch):
    monkeypatch.setattr(store, "MAX_KEYS", 1)
    own = Namespace.of_skill(1)
    with pytest.raises(ValueError, match="64 KiB"):
        own.set("a", "x" * 70_000)
    own.set("a", 1)
    own.set("a", 2)
    with pytest.raises(ValueError, match="full"):
        own.set("b", 3)
    assert (own.delete("a"), own.delete("a"), own.increment("b", 5)) == (True, False, 5)
