import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache

from skills.routing import catalogue, router, status, whatif
from skills.routing.meaning import embedder, vectors
from skills.routing.models import Embedding
from skills.routing.ranking.texts import Document
from tests.support.upstream import Reply


def test_the_encoder_gives_the_cosines_that_the_models_makers_publish(model):
    # Inputs and figures from the card of ibm-granite/granite-embedding-97m-multilingual-r2 (Apache-2.0).
    queries = [
        "What is the tallest mountain in Japan?",
        "Wer hat das Lied Achy Breaky Heart geschrieben?",
        "ドイツの首都はどこですか？",
    ]
    passage = "富士山は、静岡県と山梨県にまたがる活火山で、標高3776.12 mで日本最高峰の独立峰である。"
    assert model.embed(queries) @ model.embed([passage])[0] == pytest.approx(
        [0.8869, 0.6792, 0.7534], abs=2e-4
    )


def test_a_vector_does_not_depend_on_the_rest_of_its_batch(model):
    texts = ["", "short", "a long text, well past the local window. " * 60, "中文"]
    assert np.allclose(model.embed(texts), [model.embed([text])[0] for text in texts], atol=1e-4)


@pytest.mark.parametrize(
    ("query", "skill"),
    [
        ("Do I need an umbrella in Oslo today?", "weather.current"),
        ("我的快递到哪了", "order.track"),
        ("Send the customer a VAT invoice", "发票.开具"),
        ("Write a limerick about a cat", None),
        ("xq zzv plk", None),
    ],
)
def test_requests_are_routed_by_meaning_across_languages(model, skills, first, query, skill):
    assert first(query) == skill


def test_overlap_is_by_similarity_and_not_by_rank(model, people, approved):
    approved("payroll.run", description="Pay this month's salaries to all employees.")

    def nearest(name, description):
        fields = {"description": description, "when_to_use": "", "parameters": {}, "examples": []}
        return whatif.neighbours([Document.of(0, name, fields)])[0][0]

    assert not nearest("weather.current", "Get the current weather for a city.").overlaps
    assert nearest("salary.pay", "Run the monthly payroll and pay every employee's salary.").overlaps


def test_a_folder_holds_the_same_model_as_the_hub(model, use_model):
    folder = try_to_load_from_cache(embedder.DEFAULT_MODEL, "config.json").removesuffix("config.json")
    assert (use_model(folder).key, embedder.current().is_calibrated) == (model.key, True)


def test_without_the_model_words_still_route_and_the_console_says_so(
    use_model, tmp_path, skills, first, people, client
):
    assert use_model(str(tmp_path)) is None
    assert (first("weather in Oslo"), first("开一张发票"), first("Write a limerick")) == (
        "weather.current",
        "发票.开具",
        None,
    )
    client.force_login(people.viewer, "django.contrib.auth.backends.ModelBackend")
    assert "words alone (BM25)" in client.get("/").text


@pytest.fixture
def endpoint(upstream):
    """A toy OpenAI-compatible model that knows one synonym."""

    def embed(request):
        rows = [[float("weather" in text or "umbrella" in text), 0.1] for text in request.json["input"]]
        return {"data": [{"index": n, "embedding": row} for n, row in reversed(list(enumerate(rows)))]}

    upstream.route("/v1/embeddings", embed)
    return f"{upstream.url}/v1"


def test_vectors_are_stored_once_and_made_again_for_another_model(
    use_model, endpoint, upstream, skills, people
):
    def embedded_after_start(name):
        use_model(name, endpoint)
        upstream.requests.clear()
        catalogue._live = None
        assert router.route(people.agent, "umbrella?").results[0].version.skill.name == "weather.current"
        return sum(len(request.json["input"]) for request in upstream.requests)

    assert [embedded_after_start(name) for name in ("toy", "toy", "other")] == [5, 1, 5]
    assert Embedding.objects.count() == 8


def test_an_endpoint_that_fails_leaves_routing_on_words(use_model, endpoint, upstream, skills, first):
    use_model("toy", endpoint)
    upstream.route("/v1/embeddings", Reply({}, 500))
    assert first("weather in Oslo") == "weather.current"
    assert "words alone" in status.current().notice


def test_a_large_backlog_is_left_to_the_background(use_model, endpoint, db):
    use_model("toy", endpoint)
    texts = [f"text {number}" for number in range(100)]
    assert len(vectors.of(texts)) < len(texts)
    vectors.work_off()
    assert (len(vectors.of(texts, budget=0)), vectors.backlog()) == (100, 0)
