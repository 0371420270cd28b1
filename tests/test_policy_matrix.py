"""Role × action × surface. Who may do what is written out here, apart from the code that enforces it."""

import json
from datetime import timedelta
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve
from django.utils import timezone

from analytics.misroutes.models import Misroute
from analytics.notifications import channels
from analytics.review import decisions, freezing, reviews
from skills import approval
from skills.access import grants, keys, principals
from skills.access.models import Role
from skills.audit.models import AuditEntry
from skills.calls.models import Call
from skills.checks import cases
from skills.importers import imports
from skills.importers.servers.models import Server
from skills.packages import contents
from skills.registry import drafts, upkeep
from skills.registry.models import Skill
from skills.rollout import releases
from skills.routing import learning
from skills.vault import secrets
from tests.support.mcp_upstream import McpUpstream
from tests.support.packages import package, zipped

ADMIN = {"admin"}
AUTHORS, REVIEWERS, OPERATORS = ADMIN | {"author"}, ADMIN | {"reviewer"}, ADMIN | {"operator"}
STAFF = AUTHORS | REVIEWERS | OPERATORS | {"viewer"}
TEACHERS = STAFF - {"viewer"}
EVERYONE = STAFF | {"agent"}
EDIT = {"description": "New words.", "effect": "read", "type": "external", "revision": 1}
UPLOAD = {"file": '[{"name": "imported", "description": "From a file."}]'}
SECRET = {"name": "new", "value": "a value"}
HISTORY = {"file": '[{"id": 1, "at": "2025-03-14", "skill": "plain", "status": "success"}]'}
CHANNEL = {"name": "new", "url": "https://hooks.example.com/new", "events": ["review"]}
TICKED = {"ids": "{plain}", "confirmed": ""}
HIRE = {"name": "new", "roles": ["viewer"]}


class Unaudited(NamedTuple):
    """A POST that governs nothing."""

    target: str
    body: dict


