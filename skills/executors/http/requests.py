"""Putting a call's arguments into the path, query, headers and body of a request."""

import re
from typing import Any
from urllib.parse import quote, urlencode

import httpx2

from skills.core import jsontext
from skills.executors.base import Failure, Job
from skills.registry.kinds.http import PLACEHOLDER, places


def build(job: Job) -> httpx2.Request:
    spec = job.version.executor
    method, mapped = spec.get("method", "POST").upper(), places(spec)
    elsewhere = "query" if method in ("GET", "HEAD") else "body"
    parts: dict[str, dict[str, Any]] = {
        place: {} for place in ("path", "query", "header", "body", "whole_body")
    }
    taken = set(mapped.values())
    for name, value in job.arguments.items():
        place, sent_as = mapped.get(name, (elsewhere, name))
        # An extra argument must not pose as a mapped one, and so get around its validation.
        if name in mapped or (place, sent_as) not in taken:
            parts[place][sent_as] = value

    headers = httpx2.Headers({"User-Agent": "Skillyard", "Accept": "application/json, */*;q=0.5"})
    if job.version.rules.idempotent:
        headers["Idempotency-Key"] = job.call_id
    headers.update(spec.get("headers", {}))
    headers.update(
        {name: _header(name, value) for name, value in parts["header"].items() if value is not None}
    )

    # A request whose every argument has another place has no body, unless its method calls for one.
    wants_body = elsewhere == "body" and (method in ("POST", "PUT", "PATCH") or not mapped)
    content = None
    if parts["whole_body"] or parts["body"] or wants_body:
        body = next(iter(parts["whole_body"].values()), parts["body"])
        is_form = spec.get("body") == "form" and isinstance(body, dict)
        content = (urlencode(_pairs(body)) if is_form else jsontext.dumps(body)).encode()
        headers.setdefault(
            "Content-Type", "application/x-www-form-urlencoded" if is_form else "application/json"
        )
    return httpx2.Request(method, _url(job, parts), headers=headers, content=content)


def _url(job: Job, parts: dict[str, dict[str, Any]]) -> httpx2.URL:
    spec = job.version.executor
    try:
        url = httpx2.URL(PLACEHOLDER.sub(lambda found: _segment(found[1], parts["path"]), spec["url"]))
        # What the approved address fixes can be replaced only by a parameter that the version declares.
        declared = {
            *job.version.parameters.get("properties", {}),
            *(name for _, name in places(spec).values()),
        }
        query = _pairs({k: v for k, v in parts["query"].items() if k in declared or k not in url.params})
        return url.copy_merge_params(tuple(query)) if query else url
    except httpx2.InvalidURL:
        message = "The arguments are too long for an address."
        raise Failure("ARGUMENTS_TOO_LARGE", message, kind="parameter", sent=False) from None


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return value if isinstance(value, str) else jsontext.dumps(value)


def _joined(value: Any) -> str:
    return ",".join(map(_text, value)) if isinstance(value, list) else _text(value)


def _pairs(values: dict[str, Any]) -> list[tuple[str, str]]:
    """A list repeats its name, an object is sent as JSON, and null is left out."""
    return [
        (name, _text(item))
        for name, value in values.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]


def _segment(name: str, values: dict[str, Any]) -> str:
    text = "" if values.get(name) is None else _joined(values[name])
    # Any of these would reach another resource. Some servers decode %2F before they resolve dots.
    if not text or {".", ".."} & set(re.split(r"[/\\]", text)):
        raise _unsendable(
            f"{name} is part of the address, so it cannot be empty or hold . or .. as a folder."
        )
    return quote(text, safe=",")


def _header(name: str, value: Any) -> str:
    text = _joined(value).strip()
    if not (text.isascii() and text.isprintable()):
        raise _unsendable(f"The value for the header {name} can hold only printable ASCII.")
    return text


def _unsendable(message: str) -> Failure:
    return Failure("UNSENDABLE_ARGUMENT", message, kind="parameter", sent=False)
