"""How well suspicion finds misroutes with no labels, on ToolE in ../shared/data/routing.

Run `python benchmarks/misroutes.py [SEED]`. With SKILLYARD_DATA_DIR set, a second run reuses the embeddings.
"""

import os
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data" / "routing" / "toole"
CALLS, WRONG = 10_000, 0.1


def load():
    from skills.importers import labelled
    from skills.routing.meaning import embedder, vectors

    catalogue = labelled.read_catalogue("toole", (DATA / "skills.jsonl").read_bytes())
    requests = labelled.read_requests("toole", (DATA / "queries.jsonl").read_bytes())
    usable = [request for request in requests if request.split != "test" and len(request.skills) == 1]
    log = [(r.query, catalogue[min(r.skills)].skill_id) for r in random.Random(0).sample(usable, CALLS)]
    descriptions = {document.skill_id: document.text for document in catalogue.values()}
    if not embedder.load():
        sys.exit("This needs the embedding model.")
    texts = [*descriptions.values(), *(text for text, _skill in log)]
    return descriptions, log, vectors.of(texts, budget=vectors.ALL, requests=True)


def misroute(descriptions, log, vectors, chance, *, among=5, by_request=False):
    """To one of the skills whose descriptions are nearest to the right skill's, or to the request."""
    ids, described = list(descriptions), np.array([vectors[text] for text in descriptions.values()])
    sent = list(log)
    for n in chance.sample(range(len(log)), round(WRONG * len(log))):
        text, right = log[n]
        order = np.argsort(-described @ vectors[text if by_request else descriptions[right]])
        wrong = [ids[column] for column in order[: among + 1] if ids[column] != right]
        sent[n] = (text, chance.choice(wrong[:among]))
    return sent


def auc(scores, is_real):
    others = np.sort(scores[~is_real])
    below = np.searchsorted(others, scores[is_real], "left") + np.searchsorted(
        others, scores[is_real], "right"
    )
    return below.mean() / 2 / len(others)


def detection(label, descriptions, log, sent, vectors):
    from analytics.misroutes import suspicion

    started = time.process_time()
    margins = np.array([doubt.margin for doubt in suspicion.judge(descriptions, sent, vectors)])
    seconds = time.process_time() - started
    is_real = np.array([right != called for right, called in zip(log, sent, strict=True)])
    first = min(100, is_real.sum())
    print(
        f"{label}: AUC {auc(margins, is_real):.3f}, as listed {auc(np.maximum(margins, 0), is_real):.3f}, "
        f"real among the first {first}: {is_real[np.argsort(-margins)[:first]].sum()}, {seconds:.1f} s"
    )


def flagged(descriptions, sent, vectors):
    from analytics.misroutes import evidence, suspicion

    skills, rivals = defaultdict(evidence.Misrouted), Counter()
    for (_text, skill), doubt in zip(sent, suspicion.judge(descriptions, sent, vectors), strict=True):
        rivals[skill, doubt.rival] += doubt.is_clear
        own = skills[skill]
        own.requests += 1
        own.strong += doubt.margin >= suspicion.STRONG
        own.clear = max(own.clear, rivals[skill, doubt.rival])
    return {skill for skill, own in skills.items() if own.is_flagged()}


def flags(label, descriptions, log, vectors, by, chance):
    print(f"{label}: a clean log flags {len(flagged(descriptions, log, by))} of {len(descriptions)} skills")
    # Thirty skills each lose half of their requests to their nearest skill.
    busy = [skill for skill, count in Counter(skill for _text, skill in log).most_common(100)]
    losers = chance.sample(busy, 30)

    def nearest(loser):
        others = (skill for skill in descriptions if skill not in losers)
        return max(others, key=lambda skill: vectors[descriptions[skill]] @ vectors[descriptions[loser]])

    takers = {loser: nearest(loser) for loser in losers}
    sent = [(text, takers[s] if s in takers and chance.random() < 0.5 else s) for text, s in log]
    calls = Counter(skill for _text, skill in sent)
    taken = Counter(called[1] for right, called in zip(log, sent, strict=True) if right != called)
    planted = {skill for skill in taken if taken[skill] >= 0.25 * calls[skill]}
    found = flagged(descriptions, sent, by) & planted
    print(
        f"{label}: of {len(planted)} skills with a quarter or more of a rival's calls, {len(found)} flagged"
    )


def run(descriptions, log, vectors, seed):
    def sent(**how):
        return misroute(descriptions, log, vectors, random.Random(seed), **how)

    detection("near the right skill", descriptions, log, sent(), vectors)
    detection("near the request", descriptions, log, sent(by_request=True), vectors)
    detection("always the same rival", descriptions, log, sent(among=1), vectors)
    detection("1,000 calls", descriptions, log[:1000], sent()[:1000], vectors)
    detection("by words", descriptions, log, sent(), None)
    flags("by meaning", descriptions, log, vectors, vectors, random.Random(seed))
    flags("by words", descriptions, log, vectors, None, random.Random(seed))


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    sys.path.insert(0, str(ROOT))
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("SKILLYARD_DATA_DIR", folder)
        import django
        from django.core.management import call_command

        django.setup()
        call_command("migrate", verbosity=0)
        run(*load(), seed=int(sys.argv[1]) if len(sys.argv) > 1 else 1)


if __name__ == "__main__":
    main()
