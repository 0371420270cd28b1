"""POST /skills/{skill}/invoke. It runs on the event loop, outside Django's request cycle."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from console import gateway
from console.api import messages
from console.wire import Scope, Send, header, send_json, trace_of
from skills.core import jsontext
from skills.core.errors import Invalid, Problem
from skills.core.reasons import unknown_name
from skills.execution import intake

_TEXTS = ("session", "query", "route_id")
_FIELDS = ("arguments", *_TEXTS, "async")


async def handle(scope: Scope, skill: str, body_bytes: bytes, send: Send) -> None:
    if scope["method"] != "POST":
        return await send_json(send, 405, messages.error(_("Use POST.")), {"allow": "POST"})
    holder = await gateway.authenticate(header(scope, b"authorization"))
    if holder is None:
        return await send_json(send, 401, messages.error(messages.no_key()), {"www-authenticate": "Bearer"})
    try:
        request, wait = parse(skill, body_bytes, header(scope, b"idempotency-key"))
    except Invalid as invalid:
        return await send_json(send, 400, messages.error(str(invalid), invalid.problems))
    request = replace(request, key=holder.key, trace=trace_of(scope))
    answer = await gateway.call(holder, request, len(body_bytes), wait=wait)
    pause = answer.body.get("retry_after") if answer.http_status >= 400 else None
    return await send_json(
        send, answer.http_status, answer.body, {"retry-after": str(pause)} if pause else None
    )


def parse(skill: str, body_bytes: bytes, idempotency_key: str) -> tuple[intake.Request, bool]:
    """The call that is asked for, and whether the caller waits for its end."""
    try:
        body = jsontext.loads(body_bytes) if body_bytes.strip() else {}
    except ValueError as error:
        raise Invalid.at("body", str(error)) from None
    if not isinstance(body, dict):
        raise messages.not_an_object()
    fields = {name: value for name, value in body.items() if value is not None}
    problems: list[Problem] = [
        {"field": name, "reason": reason} for name, reason in _faults(fields, idempotency_key)
    ]
    if problems:
        raise Invalid(problems[: messages.MAX_PROBLEMS])
    wait = not fields.pop("async", False)
    return intake.Request(skill, idempotency_key=idempotency_key, **fields), wait


def _faults(fields: dict[str, Any], idempotency_key: str) -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if name == "arguments":
            if not isinstance(value, dict | str):
                yield name, _("Must be an object, or a string that holds one.")
        elif name == "async":
            if not isinstance(value, bool):
                yield name, _("Must be true or false.")
        elif name in _TEXTS:
            if fault := intake.text_fault(name, value):
                yield name, fault
        else:
            # Ignoring a misspelt `arguments` would run the skill without them.
            yield name, unknown_name(_FIELDS)
    if fault := intake.text_fault("idempotency_key", idempotency_key):
        yield "Idempotency-Key", fault
