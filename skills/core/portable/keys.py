"""Stand-ins for property names that Anthropic refuses, such as 城市 and ids[], and the way back."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

from anyascii import anyascii

from skills.core.schemas import Schema, walk
from skills.core.shapes import Shape
from skills.core.validation import Checker

LEGAL = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_originals: "WeakKeyDictionary[Checker, dict[str, str]]" = WeakKeyDictionary()


def stand_ins(schema: Schema) -> dict[str, str]:
    """By original name. They follow from the schema alone, so nothing is stored and all processes agree."""
    taken: set[str] = set()
    refused: set[str] = set()
    for _path, part in walk(schema):
        groups = (part.get(keyword) for keyword in ("properties", "required"))
        names = [n for group in groups if isinstance(group, dict | list) for n in group if isinstance(n, str)]
        refused.update(name for name in names if not LEGAL.fullmatch(name))
        taken.update(names, part.get("x-aliases", ()))
    spelled = {name: _spelled(name) for name in sorted(refused)}
    # Of two names that sound alike neither gets the plain spelling, so it never passes from one to the other.
    taken.update(spelling for spelling, count in Counter(spelled.values()).items() if count > 1)
    for name, stand_in in spelled.items():
        stem, salt = stand_in[:57], name
        while stand_in in taken or not LEGAL.fullmatch(stand_in):
            salt = hashlib.sha256(salt.encode()).hexdigest()
            stand_in = f"{stem}_{salt[:6]}"
        taken.add(stand_in)
        spelled[name] = stand_in
    return spelled


def _spelled(name: str) -> str:
    return "_".join(re.findall(r"[a-zA-Z0-9_.-]+", anyascii(name))) or "field"


def originals(checker: Checker) -> dict[str, str]:
    """By stand-in."""
    if (found := _originals.get(checker)) is None:
        found = _originals[checker] = {new: old for old, new in stand_ins(checker.shape.root).items()}
    return found


def restore(value: Any, checker: Checker, shape: Shape | None = None) -> Any:
    """With each stand-in under its original name, but only where the schema declares that name."""
    names = originals(checker)
    try:
        return _restored(value, shape or checker.shape, names) if names else value
    except TimeoutError:
        # A pattern was too slow. Validation says so.
        return value


def _restored(value: Any, shape: Shape, names: Mapping[str, str]) -> Any:
    if not shape.schemas or not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        return [_restored(item, shape.item(index), names) for index, item in enumerate(value)]
    restored = {}
    for sent, item in value.items():
        name = names.get(sent, sent)
        # Given both spellings, neither wins: validation refuses the stand-in.
        if name not in shape.properties or name in value:
            name = sent
        restored[name] = _restored(item, shape.member(name) or shape.extras, names)
    return restored
