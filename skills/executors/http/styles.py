"""Writing a value as text, in the styles that OpenAPI names."""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, unquote_plus

import httpx2

from skills.core import jsontext
from skills.executors.base import Failure

Rule = dict[str, Any]
Pairs = list[tuple[str, str]]
# Applied to names and values but not to delimiters, so that a comma inside a value stays apart from them.
Escape = Callable[[str], str]

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


def escape(text: str) -> str:
    return quote(text, safe="")


def text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return value if isinstance(value, str) else jsontext.dumps(value)


def pairs(name: str, value: Any, rule: Rule, escape: Escape = str) -> Pairs:
    """For a query, a form or cookies. With no style, a list repeats its name and an object is JSON."""
    style = rule.get("style")
    if value is None:
        return []
    if style == "json":
        found = [(name, jsontext.dumps(value))]
    elif style == "deepObject":
        found = list(_bracketed(name, value))
    elif isinstance(value, list | dict) and not rule.get("explode", style in (None, "form")):
        return [(escape(name), _joined(value, rule, escape))] if value else []
    elif isinstance(value, dict) and style:
        found = [pair for key, item in value.items() for pair in pairs(key, item, {})]
    else:
        found = [(name, text(item)) for item in _items(value)]
    return [(escape(key), escape(item)) for key, item in found]


def single(name: str, value: Any, rule: Rule, escape: Escape = str) -> str:
    """For a path or a header."""
    style, explode = rule.get("style"), rule.get("explode", False)
    if style == "json" or (isinstance(value, dict) and not style):
        return escape(jsontext.dumps(value))
    if style == "matrix":
        found = pairs(name, value, {"style": "form", "explode": explode}, escape)
        return "".join(f";{key}={item}" if item else f";{key}" for key, item in found)
    start, delimiter = (".", ".") if style == "label" else ("", ",")
    if not explode:
        return start + _joined(value, rule, escape)
    if isinstance(value, dict):
        return start + delimiter.join(
            f"{key}={item}" for key, item in pairs(name, value, {"style": "form"}, escape)
        )
    return start + delimiter.join(escape(text(item)) for item in _items(value))


def fields(values: dict[str, Any], rules: dict[str, Rule], taken: set[str], escape: Escape = str) -> Pairs:
    """An object's keys must not pose as another field, and so get around its validation."""
    taken = set(map(escape, taken))
    return [
        (key, item)
        for name, value in values.items()
        for key, item in pairs(name, value, rules.get(name, {}), escape)
        if key == escape(name) or key not in taken
    ]


def with_query(url: httpx2.URL, added: Pairs) -> httpx2.URL:
    """`added` is escaped already, and replaces its namesakes."""
    names = {unquote_plus(name) for name, _value in added}
    kept = [p for p in url.query.decode().split("&") if p and unquote_plus(p.partition("=")[0]) not in names]
    try:
        return url.copy_with(query="&".join([*kept, *map("=".join, added)]).encode()) if added else url
    except httpx2.InvalidURL:
        raise too_long() from None


def too_long() -> Failure:
    message = "The arguments are too long for an address."
    return Failure("ARGUMENTS_TOO_LARGE", message, kind="parameter", sent=False)


def unsendable(message: str) -> Failure:
    return Failure("UNSENDABLE_ARGUMENT", message, kind="parameter", sent=False)


def _items(value: Any) -> list[Any]:
    if not isinstance(value, list):
        value = [value]
    return [item for item in value if item is not None]


def _joined(value: Any, rule: Rule, escape: Escape) -> str:
    if isinstance(value, dict):
        value = [part for pair in value.items() if pair[1] is not None for part in pair]
    delimiter = escape(_DELIMITERS[rule["style"]]) if rule.get("style") in _DELIMITERS else ","
    return delimiter.join(escape(text(item)) for item in _items(value))


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """OpenAPI defines one level. Deeper ones follow Rails, PHP and Stripe."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _bracketed(f"{name}[{key}]", item)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _bracketed(f"{name}[{index if isinstance(item, dict | list) else ''}]", item)
    elif value is not None:
        yield name, text(value)
