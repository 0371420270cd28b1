import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skills.routing.ranking import terms
from skills.routing.ranking.index import Index, texts_of
from skills.routing.ranking.texts import Document, Request
from tests.support.strategies import quick

phrases = st.lists(
    st.sampled_from(["order", "orders", "weather", "发票", "the", "?", "payRoll"]), max_size=5
).map(" ".join)


def test_terms_cover_stems_names_and_chinese():
    assert terms.words("Please getOrders_byID 查询订单 ＡＰＩ") == [
        "order",
        "id",
        "查询",
        "询订",
        "订单",
        "api",
    ]
    assert set(terms.fragments("forecast")) < set(terms.fragments("weatherforecast"))


@quick
@given(
    st.lists(st.tuples(phrases, st.lists(phrases, max_size=2)), max_size=6), phrases, st.booleans(), st.data()
)
def test_a_ranking_is_ordered_finite_and_only_of_what_is_allowed(skills, query, with_vectors, data):
    documents = [
        Document.of(
            n, f"s{n}", {"description": text, "when_to_use": "", "parameters": {}, "examples": examples}
        )
        for n, (text, examples) in enumerate(skills)
    ]
    chance = np.random.default_rng(0)
    vectors = {
        t: (v := chance.random(8, np.float32)) / np.linalg.norm(v) for t in (*texts_of(documents, {}), query)
    }
    index = Index(documents, {}, vectors if with_vectors else {})
    request = Request.of(query, vectors[query])
    allowed = [n for n in range(len(skills)) if data.draw(st.booleans())]

    hits = index.rank(request, 10, np.array(allowed, int))
    scores = [hit.score for hit in hits]
    assert sorted(hit.row for hit in hits) == allowed
    assert np.isfinite(scores).all()
    assert scores == sorted(scores, reverse=True)
    if winner := index.winners([request])[0]:
        assert winner.score == pytest.approx(index.rank(request, 1)[0].score, abs=1e-4)
