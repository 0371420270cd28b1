"""Reading nearly-JSON. Each token is rewritten by a fixed rule, and a strict parser has the last word.

A general repair library would guess at missing commas and quotes, and drop what it cannot place.
"""

import json
import re
from typing import Any

from django.utils.translation import gettext as _

from skills.core import jsontext

MAX_MENDED_LENGTH = 256 * 1024
MAX_ENCODINGS = 3
_FENCE = re.compile(r"```(?:json5?|python|javascript|js)?(.*?)(?:```)?", re.DOTALL | re.IGNORECASE)
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|["'].*|[\w.+$-]+|\S""", re.DOTALL)
_WHOLE_STRING = re.compile(r"""(["'])((?:(?!\1)[^\\]|\\.)*+)\1""", re.DOTALL)
_PYTHON = {"True": "true", "False": "false", "None": "null"}
_CLOSERS = {"{": "}", "[": "]"}


def read(text: str, *, may_complete: bool, depth: int = 0) -> tuple[Any, list[str]]:
    """The value and the kinds of repair that it took. Raises ValueError with a message for the sender."""
    value, slips = _read_once(text, may_complete)
    for _level in range(MAX_ENCODINGS - 1):
        if isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
            value, more = _read_once(value, may_complete)
            slips += ["syntax", *more]
    if depth:
        jsontext.tidy(value, depth=depth)
    return value, list(dict.fromkeys(slips))


def _read_once(text: str, may_complete: bool) -> tuple[Any, list[str]]:
    try:
        return jsontext.loads(text), []
    except ValueError as error:
        refusal = error
    if len(text) > MAX_MENDED_LENGTH:
        raise refusal
    fenced = _FENCE.fullmatch(text.strip())
    tokens = _TOKEN.findall(fenced[1] if fenced else text)
    closers = _unclosed(tokens)
    for attempt in _endings(tokens) if closers else [tokens]:
        try:
            whole = " ".join(_rewritten([*attempt, *closers]))
            value = jsontext.tidy(json.loads(whole, strict=False, object_pairs_hook=_without_repeats))
        except (ValueError, RecursionError):
            continue
        if closers and not may_complete:
            raise ValueError(f"{refusal} " + _("It seems to be cut off. Send the whole of it again."))
        return value, ["truncated" if closers else "syntax"]
    raise refusal


def _unclosed(tokens: list[str]) -> list[str]:
    closers = []
    for token in tokens:
        if token in _CLOSERS:
            closers.append(_CLOSERS[token])
        elif closers and token == closers[-1]:
            closers.pop()
    return closers[::-1]


def _endings(tokens: list[str]) -> list[list[str]]:
    """Ways to end cut-off text: after its last value, or before a last member that has none."""
    last = tokens[-1]
    if last[0] in "\"'" and not _WHOLE_STRING.fullmatch(last):
        # A bracket in there is more likely the end of the JSON, after a quote that was forgotten.
        if last.rstrip().endswith(("}", "]")):
            return []
        tokens = [*tokens[:-1], last + last[0]]
    if last == ":":
        return [tokens[:-2]]
    return [tokens, tokens[:-1]] if last[0] in "\"'" and tokens[-2] in (",", "{") else [tokens]


def _rewritten(tokens: list[str]) -> list[str]:
    written = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token == "," and after in ("}", "]") and before not in ("{", "[", ","):
            continue
        if token[0] == "'" and (string := _WHOLE_STRING.fullmatch(token)):
            token = (
                '"' + re.sub(r'\\.|"', lambda m: {"\\'": "'", '"': '\\"'}.get(m[0], m[0]), string[2]) + '"'
            )
        elif after == ":" and token.isidentifier():
            token = f'"{token}"'
        written.append(_PYTHON.get(token, token))
    return written


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(value := dict(pairs)) < len(pairs):
        raise ValueError("A name is given twice.")
    return value
