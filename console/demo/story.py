"""Six weeks at the made-up company, played with the clock turned back.

Nothing here inserts a flag, a misroute or a verdict: the analytics and the judge find them in the calls.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any

import time_machine
from django.conf import settings
from django.utils import timezone

from analytics.canary import judge
from analytics.review import decisions, preparing, reviews
from analytics.review.models import Review
from analytics.rollups import counting
from console.demo import catalogue, history
from console.demo.install import PEOPLE
from console.models import Demo
from skills import approval
from skills.access import grants, invitations, keys, options, principals
from skills.access.models import Principal
from skills.importers import imports, trees
from skills.importers.items import Item
from skills.registry import drafts
from skills.registry.models import Skill, Version
from skills.rollout import releases
from skills.routing import router

_DAYS = 42
_UNMET = (
    "Can I rent a van for the weekend?",
    "Rent a van for moving house",
    "Book me a flight to Lisbon",
    "食堂今天吃什么？",
)


class Story:
    def __init__(self, demo: Demo, say: Callable[[str], None]) -> None:
        self._demo, self._say, self._now = demo, say, timezone.now()
        self._system = Principal.system("demo")

    def play(self) -> None:
        with time_machine.travel(self._now - timedelta(days=_DAYS)):
            self._say("Registering skills")
            self._hire()
            self._register()
            self._history = history.History(self._agents, timezone.now(), self._now)
        self._say("Importing six weeks of simulated calls, and reviewing them")
        with self._days_ago(14):
            self._first_review()
        with self._days_ago(catalogue.skills()["invoice.get"].fixed_days_ago):
            fixed = self._approved("invoice.get", "v2", "Reads from the new document store.")
            releases.publish(self._people["operator"], fixed, "The fix that the review asked for.")
        self._canaries()
        with self._days_ago(0.01):
            self._propose()
            for request in _UNMET:
                router.route(self._agents["shop"], request, session="simulated-unmet")
            self._review()

    @contextmanager
    def _days_ago(self, days: float) -> Iterator[None]:
        with time_machine.travel(self._now - timedelta(days=days)):
            self._history.extend(timezone.now())
            counting.catch_up()
            yield

    def _hire(self) -> None:
        system = self._system
        self._teams = {
            name: principals.find_team(name) or principals.create_team(system, name)
            for name in catalogue.TEAMS
        }
        self._people = {}
        for role in PEOPLE:
            team = self._teams["shop"] if role == "author" else None
            # `createkey` may have been first.
            person = principals.find(role) or principals.create_principal(system, role, [role])
            self._people[role] = principals.update_principal(
                system, person, roles=[*person.roles, role], team=team
            )
        for person in self._people.values():
            invitations.change_password(person, self._demo.password)
        self._agents = {
            team: principals.create_principal(system, name, ["agent"])
            for team, name in catalogue.AGENTS.items()
        }
        own = principals.find("agent") or principals.create_principal(system, "agent", ["agent"])
        for agent in (own, *self._agents.values()):
            self._demo.keys[agent.name.lower()] = keys.create_key(self._people["admin"], agent, label="Demo")[
                1
            ]
        for person in (own, *self._people.values()):
            grants.grant(self._people["admin"], principal=person, all=True)
        for served, agent in self._agents.items():
            for domain in catalogue.TEAMS[served]:
                grants.grant(self._people["admin"], principal=agent, domain=domain)
        options.change(system, review_anchor=(self._now + timedelta(days=14)).date().isoformat())

    def _register(self) -> None:
        admin, port = self._people["admin"], self._demo.service_port
        made = [
            drafts.register(
                admin, skill.name, skill.definition(port), team=self._teams[skill.team], tags=["made-up"]
            )
            for skill in catalogue.skills().values()
        ]
        self._approve(admin, made, "Made up for the demo.")
        grants.grant(admin, principal=self._agents["shop"], skill=Skill.objects.get(name="customer.erase"))

    def _add_examples(self) -> None:
        folder = settings.PACKAGE / "_examples"
        folder = folder if folder.is_dir() else settings.PACKAGE.parent / "examples"
        items = [trees.read_package(child) for child in sorted(folder.glob("*/")) if child.is_dir()]
        for number, item in enumerate(items):
            if isinstance(item, Item) and "url" in (executor := item.fields["executor"]):
                moved = {**executor, "url": f"http://127.0.0.1:{self._demo.service_port}/v1/{item.name}"}
                items[number] = replace(item, fields=item.fields | {"executor": moved})
        author = self._people["author"]
        self._approve(
            author, imports.import_items(author, "examples", items).imported, "From the examples folder."
        )

    def _approve(self, author: Principal, versions: list[Version], comment: str) -> list[Version]:
        ids = [version.pk for version in versions]
        approval.submit(author, ids, comment)
        return approval.approve(self._people["reviewer"], ids)

    def _approved(self, name: str, release: str, comment: str, **fields: Any) -> Version:
        made_up = catalogue.skills()[name]
        author = self._people["author" if made_up.team == "shop" else "admin"]
        fields["executor"] = made_up.executor(self._demo.service_port, release)
        return self._approve(
            author, [drafts.new_version(author, Skill.objects.get(name=name), fields)], comment
        )[0]

    def _review(self) -> Review:
        review = reviews.request(self._people["reviewer"])
        preparing.tend()
        return review

    def _first_review(self) -> None:
        review, reviewer = self._review(), self._people["reviewer"]
        for finding in reviews.findings(review):
            if finding.kind == "low_success":
                note = "The upstream's team is looking into it."
                decisions.decide(reviewer, finding, decision="fix", owner=self._people["admin"], note=note)
            elif finding.kind == "misrouted":
                note = "The description does not say what it is for."
                decisions.decide(
                    reviewer, finding, decision="rewrite", owner=self._people["author"], note=note
                )
        reviews.close(reviewer, review)

    def _canaries(self) -> None:
        operator, slow = self._people["operator"], {"step_seconds": 14 * 24 * 3600}
        with self._days_ago(10):
            cached = self._approved("stock.check", history.BAD_RELEASE, "Answers from a cache.")
            rollout = releases.start(operator, cached, auto=True, **slow)
        for half_days in range(19, 6, -1):
            with self._days_ago(half_days / 2):
                judge.run()
            rollout.refresh_from_db()
            if not rollout.is_active:
                break
        with self._days_ago(3):
            self._add_examples()
            hint = "The customer wants a product that they already ordered, or its stock."
            better = self._approved("product.search", "v2", "A new ranking.", when_not_to_use=hint)
            releases.start(operator, better, auto=True, **slow)

    def _propose(self) -> None:
        author, twin = self._people["author"], catalogue.skills()["order.track"]
        fields = twin.definition(self._demo.service_port)
        fields["description"] = "Look up where a parcel is, with its carrier and expected delivery day."
        draft = drafts.register(author, "order.track_parcel", fields, tags=["made-up"])
        approval.submit(author, [draft.pk], "This one is for marketplace orders, which have other carriers.")
