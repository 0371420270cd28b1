"""Cutting a large result to valid JSON within a budget, and serving the rest page by page."""

from itertools import islice
from typing import Any, TypedDict
from urllib.parse import urlencode
from uuid import UUID

from django.utils.translation import gettext as _

from skills.access.models import Principal
from skills.calls.models import WorkingCopy
from skills.core import content, jsontext, rows, sealing
from skills.core.errors import Invalid, NotFound

# An object keeps all its keys if each value can have this many bytes. Otherwise it is cut like a list.
_LEAST_SHARE = 64
_MOST_SHARES = 50


class Cut(TypedDict):
    """A list, object or string at a JSON Pointer, with `total` items or characters, ends at `next_offset`."""

    path: str
    total: int
    next_offset: int


def first_page(result: Any, budget: int) -> tuple[Any, list[Cut]]:
    cuts: list[Cut] = []
    if not content.is_content(result):
        return _shrink(result, budget, "", cuts), cuts
    # Half an image is of no use, so media stay whole and only the texts share the budget.
    share = budget // max(1, sum(block["type"] == "text" for block in result["content"]))
    blocks = [
        _shrink(block, share, f"/content/{number}", cuts) if block["type"] == "text" else block
        for number, block in enumerate(result["content"])
    ]
    return {
        k: blocks if k == "content" else _shrink(v, budget, f"/{k}", cuts) for k, v in result.items()
    }, cuts


def note_cut(caller_id: int) -> None:
    Principal.objects.filter(pk=caller_id, has_had_cut_result=False).update(has_had_cut_result=True)


def has_been_cut(actor: Principal) -> bool:
    return rows.values(Principal, ("has_had_cut_result",), [actor.pk]) == [[True]]


def notice(call_id: UUID, cuts: list[Cut]) -> dict[str, Any]:
    query = urlencode({"path": cuts[0]["path"], "offset": cuts[0]["next_offset"]})
    hint = f"The result was cut. Narrow the request, or get more from /api/v1/calls/{call_id}/result?{query}"
    return {"truncated": cuts, "hint": hint}


def page(actor: Principal, call_id: UUID, path: str | None, offset: int) -> dict[str, Any]:
    """Without a path, the part that was cut first. Only the caller may page."""
    work = WorkingCopy.objects.filter(pk=call_id, call__caller=actor).exclude(result="").first()
    if work is None or work.call.version is None:
        raise NotFound(_("No cut result of yours is kept for this call."))
    if path is None:
        path = sealing.unseal(work.answer)["body"]["truncated"][0]["path"]
    return slice_of(sealing.unseal(work.result), work.call.version.rules.max_result_bytes, path, offset)


def slice_of(result: Any, budget: int, path: str, offset: int) -> dict[str, Any]:
    part = _follow(result, path)
    cuts: list[Cut] = []
    items = _leading(part, budget, path, cuts, offset)
    end = offset + len(items)
    return {
        "path": path,
        "total": len(part),
        "offset": offset,
        "result": items,
        "next_offset": end if end < len(part) else None,
        "truncated": [cut for cut in cuts if cut["path"] != path],
    }


def _follow(value: Any, path: str) -> Any:
    try:
        first, *steps = path.split("/")
        for step in steps:
            value = value[
                step.replace("~1", "/").replace("~0", "~") if isinstance(value, dict) else int(step)
            ]
        if not first and isinstance(value, str | list | dict):
            return value
    except (LookupError, TypeError, ValueError):
        pass
    raise Invalid.at("path", _("The result has no list, object or string at this JSON Pointer."))


def _size(value: Any) -> int:
    return len(jsontext.dumps(value).encode())


def _below(path: str, key: Any) -> str:
    return f"{path}/{str(key).replace('~', '~0').replace('/', '~1')}"


def _shrink(value: Any, budget: int, path: str, cuts: list[Cut]) -> Any:
    if not isinstance(value, str | list | dict) or _size(value) <= budget:
        return value
    if isinstance(value, dict) and len(value) <= _MOST_SHARES:
        left = budget - _size(dict.fromkeys(value, 0)) + len(value)
        sizes = {key: _size(item) for key, item in value.items()}
        if sum(min(size, _LEAST_SHARE) for size in sizes.values()) <= left:
            # Small values stay whole, and the large ones share what is left.
            kept = {}
            for done, key in enumerate(sorted(sizes, key=sizes.__getitem__)):
                kept[key] = _shrink(value[key], left // (len(value) - done), _below(path, key), cuts)
                left -= _size(kept[key])
            return {key: kept[key] for key in value}
    return _leading(value, budget, path, cuts, 0)


def _leading(value: Any, budget: int, path: str, cuts: list[Cut], start: int) -> Any:
    """The items from `start` on that fit. At least one, cut if need be, so that paging advances."""
    place = len(cuts)
    if isinstance(value, str):
        kept: Any = value[start : start + max(budget, 1)]
        while len(kept) > 1 and (size := _size(kept)) > budget:
            kept = kept[: max(1, len(kept) * budget // size)]
    else:
        is_list, left, kept = isinstance(value, list), budget - 1, {}
        for key, item in islice(enumerate(value) if is_list else value.items(), start, None):
            left -= 1 if is_list else _size(key) + 2
            if (size := _size(item)) > left:
                kept = kept or {key: _shrink(item, left, _below(path, key), cuts)}
                break
            kept[key], left = item, left - size
        kept = list(kept.values()) if is_list else kept
    if start + len(kept) < len(value):
        cuts.insert(place, {"path": path, "total": len(value), "next_offset": start + len(kept)})
    return kept
