"""A version's schemas, compiled once per process, and what a call does with them."""

from functools import lru_cache
from typing import Any

from skills.access.models import Effect
from skills.core import jsontext
from skills.core.errors import Invalid
from skills.core.portable import keys
from skills.core.redaction import Redactor
from skills.core.repair import repair
from skills.core.shapes import Shape
from skills.core.validation import Checker
from skills.executors.base import Failure
from skills.registry.models import Version


@lru_cache(maxsize=8192)
def _checker(schema: str, subject: str) -> Checker:
    # An upstream that adds a field to its results has not broken anything.
    return Checker(jsontext.loads(schema), subject=subject, closed=subject == "arguments")


def of_arguments(version: Version | None) -> Checker:
    return _checker(jsontext.dumps(version.parameters if version else {}), "arguments")


def result_shape(version: Version) -> Shape:
    return _checker(jsontext.dumps(version.result_schema or {}), "result").shape


def as_sent(arguments: Any) -> Any:
    """Parsed if they parse, and otherwise as they came."""
    try:
        return _parsed(arguments)
    except Invalid:
        return arguments


def _parsed(arguments: Any) -> Any:
    if not isinstance(arguments, str):
        return {} if arguments is None else arguments
    try:
        return jsontext.loads(arguments) if arguments.strip() else {}
    except ValueError as error:
        raise Invalid.at("arguments", str(error)) from None


def repaired(version: Version, arguments: Any) -> tuple[Any, list[dict[str, str]]]:
    if not version.rules.repair:
        return keys.restore(_parsed(arguments), of_arguments(version)), []
    return repair(arguments, of_arguments(version), may_complete=version.effect == Effect.READ)


def redactor_for(version: Version | None, arguments: Any, parent: Redactor | None = None) -> Redactor:
    redactor, checker = Redactor(parent), of_arguments(version)
    redactor.learn(keys.restore(arguments, checker), checker.shape)
    # A refused call is logged as it was sent, so the stand-in for a secret name is secret too.
    if names := keys.originals(checker):
        secret = tuple(new for new, old in names.items() if redactor.value({old: "?"}) != {old: "?"})
        redactor.learn(arguments, _marking(secret))
    return redactor


@lru_cache(maxsize=1024)
def _marking(names: tuple[str, ...]) -> Shape:
    return Shape({"properties": {name: {"x-sensitive": True} for name in names}})


def check_result(version: Version, result: Any) -> None:
    if not version.result_schema:
        return
    if problems := _checker(jsontext.dumps(version.result_schema), "result").problems(result):
        message = "The skill ran, but its result does not fit its schema. {field}: {reason}"
        detail = f"{Invalid(problems)}\n\n{jsontext.dumps(result)[:4000]}"
        raise Failure("INVALID_RESULT", message.format(**problems[0]), recoverable=False, detail=detail)
