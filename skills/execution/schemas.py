"""A version's schemas, compiled once per process, and what a call does with them."""

from functools import lru_cache
from typing import Any

from skills.access.models import Effect
from skills.core import jsontext
from skills.core.errors import Invalid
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
        return _parsed(arguments), []
    return repair(arguments, of_arguments(version), may_complete=version.effect == Effect.READ)


def redactor_for(version: Version | None, arguments: Any, parent: Redactor | None = None) -> Redactor:
    redactor = Redactor(parent)
    redactor.learn(arguments, of_arguments(version).shape)
    return redactor


def check_result(version: Version, result: Any) -> None:
    if not version.result_schema:
        return
    if problems := _checker(jsontext.dumps(version.result_schema), "result").problems(result):
        message = "The skill ran, but its result does not fit its schema. {field}: {reason}"
        detail = f"{Invalid(problems)}\n\n{jsontext.dumps(result)[:4000]}"
        raise Failure("INVALID_RESULT", message.format(**problems[0]), recoverable=False, detail=detail)
