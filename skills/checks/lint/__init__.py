"""What makes a definition hard for a model to choose or to call, each with a fix."""

from collections.abc import Mapping
from typing import Any

from skills.checks.lint import hazards, naming, parameters, wording
from skills.checks.lint.rules import RULES, Remark

__all__ = ["RULES", "Remark", "remarks"]


def remarks(name: str, whole: Mapping[str, Any]) -> list[Remark]:
    found = [
        *hazards.remarks(name, whole),
        *naming.remarks(name, whole["description"]),
        *wording.remarks(whole),
        *parameters.remarks(whole["parameters"]),
    ]
    # Remarks name parameters, and a name can hold anything.
    return [Remark(r.rule, *map(hazards.masked, (r.field, r.message, r.fix))) for r in found]
