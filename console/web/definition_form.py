"""A version's definition as a form."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from console.web.forms import Form, JSONObject, Tags, TeamChoice, Text
from console.web.outline import KINDS
from console.web.words import FIELDS
from skills.access.models import Effect
from skills.core import jsontext
from skills.registry import definition, kinds
from skills.registry.kinds.http import METHODS

_AS_THEY_ARE = ("description", *definition.GUIDANCE, "domain", "effect")
_SCHEMAS = ("parameters", "result_schema")
# The common settings have fields of their own. The rest of each object is sent as JSON, which
# the page's scripts put forms over.
_LIFTED = {"executor": ("type", "method", "url", "instructions"), "policy": ("timeout_seconds", "retries")}
_OF_KIND = {"http": ("method", "url"), "mcp": ("url",), "instructions": ("instructions",)}


@cache
def _settings_of(kind: str) -> frozenset[str]:
    return frozenset(import_module(f"{kinds.__name__}.{kind}").SPEC["properties"])


class DefinitionForm(Form):
    description = Text(
        FIELDS["description"],
        4,
        required=True,
        help_text=_("What it does. Models choose a skill by this text."),
    )
    when_to_use = Text(FIELDS["when_to_use"])
    when_not_to_use = Text(FIELDS["when_not_to_use"])
    preconditions = Text(FIELDS["preconditions"])
    on_failure = Text(FIELDS["on_failure"])
    examples = Text(FIELDS["examples"], 3, help_text=_("What a user might ask, one request per line."))
    domain = forms.CharField(
        label=FIELDS["domain"],
        required=False,
        help_text=_("A grant can cover a whole domain."),
        widget=forms.TextInput({"list": "domains"}),
    )
    effect = forms.ChoiceField(
        label=FIELDS["effect"],
        choices=Effect.choices,
        help_text=_("A destructive skill needs a grant that names it."),
    )
    parameters = JSONObject(
        _("Parameters as JSON Schema"),
        7,
        help_text=_("Unknown arguments are refused unless it sets additionalProperties."),
    )
    result_schema = JSONObject(FIELDS["result_schema"], 4, help_text=_("Optional JSON Schema."))
    type = forms.ChoiceField(label=_("Runs as"), choices=list(KINDS.items()))
    method = forms.ChoiceField(label=_("Method"), required=False, choices=[(m, m) for m in METHODS])
    url = forms.CharField(
        label=_("URL"), required=False, help_text=_("{name} takes the argument of that name.")
    )
    instructions = Text(_("Instructions"), 16, help_text=_("What a call returns. Markdown is usual."))
    executor = JSONObject(
        _("More executor settings"), 4, help_text=_("As JSON. Settings of other kinds are not saved.")
    )
    # Not number inputs: a browser refuses to send a bad number even while it is hidden.
    timeout_seconds = forms.FloatField(
        label=_("Timeout in seconds"),
        required=False,
        widget=forms.TextInput({"inputmode": "decimal", "placeholder": definition.Policy.timeout_seconds}),
    )
    retries = forms.IntegerField(
        label=_("Retries"),
        required=False,
        widget=forms.TextInput({"inputmode": "numeric", "placeholder": definition.Policy.retries}),
    )
    policy = JSONObject(_("More policy settings"), 4, help_text=_("JSON. It also takes max_result_bytes."))
    # What the editor started from, so that a stale form cannot overwrite newer work.
    revision = forms.IntegerField(required=False, min_value=0, max_value=2**31 - 1, widget=forms.HiddenInput)

    def clean(self) -> None:
        """What the chosen kind hides cannot stop the save."""
        data, kind = self.cleaned_data, self.cleaned_data.get("type")
        if kind == "external":
            hidden = ("executor", "policy", *_LIFTED["policy"])
            for name in hidden:
                self.errors.pop(name, None)
                data[name] = None
            self.changed_data = [name for name in self.changed_data if name not in hidden]
        elif kind and data.get("executor"):
            foreign = set().union(*map(_settings_of, kinds.NAMES)) - _settings_of(kind)
            if {kind, self.initial.get("type")} == {"python", "instructions"}:
                # One's package is code and the other's is reading matter.
                foreign.add("package")
            data["executor"] = {key: value for key, value in data["executor"].items() if key not in foreign}

    def changes(self) -> dict[str, Any]:
        """Only what was touched: a form would mangle some texts, such as an example of two lines."""
        data, touched = self.cleaned_data, set(self.changed_data)
        fields = {name: data[name] for name in (*_AS_THEY_ARE, *_SCHEMAS) if name in touched}
        if "examples" in touched:
            fields["examples"] = [line.strip() for line in data["examples"].split("\n") if line.strip()]
        for whole, lifted in _LIFTED.items():
            if touched & {whole, *lifted} or not self.initial.get("description"):
                used = ("type", *_OF_KIND.get(data["type"], ())) if whole == "executor" else lifted
                own = {name: data[name] for name in used if data[name] not in (None, "")}
                if own.get("type") == "http" and not (data["url"] or data[whole] or self.initial.get("url")):
                    own = {"type": "external"}
                fields[whole] = own | (data[whole] or {})
        return fields

    def field_for(self, place: str) -> str | None:
        whole, _dot, part = place.partition(".")
        return part if part in _LIFTED.get(whole, ()) else super().field_for(place)


class DraftForm(DefinitionForm):
    """Carries what it first showed, so that only this editor's changes are saved over someone else's."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            field.show_hidden_initial = name != "revision"


class RegistrationForm(DefinitionForm):
    name = forms.CharField(label=_("Name"), help_text=_("Such as order.track. It cannot be changed later."))
    tags = Tags()
    team = TeamChoice()


def initial(whole: Mapping[str, Any]) -> dict[str, Any]:
    values = {name: whole[name] for name in _AS_THEY_ARE} | {"examples": "\n".join(whole["examples"])}
    objects = {name: whole[name] for name in _SCHEMAS}
    for name, lifted in _LIFTED.items():
        values |= {key: value for key, value in whole[name].items() if key in lifted}
        objects[name] = {key: value for key, value in whole[name].items() if key not in lifted}
    values["method"] = values.get("method", "POST").upper()
    return values | {name: jsontext.pretty(value) if value else "" for name, value in objects.items()}
