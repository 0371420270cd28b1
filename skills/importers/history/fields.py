"""One record of a history, under the names and spellings that exports use."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeVar

from django.utils.translation import gettext as _

from skills.calls.models import Status
from skills.core.names import MAX_NAME
from skills.importers.history.moments import Calendar

T = TypeVar("T")
REQUIRED = ("id", "at", "skill", "status")
MAX_ID = 256
_MAX_LATENCY_MS = 30 * 24 * 3600 * 1000
# Of several names in one record, the earlier in its list is taken.
_NAMES = {
    "id": "id externalid callid toolcallid invocationid eventid requestid uuid 编号 调用id",
    "at": "at timestamp ts calledat startedat starttime createdat datetime time date 时间 调用时间 日期",
    "skill": "skill skillname tool toolname function functionname name 技能 技能名称 工具",
    "status": "status outcome state statuscode success ok result 状态 结果",
    "version": "version skillversion toolversion 版本",
    "latency_ms": "latencyms durationms elapsedms responsetimems latency duration 耗时 耗时ms 延迟",
    "latency_s": "latencys latencyseconds durations durationseconds",
    "query": "query userquery request prompt question utterance 请求 问题",
    "session": "session sessionid conversationid conversation threadid 会话 会话id",
    "expected_skill": "expectedskill expectedtool correctskill expected 期望技能",
    "error_code": "errorcode errortype 错误码",
    "invalid_field": "invalidfield field 字段",
    "message": "errormessage error 错误信息",
}
_FIELDS = {name: (field, rank) for field, names in _NAMES.items() for rank, name in enumerate(names.split())}
_SPELLINGS = {
    Status.SUCCESS: "success successful succeeded ok done completed complete pass passed true yes 成功",
    Status.NO_DATA: "nodata empty noresult noresults 204 无数据",
    Status.PARTIAL: "partial partialsuccess 206 部分成功",
    Status.FAILED: "failed fail failure error errored exception timeout timedout false no 失败 错误 超时",
    Status.INVALID_PARAMS: "invalidparams invalidparameters invalidarguments invalidargs 422 参数错误",
    Status.REFUSED: "refused denied forbidden ratelimited 拒绝",
}
_STATUSES = {word: status for status, words in _SPELLINGS.items() for word in words.split()}
_TIMEOUTS = ("timeout", "timedout", "超时")
_ROUNDED = re.compile(r"\d(\.\d{1,5})?E\+\d\d")
_BLANKS = ("", "null", "none", "nan", "n/a", "na", "-", "\\n")
_DECIMALS = re.compile(r"([.,])(\d\d?|\d{4,})\D*$")
_DURATION = re.compile(r"([\d.,]+(?:e[-+]?\d+)?)(ms|s)?")


@dataclass(frozen=True)
class Reported:
    """A call as its reporter tells it."""

    place: str
    id: str
    at: datetime
    skill: str
    status: Status
    version: str = ""
    latency_ms: float | None = None
    query: str = ""
    session: str = ""
    expected_skill: str = ""
    error_code: str = ""
    message: str = ""
    invalid_field: str = ""


@lru_cache(maxsize=1024)
def _folded(word: str) -> str:
    return re.sub(r"[\W_]", "", word.lower())


def field_named(heading: str) -> str | None:
    known = _FIELDS.get(_folded(heading[:64]))
    return known[0] if known else None


def read(place: str, record: Any, calendar: Calendar, decimal: str) -> Reported:
    """Raises ValueError with a message that names the field."""
    if not isinstance(record, dict):
        raise ValueError(_("A call is an object with id, at, skill and status."))
    values = _known(record)

    def take(field: str, parse: Callable[[str], T]) -> T:
        value = values.get(field, "")
        try:
            if isinstance(value, dict | list):
                raise ValueError(_("Must be text or a number."))
            text = str(value).strip()
            if not text and field in REQUIRED:
                raise ValueError(_("This field is required."))
            return parse(text)
        except ValueError as error:
            raise ValueError(f"{field}: {error}") from None

    unit = "ms" if "latency_ms" in values else "s"
    timed_out = _folded(str(values.get("status"))[:64]) in _TIMEOUTS
    return Reported(
        place,
        id=take("id", _id),
        at=take("at", calendar.read),
        skill=take("skill", skill_name),
        status=take("status", _status),
        version=take("version", _optional),
        latency_ms=take(f"latency_{unit}", lambda text: _ms(text, unit, decimal)),
        query=take("query", str),
        session=take("session", _optional),
        expected_skill=take("expected_skill", _optional),
        error_code=take("error_code", _optional) or ("TIMEOUT" if timed_out else ""),
        message=_optional(str(values.get("message") or "")),
        invalid_field=_optional(str(values.get("invalid_field") or "")),
    )


def decimal_mark(records: Iterable[Any]) -> str:
    """The mark that these records' latencies show to be the decimal one, which settles 1,500 and 1.500."""
    rows = (_known(record) for record in records if isinstance(record, dict))
    texts = (str(row.get("latency_ms", row.get("latency_s")))[:64] for row in rows)
    marks = {found[1] for text in texts if (found := _DECIMALS.search(text))}
    return marks.pop() if len(marks) == 1 else ""


