import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skills.registry import drafts, lookup
from skills.registry.aliases import LEGAL, alias_for


@pytest.mark.parametrize(
    ("name", "alias"),
    [("get-Weather_2", "get-Weather_2"), ("order.track", "order__track"), ("天气", "TianQi"), ("3d", "_3d")],
)
def test_an_alias_is_readable(name, alias):
    assert alias_for(name, lambda alias: False) == alias


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(min_size=1, max_size=128) | st.text("aA.文", min_size=1, max_size=3), unique=True))
def test_aliases_are_legal_and_unique_ignoring_case(names):
    taken = set()
    for name in names:
        alias = alias_for(name, lambda alias: alias.lower() in taken)
        assert LEGAL.fullmatch(alias)
        assert alias.lower() not in taken
        assert alias == name or not LEGAL.fullmatch(name) or name.lower() in taken
        taken.add(alias.lower())


def test_an_alias_never_equals_the_name_of_another_skill(people):
    def register(name):
        return drafts.register(people.author, name, {"description": "Search."})

    upper, lower = register("Search"), register("search")
    drafts.discard(people.author, upper)

    assert register("search!").skill.alias != "search"
    assert lookup.get_skill(people.viewer, "search") == lower.skill
