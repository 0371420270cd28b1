"""The name that models see: legal for every provider, readable, and fixed for good."""

import hashlib
import re
from collections.abc import Callable

from anyascii import anyascii

LEGAL = re.compile(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}")


def alias_for(name: str, is_taken: Callable[[str], bool]) -> str:
    alias = name if LEGAL.fullmatch(name) else _spelled(name)
    stem, salt = alias[:57], name
    # The suffix comes from the name, so a skill gets the same alias on every install.
    while not LEGAL.fullmatch(alias) or is_taken(alias):
        salt = hashlib.sha256(salt.encode()).hexdigest()
        alias = f"{stem}_{salt[:6]}"
    return alias


def _spelled(name: str) -> str:
    # Two underscores, so that order.track leaves order_track free for a skill of that name.
    text = "__".join(re.findall(r"[a-zA-Z0-9_-]+", anyascii(name))) or "skill"
    return text if LEGAL.match(text) else f"_{text}"
