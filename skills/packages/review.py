"""A package laid out for its reviewer: each file, and how it differs from another version's."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import decode_source
from typing import Any, Literal, NamedTuple

from rapidfuzz.distance import Indel

from skills.packages import contents

MAX_SHOWN_BYTES = 256 * 1024
_CONTEXT = 3
_FIRST = ("skill.yaml", "main.py", "description.md")
# These would make code read differently from how it runs.
_INVISIBLE = re.compile("[\x01-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff]")


class Line(NamedTuple):
    op: Literal["same", "removed", "added", "skipped"]
    text: str


@dataclass(frozen=True)
class File:
    path: str
    size: int
    sha256: str
    change: str
    # None for a file that is not text, or is too long to show.
    text: str | None
    diff: list[Line]

    @property
    def is_new_code(self) -> bool:
        return self.change == "added" and self.path.endswith(".py")


def files(executor: dict[str, Any], compared: dict[str, Any]) -> list[File]:
    new, old = contents.of(executor), contents.of(compared)
    paths = sorted({*new, *old}, key=lambda p: (_FIRST.index(p) if p in _FIRST else len(_FIRST), p))
    return [_file(path, new.get(path), old.get(path)) for path in paths]


def _file(path: str, new: bytes | None, old: bytes | None) -> File:
    data = (old if new is None else new) or b""
    text = _text(path, data)
    change = "removed" if new is None else "added" if old is None else "same" if new == old else "changed"
    diff: list[Line] = []
    if change == "changed" and text is not None:
        diff = list(_diff((_text(path, old or b"") or "").splitlines(), text.splitlines()))
    return File(path, len(data), hashlib.sha256(data).hexdigest(), change, text, diff)


def _text(path: str, data: bytes) -> str | None:
    if len(data) > MAX_SHOWN_BYTES or b"\x00" in data:
        return None
    try:
        # Source is shown as Python will read it, whatever coding it declares.
        text = decode_source(data) if path.endswith(".py") else data.decode("utf-8-sig").replace("\r\n", "\n")
        text.encode()
    except (SyntaxError, ValueError, LookupError):
        return None
    return _INVISIBLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def _diff(old: list[str], new: list[str]) -> Iterator[Line]:
    in_old = in_new = 0
    for block in Indel.opcodes(old, new).as_matching_blocks():
        yield from (Line("removed", text) for text in old[in_old : block.a])
        yield from (Line("added", text) for text in new[in_new : block.b])
        in_old, in_new = block.a + block.size, block.b + block.size
        same = [Line("same", text) for text in new[block.b : in_new]]
        if len(same) > 2 * _CONTEXT + 1:
            same[_CONTEXT:-_CONTEXT] = [Line("skipped", "")]
        yield from same
