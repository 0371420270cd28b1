"""What the router of this process is running on, in words for people."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from skills.routing.meaning import embedder, vectors


@dataclass(frozen=True)
class Status:
    model: str
    state: str
    # Texts that wait for their vectors.
    backlog: int
    # Empty when all is well.
    notice: str


def current() -> Status:
    model, backlog = embedder.status(), vectors.backlog()
    notices = {
        "off": _("Routing runs on words alone (BM25), because the embedding model is turned off."),
        "loading": _("Routing runs on words alone (BM25) while the embedding model loads."),
        "downloading": _("Routing runs on words alone (BM25) while the embedding model is downloaded."),
        "failed": _("Routing runs on words alone (BM25), because the embedding model did not load."),
    }
    notice = notices.get(model.state, "")
    if not notice and model.problem:
        notice = _("Routing runs on words alone (BM25) for now.")
    elif not notice and backlog > vectors.AT_ONCE:
        notice = _("The router has %(count)d texts still to embed, and leans on words until then.")
        notice %= {"count": backlog}
    return Status(embedder.name(), model.state, backlog, f"{notice} {model.problem}".strip())
