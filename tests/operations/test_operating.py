import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.fernet import Fernet
from prometheus_client.parser import text_string_to_metric_families

from tests.support.mcp_client import with_client
from tests.support.processes import eventually
from tests.support.server import Server, ok

PARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


@pytest.fixture(scope="module")
def own():
    env = {"LOG_LEVEL": "info", "WORKER_THREADS": "1", "MAX_QUEUE": "3"}
    with Server(env={f"SKILLYARD_{name}": value for name, value in env.items()}) as server:
        yield server


def test_a_call_shows_in_the_metrics_and_the_log_and_carries_its_trace(own, upstream):
    skill = own.live_skill('a "quoted" \\ 名', executor=upstream.executor([1]))["skill"]
    alias = ok(own.api("agent").get("/skills"))["results"][0]["alias"]
    call_id = ok(own.invoke(alias, headers={"traceparent": PARENT, "tracestate": "a=1"}))["call_id"]
    ok(own.invoke(alias, headers={"traceparent": "00-wrong"}))
    with_client(own, "agent", lambda client: client.call_tool(alias, meta={"traceparent": PARENT}))
    assert [request.headers["traceparent"] for request in upstream.requests] == [PARENT, None, PARENT]
    assert upstream.requests[0].headers["tracestate"] == "a=1"

    lines = [json.loads(line) for line in own.log.splitlines() if line.startswith("{")]
    assert [(line["skill"], line["status"]) for line in lines if line.get("call_id") == call_id] == [
        (skill, "success")
    ]
    assert [own.api(role).get(f"{own.url}/metrics").status_code for role in (None, "agent")] == [401, 403]
    families = text_string_to_metric_families(own.api("viewer").get(f"{own.url}/metrics").text)
    samples = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert samples["skillyard_calls_total", skill, "success"] == 3
    assert samples["skillyard_call_duration_seconds_count", skill] == 3
    assert samples["skillyard_processes", "worker"] == 1


def test_a_full_queue_refuses_and_says_when_to_come_back(own, upstream):
    skill = own.live_skill(executor=upstream.executor(upstream.held), policy={"timeout_seconds": 120})[
        "skill"
    ]
    own.invoke(skill, **{"async": True})
    eventually(lambda: upstream.requests)
    answers = [own.invoke(skill, **{"async": True}) for _ in range(4)]
    status = {check["name"]: check["state"] for check in ok(own.api("admin").get("/status"))["results"]}
    upstream.released.set()
    assert [answer.status_code for answer in answers] == [202, 202, 202, 429]
    assert (answers[-1].json()["error_code"], answers[-1].headers["Retry-After"]) == ("QUEUE_FULL", "5")
    assert status["queue"] == "problem"
    eventually(lambda: own.invoke(skill).status_code == 200)


def test_the_doctor_names_the_fault_and_the_remedy(own, upstream):
    ok(own.api("admin").post("/channels", json={"name": "on call", "url": upstream.route("/hook", {})}))
    ok(own.api("admin").post("/secrets", json={"name": "token", "value": "a value"}))
    well = own.run("doctor")
    assert (well.returncode, "problem" in well.stdout) == (0, False)
    lost = own.run("doctor", env={"SKILLYARD_ENCRYPTION_KEYS": Fernet.generate_key().decode()})
    assert (lost.returncode, "No key opens these: token, on call" in lost.stdout) == (1, True)
    assert "SKILLYARD_ENCRYPTION_KEYS" in lost.stdout


def test_behind_a_tls_proxy_the_checks_are_clean_and_cookies_are_secure():
    with Server(env={"SKILLYARD_PUBLIC_URL": "https://skills.example.com"}) as server:
        assert server.run("check", "--deploy", "--fail-level", "WARNING").returncode == 0
        headers = {
            "Host": "skills.example.com",
            "X-Forwarded-Proto": "https",
            "Origin": "https://skills.example.com",
        }
        page = server.api(None).get(f"{server.url}/login", headers=headers)
        assert ("Secure" in page.headers["Set-Cookie"], "Strict-Transport-Security" in page.headers) == (
            True,
            True,
        )
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        assert ok(server.api("agent").post(f"{server.url}/mcp", json=ping, headers=headers))["result"] == {}
        listing = ok(server.api("admin").get("/principals?limit=1", headers=headers))
        assert listing["next"].startswith("https://skills.example.com/")


@pytest.mark.once
@pytest.mark.parametrize("scaled", [False, True])
def test_a_backup_made_under_load_moves_to_the_other_database(scaled, upstream, tmp_path, postgres):
    path = tmp_path / "all.zip"
    with Server(scaled=scaled) as old:
        ok(
            old.api("admin").post(
                "/secrets", json={"name": "token", "value": "s3cret", "hosts": ["127.0.0.1"]}
            )
        )
        skill = old.live_skill(
            executor=upstream.executor([1]) | {"auth": {"type": "bearer", "secret": "token"}}
        )["skill"]
        first = ok(old.invoke(skill, headers={"Idempotency-Key": "k"}))
        with ThreadPoolExecutor(1) as pool:
            backup = pool.submit(old.run, "backup", path)
            while not backup.done():
                ok(old.invoke(skill))
        assert backup.result().returncode == 0
        assert "not empty" in old.run("restore", path).stderr

        new = Server(scaled=not scaled)
        (tmp_path / "cut.zip").write_bytes(path.read_bytes()[:-100])
        assert "damaged" in new.run("restore", tmp_path / "cut.zip").stderr
        assert new.run("restore", path).stderr == ""
        sent = len(upstream.requests)
        with new:
            for role in ("admin", "agent"):
                new.adopt_key(role, old)
            assert ok(new.invoke(skill, headers={"Idempotency-Key": "k"})) == first
            assert ok(new.invoke(skill))["status"] == "success"
            assert [request.headers["Authorization"] for request in upstream.requests[sent:]] == [
                "Bearer s3cret"
            ]
            assert new.live_skill()["state"] == "approved"
            counted = "SELECT success + failed FROM analytics_rollup WHERE scope = 'all' AND grain = 'ever'"
            eventually(lambda: new.sql(counted) == new.sql("SELECT COUNT(*) FROM skills_call"))
