"""The settings of a skill that is a text for the model to follow, such as an Agent Skill."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from skills.core.schemas import Schema
from skills.packages import contents

SPEC: Schema = {
    "required": ["instructions"],
    "properties": {
        "instructions": {"type": "string"},
        # The bundled files.
        "package": {"type": "string", "pattern": r"^[0-9a-f]{64}\Z"},
        # The rest of a SKILL.md's frontmatter, kept for the reviewer and for export.
        "frontmatter": {"type": "object", "additionalProperties": True},
    },
}


def faults(executor: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if "package" in executor and not contents.exists(executor["package"]):
        yield "package", _("No package has this digest. Import its folder or zip.")
