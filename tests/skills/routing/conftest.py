import pytest

from skills.access import grants
from skills.routing import router
from skills.routing.meaning import embedder, vectors
from tests.support.fixtures import missing

SKILLS = {
    "weather.current": "Get the current weather for a city.",
    "order.track": "Look up where an order is. Use when the user asks about delivery.",
    "payroll.run": "Pay this month's salaries to all employees.",
    "发票.开具": "为客户开具增值税发票。",
}


@pytest.fixture
def use_model(settings, monkeypatch):
    """Switch this process to a model, as a restart with other variables would."""

    def use(name, url=""):
        settings.EMBEDDING_MODEL, settings.EMBEDDING_URL = name, url
        monkeypatch.setattr(embedder, "_status", embedder.Status())
        monkeypatch.setattr(vectors, "_known", {})
        monkeypatch.setattr(vectors, "_backlog", {})
        return embedder.load()

    return use


@pytest.fixture
def model(use_model, settings, monkeypatch, _loaded=[]):  # noqa: B006
    """The default model, loaded once for all tests."""
    if _loaded:
        use_model("none")
        settings.EMBEDDING_MODEL = ""
        monkeypatch.setattr(embedder, "_status", _loaded[0])
    elif use_model(""):
        _loaded.append(embedder.status())
    return embedder.current() or missing(f"Needs the embedding model: {embedder.status().problem}")


@pytest.fixture
def skills(people, approved):
    grants.grant(people.admin, principal=people.agent, all=True)
    return {name: approved(name, description=text).skill for name, text in SKILLS.items()}


@pytest.fixture
def first(people):
    """The best skill for a request, or None if nothing matches."""

    def route(query):
        ranking = router.route(people.agent, query)
        return ranking.results[0].version.skill.name if ranking.route.matched else None

    return route
