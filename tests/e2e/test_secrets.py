"""Credentials reach their upstream, and nothing else."""

import base64
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from urllib.parse import parse_qs, quote

import pytest
from cryptography.fernet import Fernet

from tests.support.server import Server, ok, unique
from tests.support.upstream import Reply, Upstream

VALUE = "s3cr3t/+value"


def echo(request):
    """The credential comes back under harmless names, and in other spellings."""
    seen = list(request.headers.values())
    return {"seen": seen, "link": quote(str(seen), safe=""), "body": request.json}


@pytest.fixture
def secret(server):
    made = {"name": unique("token"), "value": VALUE, "hosts": ["127.0.0.1"]}
    return ok(server.api("admin").post("/secrets", json=made))["name"]


def everything_shown(server, answer):
    admin = server.api("admin")
    paths = (f"/calls/{answer['call_id']}", f"/skills/{answer['skill']}", "/secrets", "/audit")
    return str(answer) + "".join(admin.get(path).text for path in paths) + server.log


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize(
    ("auth", "header", "sent"),
    [
        ({"type": "bearer"}, "Authorization", f"Bearer {VALUE}"),
        ({"type": "header", "header": "X-Key"}, "X-Key", VALUE),
        (
            {"type": "basic", "username": "bot"},
            "Authorization",
            f"Basic {base64.b64encode(f'bot:{VALUE}'.encode()).decode()}",
        ),
    ],
    ids=["bearer", "header", "basic"],
)
def test_only_its_own_credential_arrives_and_the_echo_is_redacted(
    server, upstream, secret, auth, header, sent, status
):
    executor = upstream.executor(lambda request: Reply(echo(request), status)) | {
        "auth": auth | {"secret": secret}
    }
    answer = ok(server.invoke(server.live_skill(executor=executor)["skill"]))

    (request,) = upstream.requests
    assert request.headers[header] == sent
    assert "sky_" not in str(request.headers)
    shown = everything_shown(server, answer)
    assert "[redacted]" in shown
    assert "s3cr3t" not in shown
    assert sent.split()[-1].rstrip("=") not in shown


def test_a_secret_survives_an_edit_and_a_rotation_holds_from_the_next_call(server, upstream, secret):
    name = server.live_skill(
        executor=upstream.executor([1]) | {"auth": {"type": "bearer", "secret": secret}}
    )["skill"]
    edited = ok(server.api("author").post(f"/skills/{name}/versions", json={"description": "Better words."}))
    server.approve(edited["id"])
    ok(server.api("operator").post(f"/skills/{name}/publish", json={"version": "2"}))
    server.invoke(name)
    ok(server.api("admin").patch(f"/secrets/{secret}", json={"value": "rotated\n"}))
    server.invoke(name)
    assert [r.headers["Authorization"] for r in upstream.requests] == [f"Bearer {VALUE}", "Bearer rotated"]
    assert not any(b"s3cr3t" in path.read_bytes() for path in server.data_dir.glob("*.sqlite3*"))


def test_a_secret_goes_only_to_the_hosts_that_it_is_bound_to(server, upstream, secret):
    auth = {"type": "oauth_client_credentials", "secret": secret, "client_id": "bot"}
    with Upstream() as other:
        ok(
            server.api("admin").patch(
                f"/secrets/{secret}", json={"hosts": [f"127.0.0.1:{upstream.server_port}"]}
            )
        )
        for executor in (
            other.executor([1]) | {"auth": {"type": "bearer", "secret": secret}},
            upstream.executor([1]) | {"auth": auth | {"token_url": other.route("/token", {})}},
            other.executor([1]) | {"auth": auth | {"token_url": upstream.route("/token", {})}},
        ):
            answer = ok(server.invoke(server.live_skill(executor=executor)["skill"]))
            assert (answer["error_code"], "not bound" in answer["message"]) == ("SECRET_UNAVAILABLE", True)
        assert not other.requests + upstream.requests


def test_an_oauth_token_is_fetched_once_and_again_when_it_is_refused(server, upstream, secret):
    numbers, valid = count(1), ["Bearer access-1"]
    token_url = upstream.route(
        "/token", lambda request: {"access_token": f"access-{next(numbers)}", "expires_in": 600}
    )
    auth = {"type": "oauth_client_credentials", "secret": secret, "client_id": "bot", "scope": "read"}
    executor = upstream.executor(
        lambda r: Reply(echo(r), 200 if r.headers["Authorization"] in valid else 401)
    )
    name = server.live_skill(executor=executor | {"auth": auth | {"token_url": token_url}}, effect="read")[
        "skill"
    ]
    with ThreadPoolExecutor(5) as pool:
        assert {ok(a)["status"] for a in pool.map(lambda _: server.invoke(name), range(5))} == {"success"}

    valid[0] = "Bearer access-2"
    answer = ok(server.invoke(name))
    assert (answer["status"], answer["attempts"]) == ("success", 2)
    assert "access-" not in everything_shown(server, answer)
    first, _second = (request for request in upstream.requests if request.path == "/token")
    assert parse_qs(first.body.decode()) == {"grant_type": ["client_credentials"], "scope": ["read"]}
    assert base64.b64decode(first.headers["Authorization"].split()[1]) == b"bot:s3cr3t%2F%2Bvalue"


def test_sensitive_names_and_marked_fields_are_redacted_everywhere(server, upstream):
    text = {"type": "string"}
    version = server.live_skill(
        parameters={
            "properties": {
                "card": text | {"x-sensitive": True},
                "pin": {"type": "integer", "writeOnly": True},
            }
        },
        result_schema={"properties": {"ssn": {"x-sensitive": True}, "token": {"x-sensitive": False}}},
        executor=upstream.executor(
            lambda r: {
                "said": f"Charged {r.json['card']}",
                "ssn": "hide-1",
                "api_key": "hide-2",
                "token": "ETH",
            }
        ),
    )
    answer = ok(
        server.invoke(version["skill"], {"card": "hide-3", "pin": 987654321}, query="Pay with hide-3")
    )
    refused = server.invoke(version["skill"], '{"card": "hide-4", "pin"').json()

    assert upstream.requests[0].json == {"card": "hide-3", "pin": 987654321}
    assert answer["result"] == {
        "said": "Charged [redacted]",
        "ssn": "[redacted]",
        "api_key": "[redacted]",
        "token": "ETH",
    }
    shown = everything_shown(server, answer) + everything_shown(server, refused)
    assert "hide-" not in shown
    assert "987654321" not in shown


def test_the_encryption_key_can_be_replaced(upstream):
    # The new one is as openssl prints it, with + and /.
    old, new = Fernet.generate_key().decode(), base64.b64encode(b"\xfb\xff" * 16).decode()
    with Server(env={"SKILLYARD_ENCRYPTION_KEYS": old}) as server:
        ok(server.api("admin").post("/secrets", json={"name": "t", "value": VALUE, "hosts": ["127.0.0.1"]}))
        name = server.live_skill(
            executor=upstream.executor([1]) | {"auth": {"type": "bearer", "secret": "t"}}
        )["skill"]
        assert (
            "No current encryption key" in server.run("reseal", env={"SKILLYARD_ENCRYPTION_KEYS": new}).stderr
        )
        assert server.run("reseal", env={"SKILLYARD_ENCRYPTION_KEYS": f"{new},{old}"}).returncode == 0
        server.env["SKILLYARD_ENCRYPTION_KEYS"] = new
        server.restart().invoke(name)
    assert upstream.requests[0].headers["Authorization"] == f"Bearer {VALUE}"
