"""Putting a call's arguments into the path, query, headers, cookies and body of a request."""

import re
from collections import defaultdict
from typing import Any
from urllib.parse import quote, unquote

import httpx2

from skills.core.shapes import Shape
from skills.executors.base import Failure, Job
from skills.executors.http import bodies, styles
from skills.registry.kinds.http import NO_SERVER, PLACEHOLDER, places

# By place, then by the name that is sent.
_ByPlace = dict[str, dict[str, Any]]


def build(job: Job) -> httpx2.Request:
    spec = job.version.executor
    method, mapped = spec.get("method", "POST").upper(), places(spec)
    elsewhere = "query" if method in ("GET", "HEAD") else "body"
    rules: _ByPlace = defaultdict(dict)
    for name, (place, sent_as) in mapped.items():
        rule = spec.get("mapping", {}).get(name)
        rules[place][sent_as] = rule if isinstance(rule, dict) else {}
    parts: _ByPlace = defaultdict(dict)
    for name, value in job.arguments.items():
        place, sent_as = mapped.get(name, (elsewhere, name))
        # An extra argument must not pose as a mapped one, and so get around its validation.
        if name in mapped or sent_as not in rules[place]:
            parts[place][sent_as] = value

    headers = _headers(job, parts, rules)
    # A request whose every argument has another place has no body, unless its method calls for one.
    wants_body = elsewhere == "body" and (method in ("POST", "PUT", "PATCH") or not mapped or rules["body"])
    may_omit = spec.get("body") == "none" or spec.get("omit_empty_body") or rules["whole_body"]
    content = None
    if parts["whole_body"] or parts["body"] or (wants_body and not may_omit):
        shape = Shape(job.version.parameters)
        if whole := next((name for name in mapped if mapped[name][0] == "whole_body"), None):
            shape = shape.member(whole) or shape.extras
        content, media_type = bodies.encode(
            next(iter(parts["whole_body"].values()), parts["body"]), spec, shape
        )
        if "Content-Type" not in headers or spec.get("body") == "multipart":
            headers["Content-Type"] = media_type
    return httpx2.Request(method, _url(job, parts, rules), headers=headers, content=content)


def _headers(job: Job, parts: _ByPlace, rules: _ByPlace) -> httpx2.Headers:
    headers = httpx2.Headers({"User-Agent": "Skillyard", "Accept": "application/json, */*;q=0.5"})
    if job.version.rules.idempotent:
        headers["Idempotency-Key"] = job.call_id
    headers.update(job.trace | job.version.executor.get("headers", {}))
    for name, value in parts["header"].items():
        if value is not None:
            text = styles.single(name, value, rules["header"][name]).strip()
            if not (text.isascii() and text.isprintable()):
                raise styles.unsendable(f"The value for the header {name} can hold only printable ASCII.")
            headers[name] = text
    if cookies := styles.fields(parts["cookie"], rules["cookie"], set(rules["cookie"]), _cookie_text):
        if any("=" in name for name, _value in cookies):
            raise styles.unsendable("A cookie's name cannot hold =.")
        headers["Cookie"] = "; ".join(map("=".join, cookies))
    return headers


def _cookie_text(text: str) -> str:
    # Many servers do not decode cookies, so only what a cookie cannot hold is escaped.
    return quote(text, safe="!#$%&'()*+/:<=>?@[]^`{|}")


def _url(job: Job, parts: _ByPlace, rules: _ByPlace) -> httpx2.URL:
    try:
        url = httpx2.URL(
            PLACEHOLDER.sub(lambda at: _segment(at[1], parts, rules), job.version.executor["url"])
        )
    except httpx2.InvalidURL:
        raise styles.too_long() from None
    if url.host == NO_SERVER:
        message = "This skill has no server address. Import its OpenAPI document again with a base URL."
        raise Failure("NO_SERVER", message, recoverable=False, sent=False)
    # What the approved address fixes can be replaced only by a parameter that the version declares.
    declared = {*job.version.parameters.get("properties", {}), *rules["query"]}
    query = {
        name: value for name, value in parts["query"].items() if name in declared or name not in url.params
    }
    taken = {*rules["query"], *url.params}
    return styles.with_query(url, styles.fields(query, rules["query"], taken, styles.escape))


def _segment(name: str, parts: _ByPlace, rules: _ByPlace) -> str:
    value, rule = parts["path"].get(name), rules["path"][name]
    escape = styles.escape if rule.get("style") else lambda text: quote(text, safe=",")
    text = "" if value is None else styles.single(name, value, rule, escape)
    # Any of these would reach another resource. Some servers decode %2F before they resolve dots.
    if not text or {".", ".."} & set(re.split(r"[/\\]", unquote(text))):
        raise styles.unsendable(
            f"{name} is part of the address, so it cannot be empty or hold . or .. as a folder."
        )
    return text
