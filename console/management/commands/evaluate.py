from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from console.management.base import OperatorCommand
from skills.access.generation import snapshot
from skills.access.models import Principal
from skills.core import jsontext
from skills.core.errors import NotFound
from skills.importers import labelled
from skills.rollout import serving
from skills.routing import catalogue, evaluation, learning
from skills.routing.meaning import embedder


class Command(OperatorCommand):
    help = 'Score the router on labelled requests: JSON Lines of {"query": "…", "skills": ["name"]}.'

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "path", type=Path, help="the requests, or a folder with queries.jsonl and skills.jsonl"
        )
        parser.add_argument(
            "--skills", type=Path, help="function declarations, in place of the live catalogue"
        )
        parser.add_argument("--split", help="score only this split (default: all but train)")
        parser.add_argument(
            "--learn", type=int, default=0, metavar="N", help="learn N train requests per skill"
        )
        parser.add_argument("--json", action="store_true", help="print JSON")

    def act(self, actor: Principal, options: dict[str, Any]) -> None:
        path, skills, split = options["path"], options["skills"], (options["split"] or "").lower()
        if path.is_dir():
            skills = skills or next(path.glob("skills.jsonl"), None)
            path /= "queries.jsonl"
        try:
            requests = labelled.read_requests(str(path), path.read_bytes())
            documents = labelled.read_catalogue(str(skills), skills.read_bytes()) if skills else _live()
        except OSError as error:
            raise NotFound(f"{error.filename}: {error.strerror}") from None
        scored = [r for r in requests if (r.split == split if split else r.split != "train")]
        if not (scored and documents):
            raise NotFound(
                "There are no requests to score." if documents else "The catalogue has no live skill."
            )
        learned = {} if skills else learning.lessons()
        train = [request for request in requests if request.split == "train"]
        for skill_id, lessons in evaluation.lessons_from(train, documents, options["learn"]).items():
            learned.setdefault(skill_id, []).extend(lessons)

        model = embedder.name() if embedder.load() else None
        figures = evaluation.summary(evaluation.run(documents, learned, scored))
        self._report({"model": model, "skills": len(documents), **figures}, options["json"])

    def _report(self, figures: dict[str, Any], as_json: bool) -> None:
        if as_json:
            return self.stdout.write(jsontext.pretty(figures))
        confusions = figures.pop("confusions")
        for name, value in figures.items():
            self.stdout.write(f"{name:<24}{'none: words alone' if value is None else value}")
        if confusions:
            self.stdout.write("\nMost often ranked first by mistake:")
        for pair in confusions:
            self.stdout.write("{count:>5}  {got}, for requests of {expected}".format(**pair))
        return None


def _live() -> dict[str, Any]:
    offers = serving.catalogue(snapshot())
    return {offer.skill.name: catalogue.document(offer.skill.live) for offer in offers if offer.skill.live}
