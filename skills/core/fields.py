import json
from typing import Any

from django.db import models

from skills.core import jsontext


class JSONText(models.Field):
    """JSON kept as text, because jsonb reorders a schema's properties and refuses NUL."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return None if value is None else json.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else jsontext.dumps(value)
