"""Which property an unknown name was meant for. In doubt, none: the error then lists the right ones."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import takewhile

import regex

from skills.core.validation import check_clock

MAX_LENGTH = 100
Words = tuple[str, ...]

_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{N}+|[^\s_.\-]")
# A name with one of these does not mean what it means without: `price` is not `max_price`.
_QUALIFIER_TEXT = """
    min max minimum maximum lower upper low high lowest highest start end begin stop from to since until
    before after first middle last next previous prev old new source src target dest destination dst origin
    parent child left right top bottom in out input output include exclude included excluded ignore skip
    no not non un is has allow deny enable disable add remove delete force dry total num number count
    sender recipient receiver departure arrival return pickup dropoff default other
    cc bcc reply refund discount tax tip fee confirm billing shipping backup alternate secondary extra
"""
_QUALIFIERS = frozenset(_QUALIFIER_TEXT.split())
# Words in their own right that are one slip away from another that names a parameter.
_LOOKALIKE_TEXT = """
    county country contact contract form from trial trail state stage stat start star code cost const
    count coin exit exist lang long plan plane plant pint point print read ready rage range rate rating
    ratio region religion sale scale salt sent seat sort short sport spot step stop sting string thread threat
    time timer unit until user use date data cash crash diary dairy medal media median mode model
    modal lose loose file fill filed field filter filler wight weight world word work worker line link
"""
_LOOKALIKES = frozenset(_LOOKALIKE_TEXT.split())


def words(name: str) -> Words:
    return tuple(word.casefold() for word in _WORD.findall(name))


def matches(strangers: Iterable[str], aliases: Mapping[str, list[str]]) -> dict[str, str]:
    """From unknown names to properties, the keys of `aliases`. No two lead to the same one."""
    known = {name: words(name) for name in aliases}
    found = {}
    for sent in strangers:
        check_clock()
        if len(sent) <= MAX_LENGTH and (name := _match(sent, known, aliases)):
            found[sent] = name
    claims = Counter(found.values())
    return {sent: name for sent, name in found.items() if claims[name] == 1}


def _match(sent: str, known: dict[str, Words], aliases: Mapping[str, list[str]]) -> str:
    given = words(sent)
    joined = "".join(given)
    sure = (
        [name for name in known if sent in aliases[name]]
        or [name for name in known if joined == "".join(known[name])]
        or [name for name in known if any(joined == "".join(words(alias)) for alias in aliases[name])]
    )
    if sure or not given:
        return sure[0] if len(sure) == 1 else ""
    near = [name for name, full in known.items() if _is_typo(given, full) or set(given) < set(full)]
    if len(near) == 1 and (_is_typo(given, known[near[0]]) or _is_short_for(given, known[near[0]])):
        return near[0]
    return ""


def _is_short_for(given: Words, full: Words) -> bool:
    """`window` for `time_window`, but not `time`: the last word says what a thing is."""
    dropped = full[: -len(given)]
    if full[len(dropped) :] == given:
        return not any(word in _QUALIFIERS or len(word) < 2 or word.isdigit() for word in dropped)
    return full == (*given, "name")


def _is_typo(given: Words, full: Words) -> bool:
    if len(given) != len(full):
        given, full = ("".join(given),), ("".join(full),)
    differing = [pair for pair in zip(given, full, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    sent, meant = differing[0]
    if not (sent + meant).isascii() or not (sent + meant).isalpha() or {sent, meant} <= _LOOKALIKES:
        return False
    if meant + "s" == sent or sent + "s" == meant:
        return min(len(sent), len(meant)) > 1
    same = sum(1 for _pair in takewhile(lambda pair: pair[0] == pair[1], zip(sent, meant, strict=False)))
    # Another first letter makes another word: sync and async, date and rate.
    if not same or len(meant) < 4:
        return False
    one, other = sent[same:], meant[same:]
    if one[1:] == other or one == other[1:] or (one[:2] == other[1::-1] and one[2:] == other[2:]):
        return True
    # So does any other letter in a short word, or at the end: size and side, employer and employee.
    return one[1:] == other[1:] and len(meant) > 5 and len(one) > 1
