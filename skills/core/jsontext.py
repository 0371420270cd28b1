"""JSON that every later step can store and send: finite numbers, whole characters, bounded depth."""

import hashlib
import json
import math
import re
from typing import Any

from django.utils.translation import gettext as _

MAX_DEPTH = 64
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def loads(text: str | bytes, *, lenient: bool = False, first_line: int = 1) -> Any:
    """Parse, or raise ValueError with a message for the sender. `lenient` mends what `tidy` would refuse."""
    try:
        return tidy(json.loads(text), lenient=lenient)
    except RecursionError:
        raise ValueError(_too_deep()) from None
    except json.JSONDecodeError as error:
        raise ValueError(
            _("Not valid JSON at line %(line)d, column %(column)d: %(cause)s.")
            % {"line": error.lineno + first_line - 1, "column": error.colno, "cause": _cause(error)}
        ) from None
    except UnicodeDecodeError:
        raise ValueError(_("The text is not UTF-8.")) from None


def _cause(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 1]
    if found in ("/", "#", "`"):
        return _("Remove the comment or code fence")
    if found in ("]", "}") and error.doc[: error.pos].rstrip().endswith(","):
        return _("Remove the comma before the closing bracket")
    return error.msg.removesuffix(" at").removesuffix(" starting")


def tidy(value: Any, *, lenient: bool = False, depth: int = 0) -> Any:
    if isinstance(value, str):
        if value.isascii() or not _SURROGATE.search(value):
            return value
        if lenient:
            return _SURROGATE.sub("\ufffd", value)
        raise ValueError(_("A string holds half of a surrogate pair."))
    if isinstance(value, float) and not math.isfinite(value):
        if lenient:
            return None
        raise ValueError(_("NaN and Infinity are not JSON numbers."))
    if isinstance(value, dict | list):
        if depth >= MAX_DEPTH:
            raise ValueError(_too_deep())
        if isinstance(value, list):
            return [tidy(item, lenient=lenient, depth=depth + 1) for item in value]
        return {
            tidy(key, lenient=lenient): tidy(item, lenient=lenient, depth=depth + 1)
            for key, item in value.items()
        }
    return value


def _too_deep() -> str:
    return _("The JSON is nested more than %(limit)d levels deep.") % {"limit": MAX_DEPTH}


def dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def pretty(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def storable(text: str, limit: int) -> str:
    """Text for a database column, which cannot hold NUL."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    return _UNSTORABLE.sub("\ufffd", text)
