"""The body of an error, and the refusals that invoke shares with the other routes."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from skills.core.errors import Invalid, Problem

MAX_PROBLEMS = 100


def error(message: str, problems: Sequence[Problem] = ()) -> dict[str, Any]:
    return {"message": message, "errors": list(problems)}


def no_key() -> str:
    return _("Send a valid API key as “Authorization: Bearer KEY”. An expired or revoked key does not work.")


def not_an_object() -> Invalid:
    return Invalid.at("body", _("Must be a JSON object."))
