"""Forms only translate. The checks are in the domain, and its refusals land beside the field."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from skills.access.models import Team
from skills.core import jsontext
from skills.core.errors import Conflict, Forbidden, Invalid

MAX_COMMENT = 4000


class Form(forms.Form):
    @classmethod
    def of(cls, request: HttpRequest, **kwargs: Any) -> Any:
        if request.method == "POST":
            return cls(request.POST, request.FILES, **kwargs)
        return cls(**kwargs)

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        try:
            yield
        except Invalid as invalid:
            for problem in invalid.problems:
                name = self.field_for(problem["field"])
                exact = name and problem["field"].rpartition(".")[2] == name
                self.add_error(name, problem["reason"] if exact else "{field}: {reason}".format(**problem))
        except (Conflict, Forbidden) as refusal:
            self.add_error(None, str(refusal))

    def field_for(self, place: str) -> str | None:
        head = re.split(r"[.\[]", place)[0]
        return head if head in self.fields else None

    def required_data(self) -> dict[str, Any]:
        """For a dialog, which has no page of its own to show errors on."""
        if not self.is_valid():
            raise Invalid([{"field": name, "reason": str(texts[0])} for name, texts in self.errors.items()])
        return self.cleaned_data

    @property
    def status(self) -> int:
        return 400 if self.errors else 200


class Text(forms.CharField):
    def __init__(self, label: Any, rows: int = 2, required: bool = False, **kwargs: Any) -> None:
        super().__init__(label=label, required=required, widget=forms.Textarea({"rows": rows}), **kwargs)

    def to_python(self, value: Any) -> Any:
        # Browsers send every line break as CR LF.
        return re.sub(r"\r\n?", "\n", super().to_python(value) or "")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class JSONObject(Text):
    def __init__(self, label: Any, rows: int = 6, **kwargs: Any) -> None:
        super().__init__(label, rows, **kwargs)
        self.widget.attrs |= {"class": "code", "spellcheck": "false"}

    def clean(self, value: Any) -> Any:
        if not (text := super().clean(value)):
            return None
        try:
            parsed = jsontext.loads(text)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        if not isinstance(parsed, dict):
            raise forms.ValidationError(_("Write a JSON object, in braces."))
        return parsed


class Tags(forms.CharField):
    def __init__(self) -> None:
        super().__init__(label=_("Tags"), required=False, help_text=_("Separated by commas."))

    def clean(self, value: Any) -> list[str]:
        return re.split("[,，、]", super().clean(value))


class TeamChoice(forms.ModelChoiceField):
    def __init__(self) -> None:
        super().__init__(Team.objects.all(), label=_("Team"), required=False, empty_label=_("No team"))


class WriteOnly(forms.Textarea):
    """Not a password field, which would drop the line breaks of a private key."""

    def __init__(self) -> None:
        super().__init__({"rows": 2, "autocomplete": "off", "spellcheck": "false"})

    def format_value(self, value: Any) -> None:
        return None


class ReasonForm(Form):
    reason = Text(_("Reason"), max_length=MAX_COMMENT)


def reason(request: HttpRequest) -> str:
    return ReasonForm(request.POST).required_data()["reason"]
