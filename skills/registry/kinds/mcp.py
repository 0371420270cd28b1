"""The settings of a skill that is a tool of an MCP server. The server is named here, and so is approved."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from skills.core.redaction import is_sensitive
from skills.core.schemas import Schema
from skills.registry.kinds import http

# Secrets are bound to hosts. This one stands for the commands that admins set up, and never resolves.
COMMAND_HOST = "stdio.invalid"
COMMAND_URL = f"https://{COMMAND_HOST}"
_WORD: Schema = {"type": "string", "pattern": r"^[^\x00]*\Z", "maxLength": 4000}
_NAME: Schema = {**_WORD, "minLength": 1}
_SECRET: Schema = {"type": "object", "required": ["secret"], "properties": {"secret": _NAME}}
_OF_URL, _OF_COMMAND = ("url", "headers", "auth"), ("args", "env", "cwd")

SPEC: Schema = {
    "properties": {
        **{name: http.SPEC["properties"][name] for name in _OF_URL},
        "command": _NAME,
        "args": {"type": "array", "maxItems": 200, "items": _WORD},
        "env": {
            "type": "object",
            "propertyNames": {"pattern": r"^[A-Za-z_][A-Za-z0-9_]*\Z"},
            "additionalProperties": {"anyOf": [_WORD, _SECRET]},
        },
        "cwd": _NAME,
        "tool": _NAME,
        "per_session": {"type": "boolean"},
    },
}


def faults(executor: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if ("url" in executor) == ("command" in executor):
        yield "url", _("Give either a URL or a command.")
    elif "url" in executor:
        yield from ((name, _("Only a command takes this.")) for name in _OF_COMMAND if name in executor)
        yield from _url_faults(executor)
    else:
        yield from ((name, _("Only a URL takes this.")) for name in _OF_URL if name in executor)
        yield from _command_faults(executor)


def _url_faults(executor: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if http.PLACEHOLDER.search(executor["url"]):
        yield "url", _("The address of an MCP server cannot hold a placeholder.")
        return
    yield from http.faults({name: executor[name] for name in _OF_URL if name in executor})
    for name in executor.get("headers", {}):
        # A fixed session id would put every caller into one session.
        if name.lower().startswith("mcp-"):
            yield f"headers.{name}", _("Skillyard sets this header itself.")


def _command_faults(executor: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if not executor.get("cwd", "/").startswith("/"):
        yield "cwd", _("Give an absolute path.")
    for name, value in executor.get("env", {}).items():
        if isinstance(value, str) and (is_sensitive(name) or name.upper().endswith("_TOKEN")):
            reason = _('Everyone who reads the catalogue would see it. Write {"secret": "NAME"} instead.')
            yield f"env.{name}", reason
