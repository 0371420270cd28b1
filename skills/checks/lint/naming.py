"""A name says what is done, and to what."""

import re
from collections.abc import Iterator

from django.utils.translation import gettext as _

from skills.checks.lint.rules import Remark
from skills.routing.ranking import terms

_VERBS = frozenset(
    """accept add adjust allocate analyse answer append apply approve archive ask assess assign attach
    audit authorise backup block book browse build buy call cancel capture change charge chat check choose
    classify clean clear clone close collect combine comment commit compare compile complete compose
    compress compute configure confirm connect control convert copy count crawl decode decrypt define
    delete deploy describe design detect determine diagnose diff disable disconnect discover dispatch
    display download draft draw drop echo edit embed enable encode encrypt end enroll execute explain
    explore export extract fetch fill filter find fix follow forecast format forward get give grant greet
    import insert inspect install invite invoke issue join launch link list load lock log look lookup make
    manage map mark match measure merge monitor move notify open order parse patch pause pay perform pick
    ping place plan play plot post predict prepare preview print process provide publish pull purchase
    push put query rank read reboot receive recommend record refresh refund register reject release remind
    remove rename render renew rent replace reply report request reserve reset resolve restart restore
    resume retrieve retry return review revoke roll run save say scale scan schedule score scrape search
    select sell send set share ship shorten show sign solve sort split start stop store submit subscribe
    subtract suggest sum summarise switch sync tag take test toggle trace track train transcribe transfer
    transform transpose trigger turn unlock unsubscribe upgrade upload upsert view watch withdraw write
    """.split()  # noqa: SIM905
)
_VERB_ENDING = re.compile(r"..(ate|ize|yze|ify|ply)$")
_EMPTY = re.compile(r"(it|data|stuff|things?|tool|helper|utils?|misc|func|function|task|v?\d+)")
_DOTTED = re.compile(r"[^\W\d][\w-]*(\.[^\W\d][\w-]*)+")
_JOINED = re.compile(r"[a-z][a-z0-9]*([_-][a-z0-9]+)+")


def remarks(name: str, description: str) -> Iterator[Remark]:
    words = terms.spaced(name).lower().split()
    says_action = _says_action(words, description)
    if not name or _DOTTED.fullmatch(name) or (says_action and _JOINED.fullmatch(name)):
        return
    fix = _("Name the action and its object, such as track_order or order.track.")
    if says_action and _JOINED.fullmatch(joined := "_".join(words)):
        fix = _("Write it as %(name)s.") % {"name": joined}
    yield Remark("name", "name", _("The name is neither verb_noun nor domain.action."), fix)


def _says_action(words: list[str], description: str) -> bool:
    # No list holds every verb, but a description usually opens with the skill's own.
    opening = re.match(r"[a-z]*", description.lower())
    own = {opening[0], opening[0].removesuffix("s")} if opening else set()
    # The verb may follow a domain, as in github_create_issue and calendar_list.
    verbs = {w for w in (*words[:2], *words[-1:]) if w in _VERBS or _VERB_ENDING.search(w)}
    verbs |= own & set(words[:1])
    objects = [word for word in words if not _EMPTY.fullmatch(word)]
    return bool(verbs) and len(objects) > 1
