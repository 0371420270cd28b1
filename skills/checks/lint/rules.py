"""The rules by name, and what one of them reports."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext_lazy as _

RULES: dict[str, Any] = {
    "secret": _("Text that looks like a secret"),
    "hidden_characters": _("Hidden characters"),
    "name": _("A name that is not verb_noun or domain.action"),
    "vague": _("A vague description"),
    "no_trigger": _("Nothing on when to use it"),
    "only_exclusions": _("Only exclusions"),
    "over_512_bytes": _("A description over 512 bytes"),
    "over_1024_bytes": _("A description over 1,024 bytes"),
    "no_examples": _("No example requests"),
    "undescribed_parameter": _("Parameters without a description"),
    "too_many_parameters": _("Too many parameters"),
    "deep_parameters": _("Deeply nested parameters"),
    "date_format": _("Dates without a format and an example"),
    "open_schema": _("An open schema"),
    "no_result_description": _("Nothing on the result"),
}


@dataclass(frozen=True)
class Remark:
    rule: str
    field: str
    message: str
    fix: str
