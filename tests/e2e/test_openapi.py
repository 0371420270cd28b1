"""Imported operations, called through the gateway."""

import base64
import json
import socket
import threading
from typing import Annotated, Literal

import pytest
import uvicorn
from fastapi import Cookie, Depends, FastAPI, Form, Header, HTTPException, Query, UploadFile
from fastapi.security import APIKeyQuery
from pydantic import BaseModel

from tests.support.processes import eventually
from tests.support.server import ok, unique

TEXT = {"type": "string"}
LIST = {"type": "array", "items": TEXT}
OBJECT = {"type": "object"}


class Imported:
    def __init__(self, server, document, base_url=""):
        self.server, self.document = server, document
        self.form = {"prefix": unique("api"), **({"base_url": base_url} if base_url else {})}
        report = self.upload()
        assert not report["failed"]
        self.versions = {version["skill"].partition(".")[2]: version for version in report["imported"]}
        server.approve(*(version["id"] for version in report["imported"]))
        for version in report["imported"]:
            server.grant(version["skill"])

    def upload(self):
        files = {"file": ("openapi.json", json.dumps(self.document).encode())}
        return ok(self.server.api("author").post("/imports", files=files, data=self.form))

    def call(self, operation, /, **arguments):
        return ok(self.server.invoke(self.versions[operation]["skill"], arguments))

    def store(self, secret, value):
        body = {"name": secret, "value": value, "hosts": ["127.0.0.1"]}
        ok(self.server.api("admin").post("/secrets", json=body))


class Folder(BaseModel):
    name: str
    colour: Literal["red", "blue"] | None = "red"
    children: list["Folder"] = []


def library():
    app = FastAPI(title=unique("library"), generate_unique_id_function=lambda route: route.name)

    @app.get("/folders/{name}")
    def find(
        name: str,
        tag: Annotated[list[int] | None, Query()] = None,
        x_trace: Annotated[str | None, Header()] = None,
        visit: Annotated[str | None, Cookie()] = None,
    ):
        return [name, tag, x_trace, visit]

    @app.patch("/folders")
    def change(folder: Folder):
        return folder.model_dump(exclude_unset=True)

    @app.put("/folders/{name}")
    def rename(name: str, folder: Folder) -> list[str]:
        return [name, folder.name]

    @app.post("/sum")
    def add(numbers: list[int]) -> int:
        return sum(numbers)

    @app.post("/notes")
    def note(text: Annotated[str, Form()], labels: Annotated[list[str], Form()]):
        return [text, labels]

    @app.post("/files")
    def upload(files: list[UploadFile], note: Annotated[str, Form()], cover: UploadFile | None = None):
        return [note, *([file.filename, file.file.read().hex()] for file in [*files, cover] if file)]

    @app.delete("/folders/{name}", status_code=204)
    def remove(name: str, key: Annotated[str, Depends(APIKeyQuery(name="key"))]) -> None:
        if key != "open sesame&":
            raise HTTPException(403)

    return app


@pytest.fixture
def service():
    app = library()
    running = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        eventually(lambda: running.started)
        yield app.openapi(), f"http://127.0.0.1:{listener.getsockname()[1]}"
        running.should_exit = True
        thread.join()


def test_a_fastapi_service_is_imported_and_called(server, service):
    api = Imported(server, *service)

    found = api.call("find", name="a b 中", tag=[1, 2], visit="v1", **{"x-trace": "t"})
    assert found["result"] == ["a b 中", [1, 2], "t", "v1"]
    tree = {"name": "a", "children": [{"name": "b", "colour": None}]}
    assert api.call("change", **tree)["result"] == tree
    assert api.call("rename", name="old", body={"name": "new"})["result"] == ["old", "new"]
    assert api.call("add", body=[1, 2])["result"] == 3
    assert api.call("note", text="x&y=中", labels=["a", "b"])["result"] == ["x&y=中", ["a", "b"]]
    sent = api.call(
        "upload", note="n", files=["hi", {"base64": "AP8=", "filename": "a.bin"}], cover={"text": "c"}
    )
    assert sent["result"] == ["n", ["files", "6869"], ["a.bin", "00ff"], ["cover", "63"]]

    secret = api.versions["remove"]["executor"]["auth"]["secret"]
    assert secret in api.versions["remove"]["warnings"][0]
    refused = api.call("remove", name="a")
    assert (refused["error_code"], secret in refused["message"]) == ("SECRET_UNAVAILABLE", True)
    api.store(secret, "open sesame&")
    assert api.call("remove", name="a")["status"] == "no_data"

    again = api.upload()
    assert (again["imported"], len(again["unchanged"])) == ([], len(api.versions))


def test_parameters_are_sent_in_their_styles(server, upstream):
    def parameter(name, place, schema, **more):
        return {"name": name, "in": place, "schema": schema, **more}

    parameters = [
        parameter("id", "path", LIST, style="matrix", explode=True),
        parameter("at", "path", OBJECT, style="label"),
        parameter("id", "query", LIST, explode=False),
        parameter("pipes", "query", LIST, style="pipeDelimited"),
        parameter("deep", "query", OBJECT, style="deepObject"),
        parameter("spread", "query", OBJECT),
        parameter("id", "header", OBJECT, explode=True),
        parameter("seen", "cookie", TEXT),
        {"name": "json", "in": "query", "content": {"application/json": {"schema": LIST}}},
    ]
    paths = {"/a{id}/b{at}": {"parameters": parameters, "post": {"operationId": "send"}}}
    Imported(server, {"openapi": "3.1.0", "paths": paths}, upstream.url).call(
        "send",
        id=["1", "2;3"],
        at={"x": 1},
        query_id=["a", "b"],
        pipes=["a", "b"],
        deep={"a": {"b": True}, "c": [1, 2]},
        spread={"page": 2, "pipes": "posing"},
        header_id={"r": 1, "g": 2},
        seen="a; b=c",
        json=["x"],
    )

    (request,) = upstream.requests
    assert (request.path, request.body) == ("/a;id=1;id=2%3B3/b.x,1", b"")
    assert (request.headers["id"], request.headers["Cookie"]) == ("r=1,g=2", "seen=a%3B%20b=c")
    assert request.query == {
        "id": ["a,b"],
        "pipes": ["a|b"],
        "page": ["2"],
        "json": ['["x"]'],
        "deep[a][b]": ["true"],
        "deep[c][]": ["1", "2"],
    }


