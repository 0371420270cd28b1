"""Where a call's arguments end up in the request."""

from urllib.parse import parse_qs

import pytest

from tests.support.server import ok, unique

OPEN = {"type": "object", "additionalProperties": True}


@pytest.fixture
def skill(server, upstream):
    def make(path, **settings):
        executor = {"type": "http", "url": upstream.url + path, **settings}
        return server.live_skill(executor=executor, parameters=OPEN)["skill"]

    return make


def test_each_argument_goes_to_its_place(server, upstream, skill):
    mapping = {
        "page": "query",
        "trace": {"in": "header", "name": "X-Trace"},
        "n": {"in": "body", "name": "count"},
    }
    name = skill("/orders/{订单}/lines?v=2", method="put", mapping=mapping)
    server.invoke(
        name, {"订单": "a/b?c#d 中", "page": [1, 2], "trace": "t-1", "n": 3, "count": 9, "note": "x"}
    )

    (request,) = upstream.requests
    assert (request.method, request.path) == ("PUT", "/orders/a%2Fb%3Fc%23d%20%E4%B8%AD/lines")
    assert (request.query, request.headers["X-Trace"]) == ({"v": ["2"], "page": ["1", "2"]}, "t-1")
    assert request.json == {"count": 3, "note": "x"}


def test_a_body_can_be_a_form_one_argument_or_absent(server, upstream, skill):
    server.invoke(skill("/", body="form"), {"a": "x&y=中", "b": [True, 2.0], "c": None})
    server.invoke(skill("/", mapping={"rows": "whole_body"}), {"rows": [1, 2]})
    server.invoke(skill("/{id}", method="DELETE"), {"id": 7})

    form, whole, absent = upstream.requests
    assert form.headers["Content-Type"] == "application/x-www-form-urlencoded"
    assert parse_qs(form.body.decode()) == {"a": ["x&y=中"], "b": ["true", "2"]}
    assert (whole.json, absent.path, absent.body) == ([1, 2], "/7", b"")


def test_an_argument_cannot_leave_its_place(server, upstream, skill):
    name = skill("/files/{id}", mapping={"tag": "header"})
    for arguments in ({"id": ".."}, {"id": "a/../b"}, {"id": ""}, {}, {"id": "a", "tag": "x\r\nHost: y"}):
        answer = ok(server.invoke(name, arguments))
        assert (answer["error_code"], answer["error_class"]) == ("UNSENDABLE_ARGUMENT", "parameter")
    assert not upstream.requests


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"url": "https://{tenant}.example.com/"}, "url"),
        ({"headers": {"Authorization": "Bearer abc"}}, "headers.Authorization"),
        ({"mapping": {"id": "path"}}, "mapping.id"),
        ({"mapping": {"a": {"in": "header", "name": "Host"}}}, "mapping.a"),
        ({"mapping": {"a": "whole_body", "b": "body"}}, "mapping.a"),
        ({"auth": {"type": "basic", "secret": "s"}}, "auth.username"),
        ({"result": "data.订单"}, "result"),
        ({"error": "nothing(@)"}, "error"),
    ],
)
def test_bad_settings_are_refused_at_registration(server, settings, field):
    executor = {"type": "http", "url": "https://example.com/", **settings}
    response = server.api("author").post(
        "/skills", json={"name": unique(), "description": "d", "executor": executor}
    )
    assert [error["field"] for error in response.json()["errors"]] == [f"executor.{field}"]
