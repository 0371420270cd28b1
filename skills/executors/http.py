"""Skills that are an HTTP request."""

from typing import Any

import httpx2

from skills.core import jsontext, outbound
from skills.executors.base import Failure, Job


def run(job: Job) -> Any:
    spec = job.version.executor
    method = spec.get("method", "POST").upper()
    url = httpx2.URL(spec["url"])
    headers = httpx2.Headers({"User-Agent": "Skillyard", "Accept": "application/json, */*;q=0.5"})
    headers.update(spec.get("headers", {}))
    if method in ("GET", "HEAD"):
        request = httpx2.Request(method, url.copy_merge_params(job.arguments), headers=headers)
    else:
        request = httpx2.Request(method, url, headers=headers, json=job.arguments)
    try:
        reply = outbound.send(request, job.deadline)
    except outbound.OutboundError as error:
        raise Failure(error.code, str(error), sent=error.sent, detail=repr(error.__cause__)) from error
    text = reply.body.decode(reply.encoding, "replace")
    if reply.status >= 300:
        raise Failure("UPSTREAM_ERROR", f"The upstream answered {reply.status}: {text}", detail=text)
    try:
        return jsontext.loads(text, lenient=True)
    except ValueError:
        return text
