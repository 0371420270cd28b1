"""A tool's answer as a skill's result: a plain value where that loses nothing, else MCP's own shape."""

from typing import Any

from skills.core import jsontext
from skills.core.redaction import Redactor
from skills.executors.base import Failure


def read(answer: dict[str, Any], redactor: Redactor) -> Any:
    blocks, structured = answer["content"], answer["structuredContent"]
    texts = [block["text"] for block in blocks if block["type"] == "text"]
    if answer["isError"]:
        said = "\n".join(texts).strip()
        if not said and structured is not None:
            said = jsontext.dumps(redactor.value(structured))
        message = said or "The tool failed, and gave no reason."
        raise Failure("TOOL_ERROR", message, kind="business", recoverable=False, detail=said)
    if len(texts) == len(blocks):
        if not texts or (structured is not None and _repeat(texts, structured)):
            return structured
        if structured is None and len(texts) == 1:
            # The text 1.10 is not the number 1.1.
            return parsed if isinstance(parsed := _parsed(texts[0]), dict | list) else texts[0]
    return {"content": blocks} | ({} if structured is None else {"structuredContent": structured})


def _repeat(texts: list[str], structured: Any) -> bool:
    """The SDKs put a value that is no object under `result`, and give each item of a list its own block."""
    readings = [[structured]]
    if isinstance(structured, dict) and structured.keys() == {"result"}:
        structured = structured["result"]
        readings.append([structured])
    if isinstance(structured, list):
        readings.append(structured)
    return any(
        len(values) == len(texts)
        and all(value == text or value == _parsed(text) for text, value in zip(texts, values, strict=True))
        for values in readings
    )


def _parsed(text: str) -> Any:
    try:
        return jsontext.loads(text, lenient=True)
    except ValueError:
        return text