# Who may, the REST request, and the console's. A path alone is a GET.
MATRIX = [
    (EVERYONE, "/me", None),
    (EVERYONE, "/tools", None),
    (EVERYONE, "/skills", "/skills"),
    (EVERYONE, "/skills/plain", "/skills/plain"),
    (EVERYONE, "/calls", "/calls"),
    (EVERYONE, "/calls/{call}", "/calls/{call}"),
    (EVERYONE, "/routes", None),
    (EVERYONE, Unaudited("POST /route", {"query": "Track it"}), None),
    (
        EVERYONE - {"viewer"},
        Unaudited("POST /calls/{call}/feedback", {"expected_skill": "plain"}),
        Unaudited("/calls/{call}/feedback", {"expected_skill": "plain"}),
    ),
    (STAFF, "/router", None),
    (STAFF, "/search?q=plain", "/search?q=plain"),
    (STAFF, "/calls/causes", None),
    (ADMIN, "/skills/plain/access?principal=agent", "/access/agents/new"),
    (ADMIN, None, ("/access/agents/new", {"name": "new", "reach": "all", "max_effect": "read"})),
    *(
        (who, ("/bulk/skills", {**body, "skills": ["plain"]}), ("/bulk/skills", {**body, **TICKED}))
        for who, body in (
            (OPERATORS, {"change": "disable"}),
            (AUTHORS, {"change": "add_tags", "tags": ["a"]}),
        )
    ),
    (STAFF, "/skills/plain/examples", "/skills/plain/learned"),
    (TEACHERS, ("POST /skills/plain/examples", {"texts": ["a"]}), ("/skills/plain/learned", {"texts": "a"})),
    (TEACHERS, ("POST /examples/{example}/confirm", {}), ("/examples/{example}/confirm", {})),
    (TEACHERS, ("DELETE /examples/{example}", {}), ("/examples/{example}/remove", {})),
    (STAFF, "/skills/plain/cases", "/skills/plain/cases"),
    (STAFF, "/versions/{pending}/cases", "/versions/{pending}/checks"),
    (AUTHORS, None, "/skills/plain/cases/new"),
    (AUTHORS, ("POST /skills/plain/cases", {"request": "r"}), ("/skills/plain/cases/new", {"request": "r"})),
    (AUTHORS, ("DELETE /skills/plain/cases/{case}", {}), ("/skills/plain/cases/{case}/remove", {})),
    (AUTHORS | REVIEWERS, ("POST /versions/{pending}/cases", {}), ("/versions/{pending}/cases", {})),
    (
        AUTHORS,
        Unaudited("POST /checks", {"name": "n", "description": "d"}),
        Unaudited("/register/checks", EDIT),
    ),
    (AUTHORS, None, Unaudited("/versions/{draft}/checks", EDIT)),
    (STAFF, Unaudited("POST /playground/route", {"query": "Track it"}), "/playground"),
    (STAFF, None, "/playground/chat"),
    (STAFF, None, "/connect"),
    (STAFF, "/flags", "/"),
    (STAFF, "/figures", None),
    (STAFF, "/analytics", "/analytics"),
    (STAFF, "/analytics/export", "/analytics/export"),
    (STAFF, "/analytics/unmatched", "/analytics/missing"),
    (STAFF, "/skills/plain/figures", None),
    (OPERATORS | {"agent"}, Unaudited("/calls/import", []), None),
    (OPERATORS | {"agent"}, Unaudited("/v1/traces", {}), None),
    (OPERATORS, None, "/calls/import"),
    (OPERATORS, None, ("/calls/import", HISTORY)),
    (STAFF, "/calls/unregistered", "/calls/unregistered"),
    (STAFF, "/misroutes", "/misroutes/calls"),
    (STAFF, "/misroutes/summary", "/misroutes"),
    (STAFF, "/misroutes/pairs", "/misroutes/pairs/plain/split"),
    (TEACHERS, "/misroutes/queue", "/misroutes/triage"),
    *(
        (TEACHERS, Unaudited(path, {}), Unaudited(path, {}))
        for path in ("/misroutes/{call}/confirm", "/misroutes/{call}/dismiss")
    ),
    *(
        (STAFF, path, path)
        for path in ("/reviews", "/reviews/{review}", "/reviews/{review}/markdown", "/reviews/{review}/csv")
    ),
    (REVIEWERS | OPERATORS, ("/reviews", {}), ("/reviews", {})),
    (REVIEWERS, ("/reviews/{review}/close", {}), ("/reviews/{review}/close", {})),
    (STAFF, "/findings/{finding}", "/reviews/findings/{finding}"),
    (STAFF, "/findings/{finding}/dependants", None),
    (
        REVIEWERS,
        ("PATCH /findings/{finding}", {"decision": "fix"}),
        ("/reviews/findings/{finding}", {"decision": "fix"}),
    ),
    (OPERATORS, ("/findings/{finding}/retire", {}), ("/reviews/findings/{finding}/retire", {})),
    (STAFF, "/servers", "/import/servers"),
    (STAFF, "/servers/{server}", "/import/servers/{server}"),
    (AUTHORS, None, "/import/servers/new"),
    (
        AUTHORS,
        ("/servers", {"url": "{mcp}", "prefix": "p"}),
        ("/import/servers/new", {"url": "{mcp}", "prefix": "p"}),
    ),
    (AUTHORS, Unaudited("/servers/preview", {"url": "{mcp}"}), None),
    (AUTHORS, ("/servers/{server}/sync", {}), ("/import/servers/{server}/sync", {})),
    (AUTHORS, ("DELETE /servers/{server}", {}), ("/import/servers/{server}/remove", {})),
    (ADMIN, "/channels", "/settings/channels"),
    (ADMIN, "/channels/{channel}", "/settings/channels/{channel}"),
    (ADMIN, ("/channels", CHANNEL), ("/settings/channels", CHANNEL)),
    (ADMIN, ("PATCH /channels/{channel}", CHANNEL), ("/settings/channels/{channel}", CHANNEL)),
    (ADMIN, ("/channels/{channel}/test", {}), ("/settings/channels/{channel}/test", {})),
    (ADMIN, ("DELETE /channels/{channel}", {}), ("/settings/channels/{channel}/delete", {})),
    (STAFF, "/skills/plain/history", "/skills/plain/history"),
    (STAFF, "/skills/plain/versions", "/skills/plain/versions"),
    (STAFF, "/versions", "/approvals"),
    (STAFF, "/versions/{pending}", "/versions/{pending}"),
    (STAFF, "/versions/{pending}/compare", "/approvals/drafts"),
    (STAFF, "/versions/{pending}/files", None),
    (STAFF, "/versions/{code}/package", "/versions/{code}/package"),
    (STAFF, "/versions/{next}/rollout-warnings", None),
    (STAFF, "/rollouts", "/rollouts"),
    (STAFF, "/rollouts/{rollout}", "/rollouts/{rollout}"),
    (STAFF, "/skills/split/rollout", "/approvals/decided"),
    (STAFF, None, "/account"),
    (
        STAFF,
        None,
        ("/account", {"current": "old secret", "password": "a new secret", "again": "a new secret"}),
    ),
    *(
        (AUTHORS, None, form)
        for form in ("/register", "/import", "/versions/{draft}/edit", "/versions/{next}/next")
    ),
    (AUTHORS, ("POST /skills", {"name": "n", "description": "d"}), ("/register", {"name": "n", **EDIT})),
    (AUTHORS, ("POST /imports", UPLOAD), ("/import", UPLOAD)),
    (AUTHORS, Unaudited("/imports/preview", UPLOAD), Unaudited("/import/preview", UPLOAD)),
    (STAFF, "/export", "/export"),
    (STAFF, None, "/import/progress"),
    (STAFF, "/skills/plain/export", "/skills/plain/export"),
    (EVERYONE, "/skills/guide/files/notes.txt", None),
    (AUTHORS, ("PATCH /skills/plain", {"tags": ["a"]}), ("/skills/plain/labels", {"tags": "a"})),
    (AUTHORS, ("POST /skills/plain/versions", {"description": "d"}), ("/versions/{next}/next", EDIT)),
    (
        AUTHORS,
        ("PATCH /versions/{draft}", {"description": "d", "revision": 1}),
        ("/versions/{draft}/edit", EDIT),
    ),
    (AUTHORS, ("DELETE /versions/{draft}", {}), ("/versions/{draft}/discard", {})),
    (AUTHORS, ("POST /versions/submit", {"ids": ["{draft}"]}), ("/versions/{draft}/submit", {})),
    (AUTHORS, None, ("/approvals/drafts", {"ids": "{draft}"})),
    (
        REVIEWERS,
        ("POST /versions/approve", {"ids": ["{pending}"]}),
        ("/approvals", {"ids": "{pending}", "approve": ""}),
    ),
    (
        REVIEWERS,
        ("POST /versions/reject", {"ids": ["{pending}"], "comment": "Vague."}),
        ("/versions/{pending}", {"reject": "", "comment": "Vague."}),
    ),
    (OPERATORS, ("POST /skills/plain/publish", {"version": "2"}), ("/versions/{next}/publish", {})),
    (OPERATORS, ("POST /skills/plain/rollout", {"version": "2"}), ("/versions/{next}/rollout", {})),
    (
        OPERATORS,
        ("PATCH /skills/split/rollout", {"percent": 50}),
        ("/rollouts/{rollout}/adjust", {"percent": 50}),
    ),
    (OPERATORS, ("POST /skills/split/rollout/promote", {}), ("/rollouts/{rollout}/promote", {})),
    (OPERATORS, ("POST /skills/split/rollout/rollback", {}), ("/rollouts/{rollout}/rollback", {})),
    *(
        (OPERATORS, (f"POST {path}", {}), (path, {}))
        for path in (
            "/skills/plain/disable",
            "/skills/off/enable",
            "/skills/plain/archive",
            "/skills/old/restore",
        )
    ),
    (ADMIN, "/principals", "/access"),
    (ADMIN, "/principals/other", "/access/principals/{other}"),
    (ADMIN, "/teams", "/access/teams"),
    (ADMIN, "/grants", "/access/grants"),
    (ADMIN, "/keys", None),
    (ADMIN, "/skills/plain/grants", "/skills/plain/access"),
    (ADMIN, "/secrets", "/access/secrets"),
    (ADMIN, "/secrets/token", "/access/secrets/{secret}"),
    (ADMIN, ("POST /secrets", SECRET), ("/access/secrets", SECRET)),
    (ADMIN, ("PATCH /secrets/token", {"value": "next"}), ("/access/secrets/{secret}", {"value": "next"})),
    (ADMIN, ("DELETE /secrets/token", {}), ("/access/secrets/{secret}/delete", {})),
    (ADMIN, ("PATCH /keys/{key}", {"rate_limit": 5}), ("/access/keys/{key}/limit", {"rate_limit": 5})),
    (ADMIN, "/audit", "/audit"),
    (OPERATORS, "/status", "/status"),
    (STAFF, "/metrics", None),
    (ADMIN, "/settings", "/settings"),
    *((ADMIN, None, form) for form in ("/access/principals/new", "/access/grants/new")),
    (ADMIN, ("POST /principals", HIRE), ("/access/principals/new", HIRE)),
    (
        ADMIN,
        ("PATCH /principals/other", {"roles": ["admin"]}),
        ("/access/principals/{other}", {"roles": "admin"}),
    ),
    (ADMIN, ("PATCH /principals/other", {"is_active": False}), ("/access/principals/{other}/active", {})),
    (ADMIN, ("POST /principals/other/invite", {}), ("/access/principals/{other}/invite", {})),
    (ADMIN, ("POST /teams", {"name": "t"}), ("/access/teams", {"name": "t"})),
    (ADMIN, ("DELETE /teams/empty", {}), ("/access/teams/{team}/delete", {})),
    (ADMIN, ("POST /keys", {"principal": "other"}), ("/access/principals/{other}/keys", {})),
    (ADMIN, ("DELETE /keys/{key}", {}), ("/access/keys/{key}/revoke", {})),
    (
        ADMIN,
        ("POST /grants", {"role": "viewer", "all": True}),
        ("/access/grants/new", {"holder": "role:viewer", "scope": "all", "max_effect": "read"}),
    ),
    (ADMIN, ("DELETE /grants/{grant}", {}), ("/access/grants/{grant}/remove", {})),
    (ADMIN, ("PATCH /settings", {"allow_self_approval": True}), ("/settings", {"allow_self_approval": "on"})),
]
# Their roles are tested in e2e/test_results.py and skills/playground/test_pages.py.
NEED_A_WORKER = {
    *((route, "POST") for route in ("playground", "playground/chat", "api/v1/playground/chat")),
    ("api/v1/versions/<int:pk>/try", "POST"),
    ("api/v1/playground/chat/<str:conversation>", "GET"),
    ("api/v1/calls/<uuid:pk>/result", "GET"),
    # A grant decides this one, not a role: see api/test_tools.py.
    ("api/v1/skills/<str:skill>/prepare", "POST"),
}
PUBLIC = {
    "login",
    "login/sso",
    "login/sso/callback",
    "logout",
    "language",
    "welcome/<token>",
    "invitation/<token>",
    "api/",
} | {f"api/v1/{name}" for name in ("schema", "docs", "docs.js")}


