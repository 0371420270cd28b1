"""Recall, learning, matching, overlap and speed of the router, on the public sets in ../shared/data/routing.

Run `python benchmarks/routing.py [SPLIT]`. With SKILLYARD_DATA_DIR set, a second run reuses the embeddings.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data" / "routing"
SPLIT = sys.argv[1] if len(sys.argv) > 1 else "dev"


def evaluate(name, *options, **env):
    command = [
        sys.executable,
        ROOT / "manage.py",
        "evaluate",
        DATA / name,
        "--split",
        SPLIT,
        "--json",
        *options,
    ]
    return json.loads(
        subprocess.run(command, env=os.environ | env, stdout=subprocess.PIPE, check=True).stdout
    )


def recall():
    for name in ("toole", "bfcl_live", "seal_tools", "acebench_zh"):
        full, words = evaluate(name), evaluate(name, SKILLYARD_EMBEDDING_MODEL="none")
        print(f"{name}: recall@5 {full['recall@5']}, by words {words['recall@5']}, matched {full['matched']}")
    for count in (5, 20):
        print(f"toole, {count} confirmed each:", evaluate("toole", "--learn", str(count))["recall@5"])


def load(name):
    from skills.importers import labelled

    requests = DATA / name / "queries.jsonl"
    catalogue = labelled.read_catalogue(name, (DATA / name / "skills.jsonl").read_bytes())
    return catalogue, labelled.read_requests(name, requests.read_bytes()) if requests.exists() else []


def cold_start():
    from skills.routing import evaluation

    catalogue, requests = load("toole")
    train, scored = ([r for r in requests if r.split == split] for split in ("train", SPLIT))
    lessons, recalls = evaluation.lessons_from(train, catalogue, 20), {True: [], False: []}
    for seed in range(4):
        taught = set(random.Random(seed).sample(sorted(lessons), len(lessons) // 2))
        for outcome in evaluation.run(catalogue, {pk: lessons[pk] for pk in taught}, scored):
            recalls[catalogue[min(outcome.request.skills)].skill_id in taught].append(outcome.recall(5))
    print(f"toole, half taught: untaught {fmean(recalls[False]):.3f}, taught {fmean(recalls[True]):.3f}")


def matching():
    """Small random catalogues, with requests whose skill is in them and requests whose skill is not."""
    from skills.routing import evaluation

    for size in (5, 40):
        matched, chance = {True: [], False: []}, random.Random(0)
        for name in ("toole", "bfcl_live", "acebench_zh"):
            catalogue, requests = load(name)
            scored = [request for request in requests if request.split == SPLIT]
            for _ in range(10):
                kept = set(chance.sample(sorted({min(request.skills) for request in scored}), size))
                inside = [r for r in scored if r.skills <= kept][:20]
                outside = [
                    evaluation.Labelled(r.query, frozenset())
                    for r in chance.sample(scored, 20)
                    if not r.skills & kept
                ]
                for outcome in evaluation.run({n: catalogue[n] for n in sorted(kept)}, {}, inside + outside):
                    matched[bool(outcome.request.skills)].append(outcome.matched)
        print(f"{size} skills: matched {fmean(matched[True]):.2f}, strays {fmean(matched[False]):.2f}")


def overlap():
    from skills.routing import whatif
    from skills.routing.meaning import vectors

    catalogue, _requests = load("toole_duplicates")
    facts = {row["name"]: row for row in map(json.loads, (DATA / "toole_duplicates/skills.jsonl").open())}

    def nearest(names):
        pool = [(name, catalogue[name]) for name in names]
        return zip(
            names, whatif.neighbours([d for _name, d in pool], among=pool, budget=vectors.ALL), strict=True
        )

    grouped = [
        (facts[name]["group"], near) for name, near in nearest(list(catalogue)) if facts[name]["group"]
    ]
    found = fmean(any(facts[other.skill]["group"] == group for other in near) for group, near in grouped)
    alarms = fmean(
        near[0].overlaps for _name, near in nearest([n for n in catalogue if facts[n]["kept_by_authors"]])
    )
    caught = fmean(near[0].overlaps for _group, near in grouped)
    print(f"overlap: partner in three {found:.3f}, false alarms {alarms:.3f}, true alarms {caught:.3f}")


def speed():
    """A whole route in this process, with its record, beside the embedding of the same request."""
    from django.db import transaction

    from skills import approval
    from skills.access import grants, principals
    from skills.access.models import Principal
    from skills.importers import imports
    from skills.routing import keeper, router
    from skills.routing.meaning import vectors

    requests = [request.query for request in load("seal_tools")[1]][:200]
    system = Principal.system("benchmark")
    with transaction.atomic():
        report = imports.import_file(system, "skills.jsonl", (DATA / "seal_tools/skills.jsonl").read_bytes())
        ids = [version.pk for version in report.imported]
        approval.submit(system, ids, "A benchmark.")
        approval.approve(system, ids)
        agent = principals.create_principal(system, "benchmark", ["agent"])
        grants.grant(system, principal=agent, all=True)
        keeper.catch_up()
        steps = (vectors.of_request, lambda text: router.route(agent, text))
        times = [[_timed(step, text) for step in steps] for text in requests]
        transaction.set_rollback(True)
    embedding, route = (median(column) for column in zip(*times, strict=True))
    print(f"{len(ids)} skills: median route {route:.1f} ms, embedding {embedding:.1f} ms")


def _timed(step, text):
    started = time.perf_counter()
    step(text)
    return (time.perf_counter() - started) * 1000


def main():
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    sys.path.insert(0, str(ROOT))
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("SKILLYARD_DATA_DIR", folder)
        recall()
        import django

        django.setup()
        from skills.routing.meaning import embedder

        embedder.load()
        for part in (cold_start, matching, overlap, speed):
            part()


if __name__ == "__main__":
    main()
