"""The settings of a skill that is an HTTP request."""

import re
from collections.abc import Iterator
from typing import Any

import httpx2
from django.utils.translation import gettext as _

from skills.core import expressions
from skills.core.redaction import is_sensitive
from skills.core.schemas import Schema

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE", "QUERY")
PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")
# Stands in the URL of an imported skill whose document names no server. The domain is reserved.
NO_SERVER = "base-url.invalid"
STYLES = (
    *("form", "simple", "label", "matrix", "deepObject", "json"),
    *("spaceDelimited", "pipeDelimited", "tabDelimited"),
)
DEFAULT_MEDIA = {
    "json": "application/json",
    "form": "application/x-www-form-urlencoded",
    "multipart": "multipart/form-data",
    "xml": "application/xml",
    "raw": "application/octet-stream",
}
_HEADER_NAME = r"^[A-Za-z0-9_.!#$%&'*+^`|~-]+\Z"
_COOKIE_NAME = r"^(?!.*[;=,])[!-~]+\Z"
# The client sets these, and a wrong value would let one request pose as two.
_RESERVED_HEADERS = ("host", "content-length", "transfer-encoding", "connection", "upgrade")
# What each kind of auth needs besides its secret.
_AUTH = {
    "bearer": (),
    "header": ("header",),
    "query": ("query",),
    "cookie": ("cookie",),
    "basic": ("username",),
    "oauth_client_credentials": ("token_url", "client_id"),
}
_PLACE: Schema = {"enum": ["path", "query", "header", "cookie", "body", "whole_body"]}
_TEXT: Schema = {"type": "string", "minLength": 1, "maxLength": 2000}
_FLAG: Schema = {"type": "boolean"}
_MEDIA_TYPE: Schema = {"type": "string", "pattern": r"^[!-~]([ -~]{0,200}[!-~])?\Z"}
_LAYOUT: Schema = {"style": {"enum": list(STYLES)}, "explode": _FLAG}
_CREDENTIAL: Schema = {
    "type": "object",
    "required": ["type", "secret"],
    "properties": {
        "type": {"enum": list(_AUTH)},
        "header": {"type": "string", "pattern": _HEADER_NAME},
        "cookie": {"type": "string", "pattern": _COOKIE_NAME},
        "send_in": {"enum": ["header", "body"]},
        **dict.fromkeys(("optional", "pair"), _FLAG),
        **dict.fromkeys(
            ("secret", "query", "username", "token_url", "client_id", "scope", "audience"), _TEXT
        ),
    },
}

SPEC: Schema = {
    "required": ["url"],
    "properties": {
        "method": {"type": "string"},
        "url": _TEXT,
        "headers": {
            "type": "object",
            "propertyNames": {"pattern": _HEADER_NAME},
            "additionalProperties": {"type": "string", "pattern": r"^([!-~]([ -~]*[!-~])?)?\Z"},
        },
        "mapping": {
            "type": "object",
            "additionalProperties": {
                "anyOf": [
                    {"type": "string", **_PLACE},
                    {
                        "type": "object",
                        "required": ["in"],
                        "properties": {"in": _PLACE, "name": _TEXT, **_LAYOUT},
                    },
                ]
            },
        },
        "body": {"enum": [*DEFAULT_MEDIA, "none"]},
        "content_type": _MEDIA_TYPE,
        "omit_empty_body": _FLAG,
        "encoding": {
            "type": "object",
            "additionalProperties": {
                "type": "object",
                "properties": {**_LAYOUT, "file": _FLAG, "content_type": _MEDIA_TYPE},
            },
        },
        "auth": _CREDENTIAL,
        "more_auth": {"type": "array", "maxItems": 10, "items": _CREDENTIAL},
        "result": _TEXT,
        "error": _TEXT,
    },
}


def credentials(executor: dict[str, Any]) -> list[dict[str, Any]]:
    return [*filter(None, [executor.get("auth")]), *executor.get("more_auth", [])]