def planted_review(people, skill, rival, call_id):
    now = timezone.now()
    Misroute.objects.create(call_id=call_id, at=now, kind="suspected", skill=skill, suggested=rival, score=1)
    Skill.objects.filter(pk=skill.pk).update(went_live_at=now - timedelta(days=60))
    review = reviews.request(people.admin)
    freezing.freeze(review.pk, suspicions_current=True)
    finding = review.findings.get()
    decisions.decide(people.admin, finding, decision="retire")
    channel = channels.create(
        people.admin, name="chat", url="https://hooks.example.com/chat", events=["review"]
    )
    return {"review": review.pk, "finding": finding.pk, "channel": channel.pk}


@pytest.fixture
def mcp_url():
    with McpUpstream() as started:
        yield started.url


@pytest.fixture
def world(people, approved, mcp_url):
    admin = people.admin
    plain, split, off, old = (approved(name).skill for name in ("plain", "split", "off", "old"))
    upkeep.set_enabled(admin, off, False)
    releases.archive(admin, old)
    other = principals.create_principal(admin, "other", ["viewer"])
    ids = {
        "next": approved(plain, description="Second.").pk,
        "draft": drafts.new_version(people.author, plain, {}).pk,
        "pending": approval.submit(people.author, [drafts.new_version(people.author, plain, {}).pk])[0].pk,
        "rollout": releases.start(admin, approved(split, description="Second.")).pk,
        "call": Call.objects.create(
            skill=plain, skill_name="plain", caller=people.agent, status="success"
        ).pk,
        "grant": grants.grant(admin, principal=people.agent, skill=plain).pk,
        "key": keys.create_key(admin, other)[0].pk,
        "team": principals.create_team(admin, "empty").pk,
        "other": other.pk,
        "plain": plain.pk,
        "case": cases.add(people.author, plain, "a request").pk,
        "example": learning.teach(admin, plain, ["Track it"])[0].pk,
        "code": imports.import_file(people.author, "p.zip", zipped(package())).imported[0].pk,
        "secret": secrets.create(admin, "token", "a value").pk,
        "mcp": mcp_url,
        "server": Server.objects.create(
            address=mcp_url, executor={"type": "mcp", "url": mcp_url}, team=people.team
        ).pk,
    }
    contents.save(files := {"notes.txt": b"Notes."})
    guide = approved(
        "guide", executor={"type": "instructions", "instructions": "", "package": contents.digest(files)}
    )
    grants.grant(admin, principal=people.agent, skill=guide.skill)
    ids |= planted_review(people, plain, split, ids["call"])
    for role in Role.values:
        getattr(people, role).set_password("old secret")
        getattr(people, role).save()
    tokens = {role: keys.create_key(admin, getattr(people, role))[1] for role in Role.values}
    return SimpleNamespace(ids=ids, tokens=tokens, people=people)


