"""Skills that are an HTTP request."""

from typing import Any

import httpx2

from skills.core import jsontext, outbound
from skills.core.redaction import redact_text
from skills.executors.base import Failure, Job

_WORTH_REPEATING = (408, 425, 429)


def run(job: Job) -> Any:
    try:
        reply = outbound.send(_request(job), job.deadline)
    except outbound.OutboundError as error:
        raise Failure(
            error.code,
            str(error),
            recoverable=error.code in ("TIMEOUT", "UPSTREAM_ERROR"),
            sent=error.sent,
            detail=repr(error.__cause__ or error),
        ) from error
    if reply.status >= 300:
        raise _refusal(reply)
    try:
        return jsontext.loads(reply.text, lenient=True) if reply.text else None
    except ValueError:
        return reply.text


def _request(job: Job) -> httpx2.Request:
    spec = job.version.executor
    method = spec.get("method", "POST").upper()
    headers = httpx2.Headers({"User-Agent": "Skillyard", "Accept": "application/json, */*;q=0.5"})
    headers.update(spec.get("headers", {}))
    if method in ("GET", "HEAD"):
        return httpx2.Request(method, _with_query(httpx2.URL(spec["url"]), job), headers=headers)
    return httpx2.Request(method, spec["url"], headers=headers, json=job.arguments)


def _with_query(url: httpx2.URL, job: Job) -> httpx2.URL:
    """A list repeats its name, an object is sent as JSON, and null is left out."""
    # What the approved address fixes can be replaced only by a parameter that the schema declares.
    fixed = url.params.keys() - job.version.parameters.get("properties", {}).keys()
    query = [
        (name, item if isinstance(item, str) else jsontext.dumps(item))
        for name, value in job.arguments.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None and name not in fixed
    ]
    try:
        return url.copy_merge_params(tuple(query)) if query else url
    except httpx2.InvalidURL:
        message = "The arguments are too long for a query string."
        raise Failure("ARGUMENTS_TOO_LARGE", message, kind="parameter", sent=False) from None


def _refusal(reply: outbound.Reply) -> Failure:
    text = redact_text(reply.text)
    cause = "Redirects are not followed." if reply.status < 400 else text
    return Failure(
        "UPSTREAM_ERROR",
        f"The upstream answered {reply.status}. {cause}".strip(),
        recoverable=reply.status >= 500 or reply.status in _WORTH_REPEATING,
        detail=text,
    )
