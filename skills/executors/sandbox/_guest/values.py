"""Turning whatever a skill returns into JSON, so that no value can lose the call."""

import sys
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

_MAX_DEPTH = 56


def plain(value: Any, above: tuple[int, ...] = ()) -> Any:
    """NaN and lone surrogates are left for the receiving side, which mends them."""
    if value is None or type(value) in (str, bool, float):
        return value
    if isinstance(value, Enum):
        return plain(value.value, above)
    if isinstance(value, int):
        # Python refuses to read a number of more than 4,300 digits.
        return int(value) if value.bit_length() < 14_000 else _digits(value)
    if isinstance(value, str | float):
        return value
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value).decode(errors="replace")
    if id(value) in above:
        return "[circular]"
    if len(above) >= _MAX_DEPTH:
        return "[nested too deeply]"
    return _composite(value, (*above, id(value)))


def _composite(value: Any, above: tuple[int, ...]) -> Any:
    if isinstance(value, Mapping):
        return {_key(key, above): plain(item, above) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        items = [plain(item, above) for item in value]
        return sorted(items, key=lambda item: (0, item) if isinstance(item, int | float) else (1, str(item)))
    kind = type(value)
    if hasattr(kind, "__dataclass_fields__"):
        return {name: plain(getattr(value, name, None), above) for name in kind.__dataclass_fields__}
    # Dates and times, NumPy's arrays and numbers, and Pydantic's models.
    for method in ("isoformat", "tolist", "model_dump"):
        if hasattr(kind, method):
            return plain(getattr(value, method)(), above)
    if isinstance(value, Iterable) and not hasattr(kind, "fileno"):
        return [plain(item, above) for item in value]
    return text(value)


def _key(key: Any, above: tuple[int, ...]) -> Any:
    name = plain(key, above)
    return text(key) if isinstance(name, list | dict) else name


def _digits(number: int) -> str:
    sys.set_int_max_str_digits(0)
    return str(number)


def text(value: Any) -> str:
    try:
        return str(value)
    except Exception:
        return f"<{type(value).__name__}>"
