"""Keeping credentials out of what is logged."""

import re
from typing import Any

MASK = "[redacted]"

_SENSITIVE = re.compile(
    r"(pass(word|wd|phrase)|secret|(api|access|secret|private)key|authorization|cookie|credentials?"
    r"|(access|refresh|auth|id|api|bearer|session|secret)token|密码|密钥|口令)$|^(token|pwd)$"
)
# The closing quote is left out, because a model's output may be cut off.
_JSON_MEMBER = re.compile(r'("([^"\\]{1,64})"\s*+:\s*+")(?:[^"\\]++|\\.)*+')


def is_sensitive(name: str) -> bool:
    """True for `apiKey` and `X-Auth-Token`, but not for `max_tokens` or `next_page_token`."""
    return bool(_SENSITIVE.search(re.sub(r"[\W_]", "", name.lower())))


def redact(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: MASK if is_sensitive(key) else redact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [redact(item) for item in value]
    return redact_text(value) if isinstance(value, str) else value


def redact_text(text: str) -> str:
    """For JSON that is held as text: arguments that did not parse, or an upstream's error."""
    return _JSON_MEMBER.sub(lambda found: found[1] + MASK if is_sensitive(found[2]) else found[0], text)
