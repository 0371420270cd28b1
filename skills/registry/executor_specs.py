"""The settings of each kind of executor."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import httpx2
from django.utils.translation import gettext as _

from skills.core.errors import Problem
from skills.core.schemas import Schema
from skills.core.validation import Checker

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
# The client sets these, and a wrong value would let one request pose as two.
_RESERVED_HEADERS = ("host", "content-length", "transfer-encoding", "connection", "upgrade")

SPECS: dict[str, Schema] = {
    "external": {"properties": {}},
    "http": {
        "required": ["url"],
        "properties": {
            "method": {"type": "string"},
            "url": {"type": "string", "maxLength": 2000},
            "headers": {
                "type": "object",
                "propertyNames": {"pattern": r"^[A-Za-z0-9_.-]+\Z"},
                "additionalProperties": {"type": "string", "pattern": r"^([!-~]([ -~]*[!-~])?)?\Z"},
            },
        },
    },
}


@cache
def _checker(kind: str) -> Checker:
    spec = {**SPECS[kind], "properties": {"type": {}, **SPECS[kind]["properties"]}}
    return Checker({"properties": {"executor": spec}}, subject="executor")


def executor_problems(executor: dict[str, Any]) -> list[Problem]:
    kind = executor.get("type")
    if not isinstance(kind, str) or kind not in SPECS:
        return [
            {
                "field": "executor.type",
                "reason": _("Must be one of: %(values)s.") % {"values": ", ".join(SPECS)},
            }
        ]
    problems = _checker(kind).problems({"executor": executor})
    if not problems and kind == "http":
        problems = [
            {"field": f"executor.{field}", "reason": reason} for field, reason in _http_faults(executor)
        ]
    return problems


def _http_faults(executor: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if executor.get("method", "POST").upper() not in METHODS:
        yield "method", _("Must be one of: %(values)s.") % {"values": ", ".join(METHODS)}
    if fault := url_fault(executor["url"]):
        yield "url", fault
    for name in executor.get("headers", {}):
        if name.lower() in _RESERVED_HEADERS:
            yield f"headers.{name}", _("Skillyard sets this header itself.")


def url_fault(text: str) -> str:
    try:
        url = httpx2.URL(text)
        usable = (
            url.scheme in ("http", "https")
            and url.host
            and "%" not in url.host
            and (url.port is None or 0 < url.port < 65536)
        )
    except (httpx2.InvalidURL, ValueError):
        usable = False
    if not usable:
        return _("Give a full address that starts with http:// or https://.")
    if url.userinfo:
        return _("Do not put a password in the address: everyone who reads the catalogue would see it.")
    return ""
