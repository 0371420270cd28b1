"""The differences between two definitions: by word, by character for Chinese, and by line for JSON."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from rapidfuzz.distance import Indel

from skills.core import jsontext

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_TOKEN = re.compile(rf"[^\W{_UNSPACED}]+|\s+|.", re.DOTALL)


class Piece(NamedTuple):
    op: Literal["same", "removed", "added"]
    text: str


@dataclass(frozen=True)
class Change:
    field: str
    is_text: bool
    pieces: list[Piece]


def compare(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Change]:
    changes = []
    old, new = _unfolded(old), _unfolded(new)
    for field in {**old, **new}:
        pair = old.get(field), new.get(field)
        if all(isinstance(value, str | None) for value in pair):
            is_text, pieces = True, diff_text(pair[0] or "", pair[1] or "")
        else:
            is_text, pieces = False, _diff(_lines(pair[0]), _lines(pair[1]))
        if any(piece.op != "same" for piece in pieces):
            changes.append(Change(field, is_text, pieces))
    return changes


def _unfolded(whole: Mapping[str, Any]) -> Mapping[str, Any]:
    """Instructions are prose, which as one line of JSON nobody could review."""
    if "instructions" not in (executor := dict(whole.get("executor") or {})):
        return whole
    return {**whole, "instructions": executor.pop("instructions"), "executor": executor}


def diff_text(old: str, new: str) -> list[Piece]:
    return _diff(_TOKEN.findall(old), _TOKEN.findall(new))


def _lines(value: Any) -> list[str]:
    return [] if value is None else [f"{line}\n" for line in jsontext.pretty(value).split("\n")]


def _diff(old: list[str], new: list[str]) -> list[Piece]:
    pieces: list[Piece] = []
    removed = added = ""
    for tag, i1, i2, j1, j2 in Indel.opcodes(old, new).as_list():
        before, after = "".join(old[i1:i2]), "".join(new[j1:j2])
        # A lone space between two changed words would chop one rewrite into confetti.
        if tag != "equal" or (before == " " and (removed or added) and (i2, j2) != (len(old), len(new))):
            removed, added = removed + before, added + after
        else:
            pieces += [Piece("removed", removed), Piece("added", added), Piece("same", before)]
            removed = added = ""
    return [piece for piece in (*pieces, Piece("removed", removed), Piece("added", added)) if piece.text]