def can_send(place: str, name: str) -> bool:
    if place == "header":
        return bool(re.match(_HEADER_NAME, name)) and name.lower() not in _RESERVED_HEADERS
    return place != "cookie" or bool(re.match(_COOKIE_NAME, name))


def places(executor: dict[str, Any]) -> dict[str, tuple[str, str]]:
    """Where each mapped argument goes, and under what name. A placeholder in the URL maps its namesake."""
    mapped = {
        name: (rule, name) if isinstance(rule, str) else (rule["in"], rule.get("name", name))
        for name, rule in executor.get("mapping", {}).items()
    }
    unfilled = (
        name for name in PLACEHOLDER.findall(executor["url"]) if ("path", name) not in mapped.values()
    )
    return {name: ("path", name) for name in unfilled} | mapped


def faults(executor: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if executor.get("method", "POST").upper() not in METHODS:
        yield "method", _("Must be one of: %(values)s.") % {"values": ", ".join(METHODS)}
    if fault := url_fault(executor["url"]):
        yield "url", fault
    for name in executor.get("headers", {}):
        if name.lower() in _RESERVED_HEADERS:
            yield f"headers.{name}", _("Skillyard sets this header itself.")
        elif is_sensitive(name):
            yield (
                f"headers.{name}",
                _("Everyone who reads the catalogue would see it. Use auth with a secret."),
            )
    yield from _mapping_faults(executor)
    if auth := executor.get("auth"):
        yield from _auth_faults(auth, "auth")
    for index, auth in enumerate(executor.get("more_auth", [])):
        yield from _auth_faults(auth, f"more_auth[{index}]")
    for name in ("result", "error"):
        if name in executor and (fault := expressions.fault(executor[name])):
            yield name, fault


def _auth_faults(auth: dict[str, Any], field: str) -> Iterator[tuple[str, str]]:
    given = {*auth, *(("username", "client_id") if auth.get("pair") else ())}
    yield from ((f"{field}.{name}", _("Required.")) for name in _AUTH[auth["type"]] if name not in given)
    if "token_url" in auth and (fault := url_fault(auth["token_url"])):
        yield f"{field}.token_url", fault
    if auth.get("header", "").lower() in _RESERVED_HEADERS:
        yield f"{field}.header", _("Skillyard sets this header itself.")


def _mapping_faults(executor: dict[str, Any]) -> Iterator[tuple[str, str]]:
    mapped = places(executor)
    in_body = [place for place, _name in mapped.values() if place in ("body", "whole_body")]
    for name, (place, sent_as) in mapped.items():
        field = f"mapping.{name}"
        if place == "path" and f"{{{sent_as}}}" not in executor["url"]:
            yield field, _("The URL has no {%(name)s}.") % {"name": sent_as}
        elif place == "cookie" and not can_send(place, sent_as):
            yield field, _("An argument cannot be sent as the cookie %(name)s.") % {"name": sent_as}
        elif not can_send(place, sent_as):
            yield field, _("An argument cannot be sent as the header %(name)s.") % {"name": sent_as}
        elif place == "whole_body" and len(in_body) > 1:
            yield field, _("No other argument can go in the body beside this one.")
    for name in PLACEHOLDER.findall(executor["url"]):
        if ("path", name) not in mapped.values():
            yield "url", _("No argument is mapped to {%(name)s}.") % {"name": name}


def url_fault(text: str) -> str:
    # The host is what a reviewer approved and a secret is bound to, so no argument may choose it.
    if re.match(r"[^/]*//[^/?#]*[{}]", text):
        return _("A placeholder can stand in the path or the query, but not in the host.")
    try:
        url = httpx2.URL(text)
        has_port = url.port is None or 0 < url.port < 65536
        usable = url.scheme in ("http", "https") and url.host and "%" not in url.host and has_port
    except (httpx2.InvalidURL, ValueError):
        usable = False
    if not usable:
        return _("Give a full address that starts with http:// or https://.")
    if url.userinfo:
        return _("Do not put a password in the address: everyone who reads the catalogue would see it.")
    return ""
