"""An operation's parameters as arguments, each with its place in the request."""

from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from skills.core.schemas import Schema
from skills.importers.openapi import keywords
from skills.importers.openapi.source import Source, Unusable, listed, mapping, text
from skills.registry.kinds import http

# Where two parameters share a name, the earlier place keeps it.
_PLACES = ("path", "query", "header", "cookie")
_SCALARS = {"string", "integer", "number", "boolean", "null"}


@dataclass
class Inputs:
    """`properties` holds schemas as the document gives them, and `rules` the other keywords beside it."""

    properties: dict[str, Any] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    rules: Schema = field(default_factory=dict)
    in_body: set[str] = field(default_factory=set)
    mapping: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def add(self, name: str, schema: Any, place: str, *, required: bool) -> str:
        while name in self.properties:
            name = f"{place}_{name}"
        self.properties[name] = schema
        if required:
            self.required.append(name)
        return name

    @property
    def schema(self) -> Schema:
        required = {"required": self.required} if self.required else {}
        return {"type": "object", "properties": self.properties, **required, **self.rules}


def declared(source: Source, *holders: dict[str, Any]) -> list[dict[str, Any]]:
    """The parameters of a path and of its operation, which may replace them."""
    found = {}
    for entry in (entry for holder in holders for entry in listed(holder.get("parameters"))):
        parameter = source.follow(entry)
        name, place = text(parameter.get("name")), text(parameter.get("in")).lower()
        place = "formData" if place == "formdata" else place
        if place not in (*_PLACES, "body", "formData") or not (name or place == "body"):
            reason = _("The parameter “%(name)s” needs a name, and `in`: path, query, header or cookie.")
            raise Unusable(reason % {"name": name[:64]})
        found[place, name.lower() if place == "header" else name] = parameter | {"name": name, "in": place}
    return list(found.values())


def from_parameters(
    source: Source, path: str, parameters: list[dict[str, Any]], supplied: set[tuple[str, str]]
) -> Inputs:
    """`supplied` holds the places and lower-case names that a secret fills."""
    inputs = Inputs()
    placeholders = dict.fromkeys(http.PLACEHOLDER.findall(path))
    named = {p["name"] for p in parameters if p["in"] == "path"}
    implied = [
        {"name": n, "in": "path", "schema": {"type": "string"}} for n in placeholders if n not in named
    ]
    for parameter in sorted([*parameters, *implied], key=lambda p: _PLACES.index(p["in"])):
        name, place = parameter["name"], parameter["in"]
        if (place == "path" and name not in placeholders) or not http.can_send(place, name):
            warning = _("The %(place)s parameter %(name)s cannot be sent, and was left out.")
            inputs.warnings.append(warning % {"place": place, "name": name[:64]})
            continue
        kind, media = next(iter(mapping(parameter.get("content")).items()), ("", parameter))
        schema = mapping(media).get("schema", {})
        is_required = parameter.get("required") in (True, "true") and (place, name.lower()) not in supplied
        argument = inputs.add(name, noted(schema, parameter), place, required=is_required or place == "path")
        rule: dict[str, Any] = {"name": name} if argument != name else {}
        if "json" in kind:
            rule["style"] = "json"
        elif not _is_scalar(source, schema) or parameter.get("style") in ("label", "matrix"):
            rule |= layout(parameter, "form" if place in ("query", "cookie") else "simple")
        inputs.mapping[argument] = {"in": place, **rule} if rule else place
    return inputs


def noted(schema: Any, holder: dict[str, Any]) -> Any:
    """With what a parameter or a body says about its schema."""
    notes = {key: holder[key] for key in ("description", "example", "deprecated") if holder.get(key)}
    return {"allOf": [schema], **notes} if notes else schema


def layout(given: dict[str, Any], default: str) -> dict[str, Any]:
    style = given["style"] if given.get("style") in http.STYLES else default
    explode = given.get("explode")
    return {"style": style, "explode": explode if isinstance(explode, bool) else style == "form"}


def _is_scalar(source: Source, node: Any) -> bool:
    schema = source.flat(node)
    branches = [source.flat(branch) for branch in schema.get("anyOf", ())] or [schema]
    return all(keywords.types(branch) and set(keywords.types(branch)) <= _SCALARS for branch in branches)
