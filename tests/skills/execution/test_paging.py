from hypothesis import given
from hypothesis import strategies as st

from skills.core import jsontext
from skills.execution import paging
from tests.support.strategies import quick

bulky = st.recursive(
    st.integers(0, 99) | st.builds(str.__mul__, st.sampled_from(["a", "行", "\n", '"']), st.integers(0, 400)),
    lambda inner: (
        st.lists(inner, max_size=8) | st.dictionaries(st.text("a/~0", max_size=2), inner, max_size=8)
    ),
    max_leaves=25,
)


def restored(whole, budget, part, cuts, path="", offset=0):
    """Follow every cut, as a patient caller would."""

    def within(key, item):
        return restored(whole, budget, item, cuts, paging._below(path, key))

    if isinstance(part, list):
        part = [within(n, item) for n, item in enumerate(part, offset)]
    elif isinstance(part, dict):
        part = {key: within(key, item) for key, item in part.items()}
    for cut in cuts:
        if cut["path"] == path:
            page = paging.slice_of(whole, budget, path, cut["next_offset"])
            more = page["truncated"] + ([page] if page["next_offset"] else [])
            rest = restored(whole, budget, page["result"], more, path, page["offset"])
            return part | rest if isinstance(part, dict) else part + rest
    return part


@quick
@given(bulky, st.integers(256, 1000))
def test_a_cut_result_fits_its_budget_and_paging_gives_all_of_it_back(result, budget):
    first, cuts = paging.first_page(result, budget)
    assert len(jsontext.dumps(first).encode()) <= budget
    assert bool(cuts) == (first != result)
    assert restored(result, budget, first, cuts) == result
