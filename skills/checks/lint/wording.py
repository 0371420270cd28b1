"""The text by which a model chooses a skill, in English and Chinese."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from django.utils.translation import gettext as _

from skills.checks.lint.rules import Remark
from skills.core.schemas import walk
from skills.registry.definition import compose
from skills.routing.ranking import terms

LONG, TOO_LONG = 512, 1024

_HAN = re.compile("[\u3400-\u9fff]")
_HEDGES = re.compile(
    r"\b(various|stuff|things?|misc\w*|etc|anything|everything|whatever|general[- ]purpose)\b"
    r"|各种|各类|一些|等等|东西|事情|通用|万能",
    re.IGNORECASE,
)
_GENERIC = frozenset(
    terms.words(
        """api assist assistant data deal different do function general good handle handy helper helpful helps
        info information input item job kind manage many more multiple needed operation other perform powerful
        process provide purpose related request result return run service simple skill sort task this tool use
        useful user utility when work"""
    )
)
_GENERIC_HAN = re.compile(
    "一个|这个|这是|用于|用来|可以|能够|帮助|用户|处理|数据|信息|工具|功能|相关|操作|任务|进行|执行|提供|服务|助手|问题|内容"
    "|有用|好用|强大|实用|需要|使用|管理|[的了和与及等很做时]"
)
_CLAUSE_END = re.compile(r"[.;!?](?:\s|$)|[\n。；！？]|[,，]\s*(?=but\b|not\b|do not|don't|never|但|不|请勿)")
_EXCLUSION = re.compile(
    r"\b(do not|don['’]t|never|not to|should not|must not|avoid) (be )?(us(e|ed|ing)|call|invoke)"
    r"|\bnot (for|suitable|intended|meant)\b|不适用|不适合|不用于|不可用于|不能用于"
    r"|(不要|请勿|禁止|不应|切勿).{0,30}(用|调)",
    re.IGNORECASE,
)
_TRIGGER = re.compile(
    r"\b(use[ds]?|using|useful|call(ed)?|invoked?|trigger(ed|s)?|choose|helpful|applies)\b.{0,40}\b(when(ever)?|if)\b"
    r"|\b(use|call|invoke) (this|it)\b.{0,20}\b(for|to|after|before)\b|^\s*use (for|to|after|before)\b"
    r"|\b(when(ever)?|if) (the |a |an )?(user|customer|someone|you|asked|people|employee)"
    r"|\b(ideal|best|suitable|useful) for\b|\bfor (questions|requests|queries)\b"
    r"|适用|适合|使用场景|触发条件|(当|如果|若)用户|(?<![相适正应])当(?!前).{1,60}时|时[，,]?\s*(请|可以?|应该?)?(使用|调用|触发)",
    re.IGNORECASE,
)
_RESULT = re.compile(
    r"\b(return(s|ing)|outputs?|responds? with|yields|gives back)\b"
    r"|\b(the (result|response|answer) (is|has|holds|contains))\b"
    r"|(^|[.,] |\b(and|will) )return\b|返回|输出|结果(包含|包括|为|是)",
    re.IGNORECASE,
)


def remarks(whole: Mapping[str, Any]) -> Iterator[Remark]:
    text = compose(whole)
    if _is_vague(whole["description"]):
        yield Remark(
            "vague",
            "description",
            _("The description could fit many skills."),
            _("Say what it does, and to what: “Look up the delivery status of an order by its number.”"),
        )
    yield from _trigger(whole)
    yield from _length(len(text.encode()))
    if not whole["examples"]:
        yield Remark(
            "no_examples",
            "examples",
            _("There are no example requests."),
            _("Add three to five, in a user's own words. The router learns from them."),
        )
    if not (_RESULT.search(text) or _describes(whole["result_schema"] or {})):
        yield Remark(
            "no_result_description",
            "result_schema",
            _("Nothing says what the skill returns."),
            _("Add a sentence that starts with “Returns”, or a result schema."),
        )


def _is_vague(description: str) -> bool:
    plain, hedges = _HEDGES.subn(" ", description)
    words = set(terms.words(_HAN.sub(" ", plain))) - _GENERIC
    # A Chinese word has about two characters.
    specific = len(words) + len(_HAN.findall(_GENERIC_HAN.sub("", plain))) / 2
    return specific < (3 if hedges else 2)


def _trigger(whole: Mapping[str, Any]) -> Iterator[Remark]:
    own, stated = (
        [clause for clause in _CLAUSE_END.split(whole[name]) if clause.strip()]
        for name in ("description", "when_to_use")
    )
    positive = [*stated, *filter(_TRIGGER.search, own)]
    if any(not _EXCLUSION.search(clause) for clause in positive):
        return
    fix = _("Fill in “When to use”, such as “The user asks where a parcel is.”")
    if whole["when_not_to_use"].strip() or any(map(_EXCLUSION.search, (*own, *stated))):
        message = _("It says when not to use the skill, but never when to use it.")
        yield Remark("only_exclusions", "when_to_use", message, fix)
    else:
        yield Remark("no_trigger", "when_to_use", _("Nothing says when to use the skill."), fix)


def _length(size: int) -> Iterator[Remark]:
    fix = _("Keep what tells this skill from others. Move details to the parameters' descriptions.")
    sizes = {"size": size, "limit": TOO_LONG if size > TOO_LONG else LONG}
    if size > TOO_LONG:
        message = _("The text for models has %(size)d bytes. Some providers refuse or cut over %(limit)d.")
        yield Remark("over_1024_bytes", "description", message % sizes, fix)
    elif size > LONG:
        message = _("The text for models has %(size)d bytes. Over %(limit)d, it crowds out other skills.")
        yield Remark("over_512_bytes", "description", message % sizes, fix)


def _describes(result: dict[str, Any]) -> bool:
    return any(schema.get("description") or schema.get("properties") for _path, schema in walk(result))