def filled(surface, request, ids):
    """The method, path and body of a request in the matrix."""
    target, body = (f"GET {request}", {}) if isinstance(request, str) else request
    method, _, path = target.rpartition(" ")
    text = json.dumps(body)
    for name, value in ids.items():
        text = text.replace(f'"{{{name}}}"', json.dumps(value, default=str))
    base = "/api/v1" if surface == "rest" and path not in ("/v1/traces", "/metrics") else ""
    return method or "POST", base + path.format(**ids), json.loads(text)


def send(world, role, surface, request):
    method, path, body = filled(surface, request, world.ids)
    client = Client()
    if role and surface == "rest":
        client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {world.tokens[role]}"
    elif role:
        client.force_login(getattr(world.people, role), "django.contrib.auth.backends.ModelBackend")
    if "file" in body:
        return client.post(path, {"file": SimpleUploadedFile("tools.json", body["file"].encode())})
    if method == "GET":
        return client.get(path)
    if surface == "console":
        return client.post(path, body)
    return client.generic(method, path, json.dumps(body), "application/json")


def outcome(world, role, surface, request):
    entries = AuditEntry.objects.count()
    with transaction.atomic():
        response = send(world, role, surface, request)
        audited = AuditEntry.objects.count() > entries
        transaction.set_rollback(True)
    if response.status_code == 401 or response.get("Location", "").startswith("/login"):
        return "asked to sign in", audited
    return {403: "refused"}.get(
        response.status_code, "done" if response.status_code < 400 else response
    ), audited


