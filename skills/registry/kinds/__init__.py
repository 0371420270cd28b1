"""The settings of each kind of skill. A kind has a module here, and one in `skills.executors` that runs it.

The module's `SPEC` is the schema of the settings, and `faults` finds what a schema cannot.
"""

from functools import cache
from importlib import import_module
from typing import Any

from django.utils.translation import gettext as _

from skills.core.errors import Problem
from skills.core.validation import Checker

NAMES = ("external", "http", "instructions", "mcp", "python", "workflow")


@cache
def _checker(kind: str) -> Checker:
    spec = import_module(f"{__name__}.{kind}").SPEC
    spec = {**spec, "properties": {"type": {}, **spec["properties"]}}
    return Checker({"properties": {"executor": spec}}, subject="executor")


def executor_problems(executor: dict[str, Any]) -> list[Problem]:
    kind = executor.get("type")
    if kind not in NAMES:
        reason = _("Must be one of: %(values)s.") % {"values": ", ".join(NAMES)}
        return [{"field": "executor.type", "reason": reason}]
    return _checker(kind).problems({"executor": executor}) or [
        {"field": f"executor.{field}", "reason": reason}
        for field, reason in import_module(f"{__name__}.{kind}").faults(executor)
    ]
