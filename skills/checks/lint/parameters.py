"""The schema that a model must fill."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from django.utils.translation import gettext as _

from skills.checks.lint.rules import Remark
from skills.core.schemas import Schema
from skills.core.shapes import Shape
from skills.routing.ranking import terms

MOST_PARAMETERS, DEEPEST = 8, 2
# References can make a small schema endless.
_MOST_READ = 500
_MOST_NAMED = 5

_DATE_NAME = re.compile(
    r"\b(date|datetime|birthday|birthdate|deadline|dob)$|^date (of|from|to)\b|^(start|end) time$"
    r"|^(created|updated|starts?|ends?|expires|due) (at|on|after|before)$"
    r"|(日期|生日|(开始|结束|起始|截止)时间)$"
)
_DATE_TEXT = re.compile(
    r"^(the |a )?(\w+ )?date\b(?! (format|range))|^.{0,8}日期(?!格式|范围)", re.IGNORECASE
)
_FORMAT = re.compile(
    r"y{2,4}[-/.年]?m|[md]{2}[-/.][md]{2}|hh:mm|iso[- ]?8601|rfc[- ]?3339|unix|epoch|%Y|时间戳", re.IGNORECASE
)
_EXAMPLE = re.compile(
    r"\d{4}[-/.年]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}|\d{8}|\d{1,2}:\d{2}|\d{1,2}, \d{4}"
)


@dataclass(frozen=True)
class _Parameter:
    path: tuple[str, ...]
    shape: Shape
    # Itself, or for a list its items.
    value: Shape

    @property
    def text(self) -> str:
        return " ".join(self.shape.values("description") or self.value.values("description")).strip()


def remarks(schema: Schema) -> Iterator[Remark]:
    root = Shape(schema)
    every = list(islice(_parameters(root), _MOST_READ))
    yield from _about(
        "undescribed_parameter",
        [p for p in every if not p.text and not p.value.properties],
        _("No description: %(names)s."),
        _("Give each a description: what it means, its unit, and where the value comes from."),
    )
    if (count := len(root.properties)) > MOST_PARAMETERS:
        yield Remark(
            "too_many_parameters",
            "parameters",
            _("There are %(count)d parameters, and each is a chance of a wrong call.") % {"count": count},
            _("Keep %(limit)d at most: drop those that never vary, or split the skill.")
            % {"limit": MOST_PARAMETERS},
        )
    yield from _about(
        "deep_parameters",
        [p for p in every if len(p.path) == DEEPEST + 1],
        _("Nested three levels deep or more: %(names)s."),
        _("Flatten them, such as address_city for address.city."),
    )
    yield from _about(
        "date_format",
        [p for p in every if _is_date(p) and not _shows_format(p)],
        _("A date needs both a format and an example: %(names)s."),
        _("Set “format” to “date”, and add to the description “YYYY-MM-DD, such as 2025-03-14”."),
    )
    if _takes_anything(root):
        message = _("The schema accepts arguments that it does not name, so invented ones pass.")
        yield Remark("open_schema", "parameters", message, _("Set additionalProperties to false."))
    yield from _about(
        "open_schema",
        [p for p in every if _takes_anything(p.value) or _is_free_form(p.value)],
        _("Any keys are accepted in: %(names)s."),
        _("List the properties, and set additionalProperties to false."),
    )


def _parameters(root: Shape) -> Iterator[_Parameter]:
    waiting: deque[tuple[tuple[str, ...], Shape]] = deque([((), root)])
    while waiting:
        path, parent = waiting.popleft()
        for name, shape in parent.properties.items():
            value = shape.item(0) if shape.item(0).schemas else shape
            yield _Parameter((*path, name), shape, value)
            if len(path) < 2 * DEEPEST:
                waiting.append(((*path, name), value))


def _about(rule: str, found: list[_Parameter], message: str, fix: str) -> Iterator[Remark]:
    if found:
        names = [".".join(parameter.path) for parameter in found[:_MOST_NAMED]]
        if more := len(found) - len(names):
            names.append(_("and %(count)d more") % {"count": more})
        yield Remark(rule, "parameters", message % {"names": ", ".join(names)}, fix)


def _is_date(parameter: _Parameter) -> bool:
    value = parameter.value
    if value.properties or value.values("enum") or "string" not in (value.listed("type") or ["string"]):
        return False
    name = terms.spaced(parameter.path[-1]).lower()
    return bool(_has_date_format(value) or _DATE_NAME.search(name) or _DATE_TEXT.search(parameter.text))


def _has_date_format(shape: Shape) -> bool:
    return any(name in ("date", "date-time") for name in shape.values("format"))


def _shows_format(parameter: _Parameter) -> bool:
    value, text = parameter.value, parameter.text
    has_format = value.values("format") or value.values("pattern") or _FORMAT.search(text)
    given = [example for key in ("examples", "example", "default") for example in value.values(key)]
    return bool(has_format and (any(given) or _EXAMPLE.search(text)))


def _takes_anything(shape: Shape) -> bool:
    """The gateway closes a schema that is silent. A map with typed values is open on purpose."""
    return shape.allows_extras and (shape.lists_properties or not any(shape.extras.schemas))


def _is_free_form(shape: Shape) -> bool:
    is_limited = shape.lists_properties or shape.values("additionalProperties")
    return "object" in shape.listed("type") and not is_limited
