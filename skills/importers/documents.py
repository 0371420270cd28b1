"""One JSON or YAML file, in whichever format its content shows."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from skills.core import jsontext
from skills.importers import functions, manifests, openapi, yamltext
from skills.importers.items import Item, Unreadable

MAX_BYTES = 32 * 1024 * 1024
_KEY_OR_VALUE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{]|[^\s"\[\]{},:]+')
_DECLARATION_KEYS = {"input_schema", "inputSchema", "parameters_json_schema", "parametersJsonSchema"}


def read(data: bytes, *, base_url: str = "") -> Iterator[Item | Unreadable]:
    if len(data) > MAX_BYTES:
        reason = _("A file may hold %(limit)d MiB at most.") % {"limit": MAX_BYTES >> 20}
        return iter([Unreadable("", reason)])
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        return iter([Unreadable("", _("The file is not UTF-8 text. Save it as UTF-8."))])
    # Broken JSON is not tried as YAML, which would only blur the message.
    is_json = bool(re.match(r"\s*([\[{`/]|\Z)", text))
    # Counted before parsing, since an empty object takes fifty times its size in memory.
    if is_json and any(islice(_KEY_OR_VALUE.finditer(text), yamltext.MAX_NODES, None)):
        reason = _("The JSON holds over %(limit)d keys and values.") % {"limit": yamltext.MAX_NODES}
        return iter([Unreadable("", reason)])
    try:
        document = jsontext.loads(text, lenient=True) if is_json else yamltext.loads(data, limit=MAX_BYTES)
    except ValueError as error:
        # It may be JSON Lines, whose first line may be the broken one.
        if is_json or re.match(r"[^\n]*\n\s*\{.*\}\s*(\n|\Z)", text):
            return functions.read(data)
        return iter([Unreadable("", str(error))])
    if openapi.is_document(document):
        return openapi.read(document, base_url)
    if isinstance(document, dict) and "paths" in document and "name" not in document:
        return iter([Unreadable("", _("An OpenAPI document must give its version, such as openapi: 3.1.0."))])
    if not is_json and _is_manifest(document):
        return iter([manifests.read("", {"skill.yaml": data})])
    if not is_json and not isinstance(document, dict | list):
        return iter([Unreadable("", _("The file is not an OpenAPI document, a skill.yaml or declarations."))])
    return functions.read_document(document)


def _is_manifest(document: Any) -> bool:
    """A single YAML entry, unless it is in a provider's shape."""
    return (
        isinstance(document, dict)
        and not functions.holds_entries(document)
        and not document.keys() & _DECLARATION_KEYS
        and document.get("type") != "function"
    )
