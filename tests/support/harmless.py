"""Hooks for schemathesis. What it makes up must not be reached or run, and must not lock it out."""

import json
import os

import schemathesis

# The addresses of the test's mocks, and for each kind of row the one that may be changed.
OWN = json.loads(os.environ["HARMLESS"])


def tamed(value, url):
    if isinstance(value, list):
        return [tamed(item, url) for item in value]
    if isinstance(value, dict):
        kept = {key: item for key, item in value.items() if key != "command"}
        return {key: url if str(key).endswith("url") else tamed(item, url) for key, item in kept.items()}
    return value


@schemathesis.hook
def before_call(context, case, kwargs):
    kind = case.operation.path.removeprefix("/api/v1").split("/")[1]
    url = OWN["mcp"] if kind == "servers" else OWN["webhook"]
    if isinstance(case.body, dict | list):
        case.body = tamed(case.body, url)
    if kind == "servers" and isinstance(case.body, dict):
        case.body["url"] = url
    if kind in OWN["rows"] and case.method.upper() != "GET" and case.path_parameters:
        case.path_parameters = dict.fromkeys(case.path_parameters, OWN["rows"][kind])
