"""Stores a small made-up install, with what the API said of it, for later versions to open."""

import json
from datetime import UTC, datetime
from pathlib import Path

from console import __version__
from tests.support import packages
from tests.support.processes import eventually
from tests.support.server import Server, ok
from tests.support.upstream import Upstream

LISTS = ("skills", "versions", "calls", "routes", "principals", "teams", "grants", "secrets", "channels")
MORE = (
    "reviews/1",
    "skills/订单.track/cases",
    "skills/订单.track/examples",
    "skills/订单.track/history",
    "settings",
)


def fill(server, upstream):
    admin, author = server.api("admin"), server.api("author")
    ok(admin.post("/teams", json={"name": "made-up"}))
    ok(admin.patch("/settings", json=dict.fromkeys(("payload_days", "request_days", "call_days"), 36_500)))
    ok(admin.patch("/settings", json={"review_anchor": "2999-01-01"}))
    ok(admin.post("/secrets", json={"name": "token", "value": "a made-up value", "hosts": ["127.0.0.1"]}))
    ok(
        admin.post(
            "/channels", json={"name": "chat", "url": upstream.route("/hook", {}), "events": ["breaker"]}
        )
    )
    executor = upstream.executor({"where": "北京"}) | {"auth": {"type": "bearer", "secret": "token"}}
    skill = server.live_skill("订单.track", effect="read", domain="order", executor=executor)["skill"]
    code = packages.upload(server, packages.package(name="one"))
    guide = packages.upload(
        server, {"SKILL.md": "---\nname: guide\ndescription: Hand over.\n---\nRead.", "a.txt": "A"}
    )
    server.approve(code["id"], guide["id"])
    for name in ("one", "guide"):
        server.grant(name)
    server.live_skill("both", executor={"type": "workflow", "steps": [{"id": "a", "skill": "one"}]})
    ok(author.post(f"/skills/{skill}/cases", json={"request": "Where is my parcel?"}))
    server.approve(
        ok(author.post(f"/skills/{skill}/versions", json={"description": "Track a parcel."}))["id"]
    )
    ok(admin.post(f"/skills/{skill}/rollout", json={"version": "2", "auto": False}))
    ok(server.api("agent").post("/route", json={"query": "Where is it?", "session": "s"}))
    calls = [ok(server.invoke(name, session="s", query="Where is it?")) for name in (skill, "both", "guide")]
    ok(admin.post(f"/calls/{calls[2]['call_id']}/feedback", json={"expected_skill": skill}))
    at = datetime.now(UTC).isoformat()
    ok(
        admin.post(
            "/calls/import", json=[{"id": n, "at": at, "skill": "one", "status": "failed"} for n in range(25)]
        )
    )
    ok(admin.post("/reviews"))
    eventually(lambda: ok(admin.get("/reviews/1"))["state"] == "open")
    ok(admin.patch("/findings/1", json={"decision": "fix", "note": "Made up."}))
    return [*LISTS, *MORE, *(f"calls/{call['call_id']}" for call in calls)]


with Server() as server, Upstream() as upstream:
    said = {path: ok(server.api("admin").get(f"/{path}")) for path in fill(server, upstream)}
    # The sandbox is the host's, and is not stored.
    del said["settings"]["sandbox"]
    folder = Path(__file__).parent
    assert server.run("backup", folder / f"{__version__}.zip").returncode == 0
    (folder / f"{__version__}.json").write_text(json.dumps(said, ensure_ascii=False) + "\n")
