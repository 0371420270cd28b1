"""Requests to the gateway. Only those are repeated that it can tell from new ones, or that change nothing."""

import json
import time
from typing import Any
from urllib.parse import quote

import httpx2

from skillyard_client.dialects import Answer
from skillyard_client.loop import failure

_UNSENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)
_FIRST_PAUSE_SECONDS = 0.25
_UNKNOWN = "No answer came back, and the call may have run. Do not repeat it: tell the user."
_STILL_RUNNING = "The call is still running. Do not repeat it: tell the user."


class GatewayError(Exception):
    """`status` is the HTTP status, or None if no answer came."""

    def __init__(self, message: str, status: int | None = None, *, in_doubt: bool = False) -> None:
        super().__init__(message)
        self.status = status
        # Whether the gateway may have acted on the request all the same.
        self.in_doubt = in_doubt


class Gateway:
    def __init__(self, url: str, key: str, http: httpx2.Client, retries: int, patience: float) -> None:
        self._base = url.rstrip("/").removesuffix("/api/v1") + "/api/v1"
        self._headers = {"Authorization": f"Bearer {key.strip()}", "Content-Type": "application/json"}
        self._http, self._retries, self._patience = http, retries, patience

    def get(self, path: str, /, **query: str) -> Any:
        return self._send("GET", path, params=query)[0]

    def post(self, path: str, body: Any) -> Any:
        return self._send("POST", path, content=json.dumps(body))[0]

    def invoke(self, skill: str, body: dict[str, Any], key: str) -> Answer:
        """Never raises. Each attempt carries the same idempotency key, so the skill runs once at most."""
        deadline, in_doubt = time.monotonic() + self._patience, False
        try:
            while True:
                answer, repeated = self._send("POST", path_of(skill, "invoke"), key, content=json.dumps(body))
                in_doubt |= repeated
                # Access is checked before the key is, so this says nothing about an earlier attempt.
                if in_doubt and answer.get("error_code") == "NOT_AVAILABLE":
                    return failure(skill, "OUTCOME_UNKNOWN", _UNKNOWN)
                if answer["status"] != "pending":
                    return answer
                if time.monotonic() > deadline:
                    return answer | {"hint": _STILL_RUNNING}
                # Sent again, the request waits for the same call.
                in_doubt = True
                time.sleep(_FIRST_PAUSE_SECONDS)
        except GatewayError as error:
            if in_doubt or error.in_doubt:
                return failure(skill, "OUTCOME_UNKNOWN", _UNKNOWN)
            return not_run(skill, error)

    def _send(self, method: str, path: str, key: str = "", **request: Any) -> tuple[Any, bool]:
        """The answer, and whether an attempt before it may have got through."""
        headers = self._headers | ({"Idempotency-Key": key} if key else {})
        timeout = httpx2.Timeout(self._patience, connect=5)
        in_doubt, status, message = False, None, ""
        for attempt in range(self._retries + 1):
            if attempt:
                time.sleep(_FIRST_PAUSE_SECONDS * 2 ** (attempt - 1))
            try:
                got = self._http.request(
                    method, self._base + path, headers=headers, timeout=timeout, **request
                )
            except httpx2.RequestError as error:
                in_doubt |= not isinstance(error, _UNSENT)
                status, message = None, f"No answer from {self._base}: {type(error).__name__}."
                continue
            body, status = _json(got), got.status_code
            # An invocation's envelope is an answer under any HTTP status.
            if "call_id" in body if key else got.is_success and body:
                return body, in_doubt
            message = f"The gateway answered {status}: {body.get('message') or got.text[:100]}"
            if 300 <= status < 500:
                break
            in_doubt = True
        raise GatewayError(message, status, in_doubt=in_doubt)


def path_of(skill: str, action: str) -> str:
    # The name comes from a model, and must not lead to another route.
    if not skill.strip(".") or "/" in skill or not skill.isprintable() or len(skill) > 256:
        raise GatewayError("No skill has such a name.", 404)
    return f"/skills/{quote(skill, safe='')}/{action}"


def not_run(skill: str, error: GatewayError) -> Answer:
    code = "NOT_AVAILABLE" if error.status == 404 else "GATEWAY_ERROR"
    is_passing = error.status is None or error.status >= 500
    return failure(skill, code, f"This call was not run. {error}", recoverable=is_passing)


def _json(response: httpx2.Response) -> dict[str, Any]:
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}
