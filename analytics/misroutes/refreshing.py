"""A pass over the log, which replaces what the last one found."""

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from uuid import UUID

import numpy as np
from django.utils import timezone

from analytics.misroutes import log, suspicion
from analytics.misroutes.models import Judged, Kind, Misroute, MisroutePass
from skills.access.generation import snapshot
from skills.calls.models import Call
from skills.core import jsontext
from skills.core.turns import writing
from skills.routing import learning, whatif
from skills.routing.meaning import embedder, vectors

# Suspicions score up to 1, so stronger kinds of evidence sort before them.
SCORES = {Kind.CONFIRMED: 3.0, Kind.BEHAVIOURAL: 2.0}
# How long a background pass may embed, and how many times its own length it then rests.
_BUSY, _QUIET = (3, 9), (20, 0.25)
_CHUNK = 32


@dataclass
class _Pace:
    rest_until: float = 0
    newest_call: object = None


_pace = _Pace()
_passing = threading.Lock()


def refresh() -> None:
    """Bring all three kinds up to date, waiting for every embedding."""
    with _passing:
        _pass(math.inf)


def tend() -> None:
    """A pass now and then, if something has changed, within a share of this process's time."""
    newest = _newest_call()
    is_busy, _pace.newest_call = newest != _pace.newest_call, newest
    if time.monotonic() < _pace.rest_until or embedder.status().state == "loading":
        return
    last = last_pass()
    if (last.state == _state() and not last.waiting) or not _passing.acquire(blocking=False):
        return
    seconds, rest = _BUSY if is_busy else _QUIET
    started = time.monotonic()
    try:
        _pass(seconds, after=last)
    finally:
        _passing.release()
        _pace.rest_until = time.monotonic() + rest * (time.monotonic() - started)


def last_pass() -> MisroutePass:
    return MisroutePass.objects.first() or MisroutePass()


def _newest_call() -> object:
    """By id, which tells when a call was recorded, however long ago it ran."""
    return Call.objects.order_by("-pk").values_list("pk", "status").first()


def _state() -> str:
    model = embedder.current()
    # The hour is for what leaves no other trace, such as retention.
    parts = (_newest_call(), snapshot().token, learning.stamp(), model and model.key, time.time() // 3600)
    return jsontext.digest(str(parts))


def _pass(seconds: float, after: MisroutePass | None = None) -> None:
    state, calls = _state(), log.newest()
    called = {skill_id for call in calls for skill_id in (call.skill_id, call.expected_id)}
    others = whatif.others() if calls else []
    documents = [document for skill, document in others if skill.live_id or skill.pk in called]
    descriptions = {document.skill_id: document.text for document in documents}
    calls = [call for call in calls if call.skill_id in descriptions]
    # Feedback overrules the log on where a request belongs.
    requests = {call.pk: (call.text, call.expected_id or call.skill_id) for call in calls}
    examples = [(example.text, d.skill_id) for d in documents for example in d.examples]
    texts = [*descriptions.values(), *(text for text, _skill in chain(examples, requests.values()))]
    found = _vectors(texts, list(descriptions.values()), seconds) if calls and len(documents) > 1 else None
    judged = [call for call in calls if found is None or call.text in found]

    rows: dict[UUID, Misroute] = {}

    def note(call: log.Logged, kind: Kind, suggested: int, score: float, is_clear: bool = True) -> None:
        rows[call.pk] = Misroute(
            call_id=call.pk,
            at=call.at,
            kind=kind,
            skill_id=call.skill_id,
            suggested_id=suggested,
            score=score,
            is_clear=is_clear,
        )

    if (asked := [call for call in judged if requests[call.pk][1] in descriptions]) and len(documents) > 1:
        known = [example for example in examples if found is None or example[0] in found]
        suspicions = suspicion.judge(descriptions, [*(requests[call.pk] for call in asked), *known], found)
        for call, doubt in zip(asked, suspicions, strict=False):
            if (score := round(min(doubt.margin, 1), 5)) > 0:
                note(call, Kind.SUSPECTED, doubt.rival, score, doubt.is_clear)
    dropped = log.abandoned(calls)
    for call in calls:
        if call.pk in dropped:
            note(call, Kind.BEHAVIOURAL, dropped[call.pk], SCORES[Kind.BEHAVIOURAL])
    summary = MisroutePass(1, timezone.now(), state, len(judged), len(calls) - len(judged), found is not None)
    _store(rows, judged, summary, after)


def _vectors(texts: list[str], descriptions: list[str], seconds: float) -> dict[str, np.ndarray] | None:
    """None where words must do. Texts are asked for in chunks, or the router would embed them all at once."""
    if not (model := embedder.current()):
        return None
    if len(vectors.of(descriptions, budget=vectors.ALL)) < len(set(descriptions)):
        return None
    deadline, missing = time.monotonic() + seconds, vectors.load(model, texts)
    absent = set(missing)
    found = vectors.of([text for text in texts if text not in absent], budget=0, requests=True)
    for start in range(0, len(missing), _CHUNK):
        if time.monotonic() > deadline:
            break
        chunk = missing[start : start + _CHUNK]
        found |= (made := vectors.of(chunk, budget=vectors.ALL, requests=True))
        if len(made) < len(chunk):
            # The embeddings endpoint is down.
            return found if len(found) > len(absent) else None
    return found


def _store(
    rows: dict[UUID, Misroute],
    judged: Sequence[log.Logged],
    summary: MisroutePass,
    after: MisroutePass | None,
) -> None:
    times: dict[int, list[float]] = {}
    for call in reversed(judged):
        times.setdefault(call.skill_id, []).append(call.at.timestamp())
    with writing():
        # Written first, which makes passes take turns.
        MisroutePass.objects.bulk_create([MisroutePass(1)], ignore_conflicts=True)
        turn = MisroutePass.objects.filter(at=after.at) if after else MisroutePass.objects.all()
        if not turn.update(at=summary.at):
            # Another process has finished a pass since this one began.
            return
        summary.save()
        # Read only now: calls are answered, and deleted, while a pass runs.
        ids = list(rows)
        wanted: dict[UUID, Misroute] = {}
        for start in range(0, len(ids), 2000):
            still_open = Call.objects.filter(pk__in=ids[start : start + 2000]).order_by()
            wanted |= {
                pk: rows[pk] for pk, said in still_open.values_list("pk", "expected_skill") if not said
            }
        for pk, at, skill_id, expected_id in log.corrected():
            wanted[pk] = Misroute(
                call_id=pk,
                at=at,
                kind=Kind.CONFIRMED,
                skill_id=skill_id,
                suggested_id=expected_id,
                score=SCORES[Kind.CONFIRMED],
            )
        Misroute.objects.all().delete()
        Misroute.objects.bulk_create(wanted.values(), batch_size=1000)
        Judged.objects.all().delete()
        Judged.objects.bulk_create(Judged(skill_id=pk, times=own) for pk, own in times.items())
