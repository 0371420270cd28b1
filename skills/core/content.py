"""A result in MCP's own shape, `{content, structuredContent}`, which is how any skill returns media."""

import base64
from typing import Any

_MEDIA = ("image", "audio", "resource", "resource_link")


def is_content(result: Any) -> bool:
    if not isinstance(result, dict) or result.keys() - {"content", "structuredContent"}:
        return False
    blocks = result.get("content")
    return (
        isinstance(blocks, list)
        and bool(blocks)
        and all(isinstance(block, dict) and block.get("type") in ("text", *_MEDIA) for block in blocks)
    )


def structured(result: Any) -> Any:
    """The part that a result schema describes."""
    return result.get("structuredContent", result) if is_content(result) else result


def of_bytes(data: bytes, media_type: str, uri: str) -> dict[str, Any]:
    coded, kind = base64.b64encode(data).decode(), media_type.partition("/")[0]
    if kind in ("image", "audio"):
        return {"content": [{"type": kind, "mimeType": media_type, "data": coded}]}
    return {
        "content": [{"type": "resource", "resource": {"uri": uri, "mimeType": media_type, "blob": coded}}]
    }