def _known(record: dict[str, Any]) -> dict[str, Any]:
    found = [
        (known, value)
        for name, value in record.items()
        if value is not None and (known := _FIELDS.get(_folded(name[:64])))
    ]
    values = {field: value for (field, _rank), value in sorted(found, key=lambda item: -item[0][1])}
    # A sheet may keep the day and the time of day in two columns.
    when = {rank: value for (field, rank), value in found if field == "at"}
    day, clock = when.get(_FIELDS["date"][1]), when.get(_FIELDS["time"][1])
    if day and isinstance(clock, str) and values["at"] is clock and ":" in clock.strip()[:3]:
        values["at"] = f"{day} {clock.strip()}"
    return values


def _optional(text: str) -> str:
    return "" if text[:8].lower() in _BLANKS else text


def _id(text: str) -> str:
    if _ROUNDED.fullmatch(text):
        reason = _("%(value)s was rounded by a spreadsheet. Format the column as text and export it again.")
        raise ValueError(reason % {"value": text})
    return _printable(text, MAX_ID)


def skill_name(text: str) -> str:
    return _printable(text, MAX_NAME)


def _printable(text: str, limit: int) -> str:
    if len(text) > limit or not text.isprintable():
        raise ValueError(_("Must be up to %(limit)d printable characters.") % {"limit": limit})
    return text


def _status(text: str) -> Status:
    if status := _STATUSES.get(_folded(text[:64])):
        return status
    if re.fullmatch(r"[245]\d\d", text):
        return Status.SUCCESS if text[0] == "2" else Status.FAILED
    reason = _("%(value)s is not one of success, no_data, partial, failed and invalid_params.")
    raise ValueError(reason % {"value": text[:40]})


def _ms(text: str, unit: str, decimal: str) -> float | None:
    if not _optional(text):
        return None
    shown = {"value": text[:40]}
    found = _DURATION.fullmatch(re.sub(r"[\s'’]", "", text[:64].lower()))
    digits = found[1] if found else ""
    if decimal and re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", digits):
        digits = digits.replace("." if decimal == "," else ",", "")
    elif re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        reason = _("%(value)s is ambiguous: the comma could mark thousands or decimals. Use a point or none.")
        raise ValueError(reason % shown)
    # The later of two marks is the decimal one.
    if digits.count(",") == 1 and digits.rfind(",") > digits.rfind("."):
        digits = digits.replace(".", "").replace(",", ".")
    try:
        value = float(digits.replace(",", "")) * (1000 if found and (found[2] or unit) == "s" else 1)
    except ValueError:
        raise ValueError(_("%(value)s is not a number of milliseconds, 0 or more.") % shown) from None
    if value > _MAX_LATENCY_MS:
        raise ValueError(_("%(value)s is more than 30 days. Give milliseconds.") % shown)
    return value
