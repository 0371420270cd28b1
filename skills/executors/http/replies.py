"""Reading what an upstream answered as a result, or as a classed failure."""

import re
import time
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx2

from skills.core import content, expressions, jsontext, outbound
from skills.executors.base import Failure, Job

_PASSING = (408, 425, 429)
_BAD_ARGUMENTS = (400, 413, 414, 422)
# The skill's own set-up is wrong: no change of arguments will help.
_BAD_SETUP = (401, 403, 405, 406, 407, 415)
_MAX_RETRY_AFTER = 24 * 3600
_BINARY = re.compile(r"image/|audio/|video/|font/|application/(?!.*(json|xml|yaml))")


def exchange(request: httpx2.Request, job: Job) -> outbound.Reply:
    try:
        return outbound.send(request, job.deadline)
    except outbound.OutboundError as error:
        is_passing = error.code in ("TIMEOUT", "UPSTREAM_ERROR")
        raise Failure(
            error.code,
            str(error),
            recoverable=is_passing,
            sent=error.sent,
            uncertain=error.sent,
            detail=repr(error.__cause__ or error),
        ) from error


def refusal(reply: outbound.Reply, job: Job) -> Failure:
    status = reply.status
    if status >= 500 or status in _PASSING:
        kind, recoverable = "environment", True
    elif status in _BAD_ARGUMENTS:
        kind, recoverable = "parameter", True
    else:
        kind, recoverable = "environment" if status < 400 or status in _BAD_SETUP else "business", False
    # Redacted as JSON first, since picking the message out of it loses the names of fields.
    body = job.redactor.value(_body(reply))
    cause = "Redirects are not followed." if status < 400 else _summary(body)
    return Failure(
        "UPSTREAM_ERROR",
        f"The upstream answered {status}. {cause}".strip(),
        kind,
        recoverable,
        uncertain=status >= 500 and status not in (501, 503),
        retry_after=_retry_after(reply.headers.get("Retry-After", "")),
        detail=body if isinstance(body, str) else jsontext.pretty(body),
    )


def result(reply: outbound.Reply, spec: dict[str, Any]) -> Any:
    body = _body(reply)
    try:
        if "error" in spec and expressions.is_true(error := expressions.evaluate(spec["error"], body)):
            code = error.get("code") if isinstance(error, dict) else None
            raise Failure(
                str(code) if isinstance(code, str | int) and code != "" else "BUSINESS_ERROR",
                _summary(body if error is True else error) or "The upstream refused the request.",
                kind="business",
                recoverable=False,
                detail=reply.text,
            )
        return expressions.evaluate(spec["result"], body) if "result" in spec else body
    except ValueError as error:
        raise Failure("INVALID_RESULT", str(error), recoverable=False, detail=reply.text) from error


def _body(reply: outbound.Reply) -> Any:
    media_type = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if reply.status < 300 and _BINARY.match(media_type) and "\ufffd" in reply.text:
        return content.of_bytes(reply.content, media_type, "skillyard://response")
    try:
        parsed = jsontext.loads(reply.text, lenient=True)
    except ValueError:
        return reply.text or None
    # Many services label JSON as text, but the text 1.10 is not the number 1.1.
    is_json = isinstance(parsed, dict | list) or "json" in reply.headers.get("Content-Type", "")
    return parsed if is_json else reply.text


def _summary(body: Any) -> str:
    """The part of an error that a model can use. Error pages and stack traces are left to the call's page."""
    if isinstance(body, dict):
        keys = ("message", "error_description", "detail", "msg", "errmsg", "error", "errors")
        if said := next((body[key] for key in keys if body.get(key) and body[key] is not True), None):
            return _summary(said)
        body = {
            key: item
            for key, item in body.items()
            if "trace" not in key.lower() and "stack" not in key.lower()
        }
    if not isinstance(body, str):
        return jsontext.dumps(body) if body else ""
    lines = body.strip().splitlines()
    if not lines or lines[0].startswith("<"):
        return ""
    return lines[-1] if lines[0].startswith("Traceback") else lines[0]


def _retry_after(text: str) -> float | None:
    try:
        seconds = mktime_tz(date) - time.time() if (date := parsedate_tz(text)) else float(text)
    except (ValueError, OverflowError):
        return None
    return min(seconds, _MAX_RETRY_AFTER) if seconds >= 0 else None
