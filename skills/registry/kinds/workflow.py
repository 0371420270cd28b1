"""The settings of a skill that is made of other skills."""

from collections.abc import Iterator
from typing import Any

import jmespath
from django.utils.translation import gettext as _

from skills.core import expressions
from skills.core.schemas import Schema

MAX_STEPS = 32
MAX_PARALLEL = 8

Step = dict[str, Any]

_EXPRESSION: Schema = {"type": "string", "minLength": 1, "maxLength": 2000}
_NAME: Schema = {"type": "string", "minLength": 1, "maxLength": 128, "pattern": r"^[^\x00]*\Z"}
_STEP: Schema = {
    # An id can follow `steps.` without quotes.
    "id": {"type": "string", "pattern": r"^[A-Za-z_][A-Za-z0-9_]{0,63}\Z"},
    "skill": _NAME,
    "version": _NAME,
    "arguments": {**_EXPRESSION, "type": ["object", "string"], "additionalProperties": _EXPRESSION},
    "literals": {"type": "object"},
    "when": _EXPRESSION,
    "on_error": {"enum": ["fail", "continue"]},
    "default": {},
}
_GROUP: Schema = {
    "type": "array",
    "minItems": 1,
    "maxItems": MAX_PARALLEL,
    "items": {"type": "object", "required": ["id", "skill"], "properties": _STEP},
}

SPEC: Schema = {
    "required": ["steps"],
    "properties": {
        "steps": {
            "type": "array",
            "minItems": 1,
            "maxItems": MAX_STEPS,
            "items": {
                "type": "object",
                "properties": {**_STEP, "parallel": _GROUP},
                "if": {"required": ["parallel"]},
                "else": {"required": ["id", "skill"]},
            },
        },
        "output": _EXPRESSION,
    },
}

# The children of these see the same data as the node itself. Of any other, only the first child does.
_SAME_SCOPE = (
    *("multi_select_dict", "multi_select_list", "function_expression"),
    *("or_expression", "and_expression", "comparator"),
)


def stages(executor: dict[str, Any]) -> list[list[Step]]:
    """In the order of running. The steps of one stage run at the same time."""
    return [entry.get("parallel", [entry]) for entry in executor["steps"]]


def placed(executor: dict[str, Any]) -> Iterator[tuple[str, Step]]:
    """Each step with the name of its field."""
    for index, entry in enumerate(executor["steps"]):
        if "parallel" in entry:
            yield from ((f"steps[{index}].parallel[{n}]", step) for n, step in enumerate(entry["parallel"]))
        else:
            yield f"steps[{index}]", entry


def faults(executor: dict[str, Any]) -> Iterator[tuple[str, str]]:
    stage_of = {id(step): number for number, stage in enumerate(stages(executor)) for step in stage}
    steps = dict(placed(executor))
    if len(steps) > MAX_STEPS:
        yield "steps", _("A workflow may have %(limit)d steps at most.") % {"limit": MAX_STEPS}
        return
    for index, entry in enumerate(executor["steps"]):
        if "parallel" in entry and len(entry) > 1:
            yield f"steps[{index}]", _("A group holds nothing but its list of parallel steps.")
    ids: set[str] = set()
    for field, step in steps.items():
        if step["id"] in ids:
            yield f"{field}.id", _("Another step has this id.")
        ids.add(step["id"])
        earlier = {other["id"] for other in steps.values() if stage_of[id(other)] < stage_of[id(step)]}
        yield from ((f"{field}.{name}", fault) for name, fault in _step_faults(step, earlier))
    if "output" in executor and (fault := _expression_fault(executor["output"], ids)):
        yield "output", fault


def _step_faults(step: Step, earlier: set[str]) -> Iterator[tuple[str, str]]:
    written = {name: step[name] for name in ("when", "arguments") if isinstance(step.get(name), str)}
    if isinstance(step.get("arguments"), dict):
        written |= {f"arguments.{name}": text for name, text in step["arguments"].items()}
    for field, text in written.items():
        if fault := _expression_fault(text, earlier):
            yield field, fault
    for name in step.get("literals", {}):
        if f"arguments.{name}" in written:
            yield f"literals.{name}", _("This argument is also given by an expression.")


def _expression_fault(text: str, finished: set[str]) -> str:
    if fault := expressions.fault(text):
        return fault
    tree = jmespath.compile(text).parsed
    if _negates_too_little(tree):
        return _("JMESPath reads !a.b as (!a).b, which is always null. Write !(a.b).")
    for first, *rest in _references(tree):
        if first not in ("input", "steps"):
            return _("Start with input or steps. For a fixed value, use Fixed text, literals or 'quotes'.")
        if first == "steps" and rest and rest[0] not in finished:
            return _("No step named %(id)s has finished at this point.") % {"id": rest[0]}
    return ""


def _negates_too_little(node: Any) -> bool:
    if not isinstance(node, dict):
        return False
    if node["type"] == "subexpression" and node["children"][0]["type"] == "not_expression":
        return True
    return any(map(_negates_too_little, node["children"]))


def _references(node: Any) -> Iterator[list[str]]:
    """The first names of each path that starts at the root of the data."""
    if not isinstance(node, dict) or node["type"] == "expref":
        return
    children = node["children"]
    if node["type"] == "field":
        yield [node["value"]]
    elif node["type"] in ("subexpression", "pipe") and children[0]["type"] == "field":
        yield from ([children[0]["value"], *path] for path in list(_references(children[1])) or [[]])
    else:
        for child in children if node["type"] in _SAME_SCOPE else children[:1]:
            yield from _references(child)
