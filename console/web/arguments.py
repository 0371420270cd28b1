"""A form made from a version's schema. It only translates: the gateway repairs and checks, as for a model."""

import re
from itertools import islice
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from console.web.forms import Form, JSONObject, Text
from skills.core import jsontext
from skills.core.shapes import Shape
from skills.registry.models import Version

_MAX_FIELDS = 60
_MAX_CHOICES = 500


class _Json(forms.CharField):
    def clean(self, value: Any) -> Any:
        """In a list, so that a typed null is told from a field that was left empty."""
        if not (text := super().clean(value)):
            return []
        try:
            return [jsontext.loads(text)]
        except ValueError as error:
            return self.unreadable(text, error)

    def unreadable(self, text: str, error: ValueError) -> list[Any]:
        raise forms.ValidationError(str(error))


class _Scalar(_Json):
    def unreadable(self, text: str, error: ValueError) -> list[Any]:
        return [text]


class _String(Text):
    def clean(self, value: Any) -> Any:
        return [text] if (text := super().clean(value)) else []


class ArgumentsForm(Form):
    raw = JSONObject(
        gettext_lazy("Arguments as JSON"),
        rows=4,
        help_text=gettext_lazy(
            "For what the fields cannot hold. A name that is given here replaces its field."
        ),
    )

    def __init__(self, *args: Any, version: Version, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        shape = Shape(version.parameters)
        required = set(shape.listed("required"))
        # A parameter's name may be any text, and may be that of another field.
        self._keys = {
            name: f"a{jsontext.digest(name)[:10]}" for name in islice(shape.properties, _MAX_FIELDS)
        }
        for name, key in self._keys.items():
            self.fields[key] = _field(name, shape.properties[name], name in required)

    @property
    def parameters(self) -> list[forms.BoundField]:
        return [self[key] for key in self._keys.values()]

    @property
    def arguments(self) -> dict[str, Any]:
        typed = {name: value for name, key in self._keys.items() for value in self.cleaned_data[key]}
        return typed | (self.cleaned_data["raw"] or {})

    def field_for(self, place: str) -> str | None:
        return self._keys.get(place) or self._keys.get(re.split(r"[.\[]", place)[0])

    def show(self, problems: list[dict[str, str]]) -> None:
        for problem in problems:
            place = problem["field"]
            text = problem["reason"] if place in self._keys else "{field}: {reason}".format(**problem)
            self.add_error(self.field_for(place), text)


def _field(name: str, shape: Shape, is_required: bool) -> forms.Field:
    types = sorted(set(shape.listed("type")) - {"null"})
    choices = [*shape.listed("enum"), *shape.values("const")]
    choices = choices or ([True, False] if types == ["boolean"] else [])
    facts = [_("required") if is_required else _("optional"), *types, *map(str, shape.values("format")[:1])]
    facts += [_("default %(value)s") % {"value": _shown(value)} for value in shape.values("default")[:1]]
    field: forms.Field
    if 0 < len(choices) <= _MAX_CHOICES:
        options = {"": "", **{jsontext.dumps(choice): _shown(choice) for choice in choices}}
        field = _Json(label=name, required=False, widget=forms.Select(choices=list(options.items())))
    elif types == ["string"]:
        field = _String(name, rows=1, strip=False)
    elif set(types) <= {"integer", "number", "boolean", "string"}:
        field = _Scalar(label=name, required=False)
    else:
        hint = "[]" if types == ["array"] else "{}"
        attributes = {"rows": 2, "class": "code", "spellcheck": "false", "placeholder": hint}
        field = _Json(label=name, required=False, widget=forms.Textarea(attributes))
        facts.append(_("as JSON"))
    field.help_text = " ".join([*map(str, shape.values("description")[:1]), f"({', '.join(facts)})"])
    return field


def _shown(value: Any) -> str:
    return jsontext.storable(value if value and isinstance(value, str) else jsontext.dumps(value), 120)
