"""Writing answers."""

from typing import Any

from rest_framework import serializers

from skills.core.fields import JSONText


class Row(serializers.ModelSerializer):
    serializer_field_mapping = {
        **serializers.ModelSerializer.serializer_field_mapping,
        JSONText: serializers.JSONField,
    }

    def include_extra_kwargs(self, kwargs: Any, extra_kwargs: Any) -> Any:
        return super().include_extra_kwargs(kwargs, {"read_only": True, **extra_kwargs})


def name_of(path: str) -> serializers.CharField:
    """The name or label of a related row, or null without one."""
    return serializers.CharField(source=path, allow_null=True, read_only=True)


def texts(**kwargs: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **kwargs)
