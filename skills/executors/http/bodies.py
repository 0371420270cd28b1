"""Writing a request's body as JSON, a form, multipart, XML or plain bytes."""

import base64
import mimetypes
from collections.abc import Iterator
from typing import Any

import httpx2

from skills.core import jsontext
from skills.core.shapes import Shape
from skills.executors.http import styles, xml
from skills.registry.kinds.http import DEFAULT_MEDIA

# A part's file name, content and media type.
_Part = tuple[str | None, bytes, str | None]


def encode(body: Any, spec: dict[str, Any], shape: Shape) -> tuple[bytes, str]:
    """The bytes and their media type. `shape` describes the body."""
    kind, rules = spec.get("body", "json"), spec.get("encoding", {})
    if kind not in DEFAULT_MEDIA or (kind in ("form", "multipart") and not isinstance(body, dict)):
        kind = "json"
    media_type = spec.get("content_type", DEFAULT_MEDIA[kind])
    if kind == "multipart":
        return _multipart(body, rules, media_type)
    if kind == "raw":
        _name, content, own_type = _file("body", body)
        is_text = media_type.startswith("text/") and ";" not in media_type and not content.isascii()
        suffix = "; charset=utf-8" if is_text and isinstance(body, str) else ""
        return content, own_type or media_type + suffix
    if kind == "form":
        text = "&".join(map("=".join, styles.fields(body, rules, set(shape.properties), styles.escape)))
    elif kind == "xml":
        text = body if isinstance(body, str) else xml.document(body, shape)
    else:
        text = jsontext.dumps(body)
    return text.encode(), media_type


def _multipart(body: dict[str, Any], rules: dict[str, styles.Rule], media_type: str) -> tuple[bytes, str]:
    parts = [part for name, value in body.items() for part in _parts(name, value, rules.get(name, {}))]
    request = httpx2.Request("POST", "/", files=parts)
    boundary = request.headers.get("Content-Type", "boundary=empty").partition("boundary=")[2]
    return request.read() or b"--empty--\r\n", f"{media_type.partition(';')[0]}; boundary={boundary}"


def _parts(name: str, value: Any, rule: styles.Rule) -> Iterator[tuple[str, _Part]]:
    if rule.get("style") not in (None, "json"):
        yield from ((key, (None, text.encode(), None)) for key, text in styles.pairs(name, value, rule))
        return
    is_json = rule.get("style") == "json"
    for item in value if isinstance(value, list) and not is_json else [value]:
        if item is None:
            continue
        if rule.get("file"):
            file_name, content, own_type = _file(name, item)
            guessed = mimetypes.guess_type(file_name or "")[0] or DEFAULT_MEDIA["raw"]
            yield name, (file_name or name, content, own_type or rule.get("content_type", guessed))
        elif is_json or isinstance(item, dict | list):
            yield name, (None, jsontext.dumps(item).encode(), rule.get("content_type", DEFAULT_MEDIA["json"]))
        else:
            yield name, (None, styles.text(item).encode(), rule.get("content_type"))


def _file(name: str, value: Any) -> _Part:
    if not isinstance(value, dict) or not value.keys() & {"text", "base64"}:
        return None, styles.text(value).encode(), None
    media_type = str(value.get("content_type") or "").strip()
    if not (media_type.isascii() and media_type.isprintable()):
        raise styles.unsendable(f"{name}.content_type can hold only printable ASCII.")
    try:
        encoded = "".join(str(value.get("base64", "")).split())
        content = base64.b64decode(encoded, validate=True) or styles.text(value.get("text", "")).encode()
    except ValueError:
        raise styles.unsendable(f"{name}.base64 is not valid Base64.") from None
    return str(value.get("filename") or ""), content, media_type
