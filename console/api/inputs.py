"""Reading requests. Types are checked here, and meaning by the domain."""

from collections.abc import Mapping
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext as _
from rest_framework import serializers

from skills.access import principals
from skills.access.models import Principal, Team
from skills.core.reasons import unknown_name

MAX_ITEMS = 10_000


class Input(serializers.Serializer):
    """A null counts as absent, unless the field gives null a meaning."""

    def to_internal_value(self, data: Mapping[str, Any]) -> dict[str, Any]:
        lists = {k: field for k, field in self.fields.items() if isinstance(field, serializers.ListField)}
        if isinstance(data, QueryDict):
            data = {name: data.getlist(name) if name in lists else data[name] for name in data}
        # A list field checks its length only after it has worded an error for each item.
        for name, field in lists.items():
            most = field.max_length or MAX_ITEMS
            if isinstance(items := data.get(name), list) and len(items) > most:
                reason = field.error_messages["max_length"].format(max_length=most)
                raise serializers.ValidationError({name: reason})
        nullable = {name for name, field in self.fields.items() if field.allow_null}
        return super().to_internal_value({k: v for k, v in data.items() if v is not None or k in nullable})


class ClosedInput(Input):
    """For requests in which a misspelt field would silently do too little, or allow too much."""

    def to_internal_value(self, data: Mapping[str, Any]) -> dict[str, Any]:
        if unknown := [name for name in data if name not in self.fields]:
            raise serializers.ValidationError(dict.fromkeys(unknown, unknown_name(self.fields)))
        return super().to_internal_value(data)


class Text(serializers.CharField):
    """A string, kept as typed."""

    def __init__(self, **kwargs: Any) -> None:
        kwargs.setdefault("allow_blank", not kwargs.get("required", "default" not in kwargs))
        super().__init__(trim_whitespace=False, **kwargs)

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return data


class Label(serializers.CharField):
    """A version's label. Most look like numbers, so a number is taken too."""


class Id(serializers.IntegerField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=2**63 - 1, **kwargs)


class Flag(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            self.fail("invalid")
        return data


class Note(Text):
    """A comment or a reason, for the audit log."""

    def __init__(self) -> None:
        super().__init__(default="", max_length=4000)


class TeamName(Text):
    def run_validation(self, data: Any = serializers.empty) -> Team | None:
        if not (name := super().run_validation(data)):
            return None
        if team := principals.find_team(name):
            return team
        raise serializers.ValidationError(_("There is no team of this name."))


class PrincipalName(Text):
    def run_validation(self, data: Any = serializers.empty) -> Principal | None:
        if not (name := super().run_validation(data)):
            return None
        if principal := principals.find(name):
            return principal
        raise serializers.ValidationError(_("There is no person or agent of this name."))


class ReasonSerializer(Input):
    reason = Note()