def test_each_role_may_do_exactly_its_actions_on_each_surface(world):
    wrong = []
    for allowed, *requests in MATRIX:
        for surface, request in zip(("rest", "console"), requests, strict=True):
            for role in (*Role.values, None) if request else ():
                if role is None or (role, surface) == ("agent", "console"):
                    expected = ("asked to sign in", False)
                else:
                    # Every change leaves an audit entry, and a refusal changes nothing.
                    expected = ("done", type(request) is tuple) if role in allowed else ("refused", False)
                if (actual := outcome(world, role, surface, request)) != expected:
                    wrong.append(f"{role} {surface} {request}: {actual}, not {expected}")
    assert not wrong, "\n".join(wrong)


def routes(resolver, prefix=""):
    for entry in resolver.url_patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry, prefix + str(entry.pattern))
        else:
            yield prefix + str(entry.pattern), getattr(entry.callback, "view_class", entry.callback)


def test_every_route_is_behind_the_policy_and_in_the_matrix(world):
    declared = {
        (route, method)
        for route, view in routes(get_resolver())
        if route not in PUBLIC
        for method in view.needs.keys() - {"HEAD"}
    }
    covered = {
        (resolve(path.partition("?")[0]).route, method)
        for _, *requests in MATRIX
        for surface, request in zip(("rest", "console"), requests, strict=True)
        if request
        for method, path, _ in [filled(surface, request, world.ids)]
    }
    assert declared - covered == NEED_A_WORKER
