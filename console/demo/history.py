"""Simulated calls, written as the file that a team would export, and read by the normal import."""

import io
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from console.demo import catalogue
from console.demo.catalogue import MadeUp
from skills.access.generation import snapshot
from skills.access.models import Principal
from skills.core import jsontext
from skills.importers.history import files, intake
from skills.importers.history.moments import Calendar
from skills.rollout import serving

# What the candidate that gets rolled back does.
BAD_RELEASE, _BAD_SHARE = "v2-cache", 0.55
# An outage, so that the charts have a dip to look into.
_OUTAGE_SKILL, _OUTAGE_DAYS_AGO = "order.track", 4
_WEEKEND = 0.6


class History:
    def __init__(self, agents: dict[str, Principal], start: datetime, now: datetime) -> None:
        self._agents, self._reached, self._now = agents, start, now
        self._chance = random.Random(1)

    def extend(self, until: datetime) -> None:
        for team, agent in self._agents.items():
            own = [skill for skill in catalogue.skills().values() if skill.team == team]
            rows = [row for skill in own for row in self._calls(skill, self._reached, until)]
            exported = io.BytesIO("\n".join(map(jsontext.dumps, rows)).encode())
            if rows and (report := intake.import_calls(agent, files.read(exported, Calendar()))).failed:
                raise RuntimeError(report.errors)
        self._reached = until

    def _calls(self, meant: MadeUp, start: datetime, end: datetime) -> Iterator[dict[str, Any]]:
        chance, at = self._chance, start
        end = min(end, self._now - timedelta(days=meant.idle_days))
        offers = {offer.skill.name: offer for offer in serving.catalogue(snapshot())}
        while meant.daily and (at := at + timedelta(days=chance.expovariate(meant.daily))) < end:
            if at.weekday() >= 5 and chance.random() > _WEEKEND:
                continue
            called, session = catalogue.called_for(meant, chance), f"simulated-{chance.getrandbits(48):012x}"
            told = {"query": meant.request(chance)[0], "session": session}
            if called is meant:
                yield self._call(offers[meant.name], at, session) | told
            elif (luck := chance.random()) < 0.25:
                # The model notices, and tries the right skill.
                yield self._call(offers[called.name], at, session) | told | {"status": "no_data"}
                yield self._call(offers[meant.name], at + timedelta(seconds=4), f"{session}-2") | told
            else:
                feedback = {"expected_skill": meant.name} if luck > 0.88 else {}
                yield self._call(offers[called.name], at, session) | told | feedback

    def _call(self, offer: serving.Offer, at: datetime, name: str) -> dict[str, Any]:
        skill, chance, rollout = catalogue.skills()[offer.skill.name], self._chance, offer.rollout
        version = (
            rollout.candidate if rollout and chance.random() < rollout.percent / 100 else offer.skill.live
        )
        assert version is not None
        days_ago = (self._now - at) / timedelta(days=1)
        fails, cause = skill.failure_share(days_ago), "The upstream answered 502 Bad Gateway."
        if BAD_RELEASE in version.executor["url"]:
            fails, cause = _BAD_SHARE, "The upstream answered 500: the cache key is missing."
        elif skill.name == _OUTAGE_SKILL and 0 < days_ago - _OUTAGE_DAYS_AGO < 1.2:
            fails, cause = 0.9, "The upstream answered 503: the carrier's certificate has expired."
        shares = {"failed": fails, "invalid_params": skill.invalid, "no_data": skill.empty}
        ms = skill.ms
        if rollout and version == rollout.candidate and BAD_RELEASE not in version.executor["url"]:
            # Better on every guardrail, since one that is only equal is now and then rolled back.
            shares, ms = {"no_data": skill.empty}, 0.7 * ms
        (status,) = chance.choices([*shares, "success"], [*shares.values(), 1 - sum(shares.values())])
        row = {
            "id": name,
            "at": at.isoformat(),
            "skill": skill.name,
            "version": version.label,
            "status": status,
        }
        row["latency_ms"] = f"{ms * chance.lognormvariate(0, 0.35):.1f}"
        if status == "invalid_params":
            return row | {
                "field": next(iter(skill.parameters)),
                "error": "Simulated. Not in the expected form.",
            }
        return row | (
            {"error_code": "UPSTREAM_ERROR", "error": f"Simulated. {cause}"} if status == "failed" else {}
        )
