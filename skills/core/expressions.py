"""Users' JMESPath expressions. A short one can double its input many times over, so work is bounded."""

from collections.abc import Iterator
from typing import Any

import jmespath
from django.utils.translation import gettext as _
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from jmespath.visitor import TreeInterpreter

MAX_WORK = 5_000_000


def fault(expression: str) -> str:
    """Why an expression cannot be used, or an empty string."""
    try:
        for name in _function_names(jmespath.compile(expression).parsed):
            if name not in Functions.FUNCTION_TABLE:
                return _("JMESPath has no function %(name)s.") % {"name": name}
    except (JMESPathError, RecursionError) as error:
        hint = (
            "" if expression.isascii() else " " + _('Put a key that is not ASCII in double quotes: "订单".')
        )
        place = getattr(error, "lex_position", getattr(error, "lexer_position", 0)) + 1
        return _("Not valid JMESPath at character %(place)d.") % {"place": place} + hint
    return ""


def _function_names(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if node["type"] == "function_expression":
            yield node["value"]
        for child in node["children"]:
            yield from _function_names(child)


def evaluate(expression: str, data: Any) -> Any:
    """Raises ValueError, with a message that repeats nothing of `data`."""
    try:
        return _Metered().visit(jmespath.compile(expression).parsed, data)
    except (JMESPathError, TypeError, ArithmeticError, RecursionError) as error:
        raise ValueError(
            f"The expression {expression} does not fit the data ({type(error).__name__})."
        ) from error


def is_true(value: Any) -> bool:
    """As JMESPath sees it: zero is true, and what is empty is false."""
    return value is not False and value not in (None, "", [], {})


class _Metered(TreeInterpreter):
    _work = 0

    def visit(self, node: Any, *args: Any, **kwargs: Any) -> Any:
        value = super().visit(node, *args, **kwargs)
        # Only these make more data than they were given. Each pays for all that it holds.
        grows = node["type"] in ("multi_select_list", "multi_select_dict") or (
            node["type"] == "function_expression" and node["value"] in ("join", "map", "to_string")
        )
        pending = [value] if grows or node["type"] == "literal" else [None]
        while pending:
            item = pending.pop()
            self._work += 1 + (len(item) // 16 if isinstance(item, str) else 0)
            if self._work > MAX_WORK:
                raise ValueError("The expression makes too much data.")
            if isinstance(item, dict | list):
                pending += item.values() if isinstance(item, dict) else item
        return value