def test_bodies_are_sent_in_their_media_types(server, upstream):
    fields = {"id": TEXT | {"xml": {"attribute": True}}, "tags": LIST | {"xml": {"wrapped": True}}}
    pet = {"properties": fields, "xml": {"name": "pet"}}
    form = {"schema": {"properties": {"meta": OBJECT}}, "encoding": {"meta": {"style": "deepObject"}}}
    cases = [
        ("application/merge-patch+json", {"schema": pet}, {"id": "1"}, b'{"id":"1"}'),
        ("application/json", {"schema": TEXT}, {"body": "hi"}, b'"hi"'),
        ("text/csv", {"schema": TEXT}, {"body": "a,b"}, b"a,b"),
        ("image/png", {}, {"body": {"base64": "AP8="}}, b"\x00\xff"),
        ("text/xml", {"schema": pet}, {"body": "<pet/>"}, b"<pet/>"),
        (
            "application/xml",
            {"schema": pet},
            {"body": {"id": "1", "tags": ["<"]}},
            b'<pet id="1"><tags><tags>&lt;</tags></tags></pet>',
        ),
        ("application/x-www-form-urlencoded", form, {"meta": {"a": 1}}, b"meta%5Ba%5D=1"),
    ]
    strict = {"200": {"content": {"application/json": {"schema": LIST}}}}
    paths = {
        f"/{n}": {"put": {"requestBody": {"content": {kind: media}}, "responses": strict}}
        for n, (kind, media, *_rest) in enumerate(cases)
    }
    api = Imported(server, {"openapi": "3.0.3", "paths": paths}, upstream.url)
    for n, (kind, _media, arguments, body) in enumerate(cases):
        upstream.route(f"/{n}", {"unlike": "its document"})
        assert api.call(f"put_{n}", **arguments)["status"] == "success"
        assert (upstream.requests[-1].headers["Content-Type"], upstream.requests[-1].body) == (kind, body)


def test_swagger_lists_forms_and_bodies(server, upstream):
    ids = {"name": "ids", **LIST}
    operations = {
        "get": [ids | {"in": "query"}, ids | {"name": "all", "in": "query", "collectionFormat": "multi"}],
        "post": [ids | {"in": "formData", "collectionFormat": "tsv"}],
        "patch": [{"name": "photo", "in": "formData", "type": "file"}],
        "put": [{"name": "rows", "in": "body", "schema": LIST}],
    }
    paths = {"/a": {method: {"parameters": given} for method, given in operations.items()}}
    host = upstream.url.removeprefix("http://")
    api = Imported(
        server, {"swagger": "2.0", "host": host, "schemes": ["http"], "basePath": "/v2", "paths": paths}
    )
    api.call("get_a", ids=["a", "b"], all=["a", "b"])
    api.call("post_a", ids=["a", "b"])
    api.call("patch_a", photo={"text": "hi", "filename": "a.txt"})
    api.call("put_a", rows=["a"])

    get, post, patch, put = upstream.requests
    assert (get.path, get.query) == ("/v2/a", {"ids": ["a,b"], "all": ["a", "b"]})
    assert (post.body, put.json) == (b"ids=a%09b", ["a"])
    assert b'filename="a.txt"\r\nContent-Type: text/plain\r\n\r\nhi\r\n' in patch.body


def test_security_schemes_take_their_secrets(server, upstream):
    schemes = {
        "basic": {"type": "http", "scheme": "Basic"},
        "app": {"type": "apiKey", "in": "header", "name": "X-App"},
        "visit": {"type": "apiKey", "in": "cookie", "name": "visit"},
        "oauth": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}},
    }
    needs = {"basic": {"basic": []}, "both": {"app": [], "visit": []}, "oauth": {"oauth": ["read"]}}
    document = {
        "openapi": "3.0.3",
        "info": {"title": (title := unique("shop"))},
        "paths": {f"/{name}": {"get": {"security": [need]}} for name, need in needs.items()},
        "components": {"securitySchemes": schemes},
    }
    api = Imported(server, document, upstream.url)
    upstream.route("/token", {"access_token": "granted"})
    upstream.route("/basic", {"open": True})
    assert api.call("get_basic")["status"] == "success"
    for name in schemes:
        api.store(f"{title}.{name}", f"mei:{name}-value")
    for name in needs:
        api.call(f"get_{name}")

    without, basic, both, token, oauth = (request.headers for request in upstream.requests)
    assert "Authorization" not in without
    assert base64.b64decode(basic["Authorization"].split()[1]) == b"mei:basic-value"
    assert (both["X-App"], both["Cookie"]) == ("mei:app-value", "visit=mei:visit-value")
    assert base64.b64decode(token["Authorization"].split()[1]) == b"mei:oauth-value"
    assert oauth["Authorization"] == "Bearer granted"


def test_a_skill_without_a_server_says_what_to_do(server):
    answer = Imported(server, {"openapi": "3.1.0", "paths": {"/a": {"get": {}}}}).call("get_a")
    assert (answer["error_code"], "base URL" in answer["message"]) == ("NO_SERVER", True)
