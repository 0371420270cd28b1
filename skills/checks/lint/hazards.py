"""Text that should not be in a definition at all. A remark says where it is, and never quotes it."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from django.utils.translation import gettext as _

from skills.checks.lint.rules import Remark
from skills.core.redaction import MASK, is_sensitive

# Letters with digits: prose, placeholders and references to the vault have no such run.
_RANDOM = r"(?=[\w+/=.~!@#-]{0,64}\d)(?=[\w+/=.~!@#-]{0,64}[A-Za-z])[\w+/=.~!@#-]{8,}"
_SECRET = re.compile(
    "|".join(
        [
            r"\b[sr]k[-_](?=[\w-]{0,64}[\dA-Z])[\w-]{16,}",
            r"\b(?:AKIA|ASIA|LTAI|AKID)[0-9A-Za-z]{12,}",
            r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza)[\w-]{16,}|\b(?:hf|npm)_[A-Za-z0-9]{30,}",
            r"\beyJ[\w-]{8,512}\.[\w-]{8,}\.[\w-]*",
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
            r"://[^\s/:@{}]{1,64}:(?!pass(?:word)?@)[^\s/@{}<>]{3,128}@",
            rf"\b(?:Bearer|Basic) (?=\S{{16}}){_RANDOM}",
            r"(?i:pass(?:word|wd)|secret|(?:api|access|secret)[ _-]?key"
            r"|(?<!page.)(?<!page)token|密码|密钥|口令|令牌)"
            rf"[\"']? ?(?:[:=：是为]| is) ?[\"']?{_RANDOM}",
        ]
    ),
    re.ASCII,
)
_SECRET_VALUE = re.compile(rf"(?=.{{16}}){_RANDOM}", re.ASCII)
_UNUSUAL = re.compile(r"[^\t\n\r -~\u4e00-\u9fff]")
# Letters and marks by their category, yet drawn as nothing.
_BLANK = re.compile("[\u034f\u115f\u1160\u2800\u3164\uffa0\U000e0000-\U000e0fff]")
# Emoji, Persian and the scripts of India need joiners.
_NEEDED_JOINER = re.compile("(?<=[\u0600-\u0dff\u2600-\u27bf\ufe0f\U0001f000-\U0001faff])[\u200c\u200d]")


def remarks(name: str, whole: Mapping[str, Any]) -> Iterator[Remark]:
    for field, value in {"name": name, **whole}.items():
        texts = list(_texts(value))
        if any(_is_secret(key, text) for key, text in texts):
            yield Remark(
                "secret",
                field,
                _("This holds what looks like a key or a password, where others can read it."),
                _("Remove it and revoke it. Keep the new one under Secrets, and refer to it by name."),
            )
        if hidden := sorted({character for _key, text in texts for character in _hidden(text)}):
            yield Remark(
                "hidden_characters",
                field,
                _("This holds characters that a model reads and a person cannot see: %(codes)s.")
                % {"codes": ", ".join(f"U+{ord(character):04X}" for character in hidden[:5])},
                _("Type the text again instead of pasting it."),
            )


def masked(text: str) -> str:
    return _SECRET.sub(MASK, text)


def _is_secret(key: str, text: str) -> bool:
    # An executor's `secret` is the name of one in the vault.
    is_credential = key != "secret" and is_sensitive(key) and _SECRET_VALUE.fullmatch(text)
    return bool(is_credential or _SECRET.search(text))


def _hidden(text: str) -> Iterator[str]:
    for character in _UNUSUAL.findall(_NEEDED_JOINER.sub("", text)):
        if unicodedata.category(character) in ("Cc", "Cf", "Co") or _BLANK.match(character):
            yield character


def _texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Every string, with the name that it is the value of."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, member in value.items():
            yield "", name
            yield from _texts(member, key if name in ("default", "const") else name)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, key)
