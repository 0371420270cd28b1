"""A package's skill.yaml, read as people write it."""

import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from skills.importers import yamltext
from skills.importers.items import Item, Unreadable
from skills.importers.loose_schemas import object_schema, standard_schema
from skills.packages import contents, entry
from skills.packages.contents import Files
from skills.registry.definition import GUIDANCE

NAMES = ("skill.yaml", "skill.yml")
_ENTRY_KEYS = ("class", "class_name", "entry", "entrypoint", "entry_point", "handler", "main")
_AS_THEY_ARE = (*GUIDANCE, "domain", "effect", "examples")
_TEXTS = ("name", "version", "author", "tags", "description", *_AS_THEY_ARE)
_LISTS = ("read_paths", "secrets", "shared_stores")
_LIMITS = ("timeout_seconds", "concurrency_limit")
# A section's keys are also understood at the top level.
_SECTIONS = {
    "capabilities": ("require_network", *_LISTS, *_LIMITS),
    "lifecycle": ("on_error",),
    "guidance": tuple(GUIDANCE),
}
_KNOWN = {*_TEXTS, *_ENTRY_KEYS, "parameters", "result_schema", "executor", "policy"}.union(
    *_SECTIONS.values()
)
_MAX_WARNINGS = 20


def read(place: str, files: Files) -> Item | Unreadable:
    name = next(path for path in files if path.lower() in NAMES)
    try:
        document = yamltext.loads(
            files[name], texts=_TEXTS, flags=("require_network", "idempotent", "repair")
        )
        if not isinstance(document, dict) or not isinstance(document.get("name"), str):
            raise ValueError(_("It needs a line that gives the skill's name, such as name: order.track."))
    except ValueError as error:
        return Unreadable(place, f"{name}: {error}")
    try:
        return _item(place, document, files)
    except ValueError as error:
        return Unreadable(place, str(error))


def _item(place: str, document: dict[str, Any], files: Files) -> Item:
    warnings: list[str] = []
    given = dict(_flattened(document, warnings))
    if not isinstance(label := given.get("version", ""), str):
        raise ValueError(_("version: Write it like 1.0.0."))
    fields = {name: given[name] for name in _AS_THEY_ARE if name in given}
    if not all(isinstance(example, str) for example in _listed(fields.get("examples", []))):
        warnings.append(_("examples was ignored: it should list what users might ask, as plain texts."))
        del fields["examples"]
    elif "examples" in fields:
        fields["examples"] = _listed(fields["examples"])
    fields["description"] = _description(files) or given.get("description", "")
    fields["parameters"], notes = object_schema(given.get("parameters") or {}, "parameters")
    fields["result_schema"] = standard_schema(given.get("result_schema"), "result_schema")[0]
    fields["policy"] = _policy(given, warnings)
    is_code = given.get("executor", "python") in ("python", {"type": "python"})
    fields["executor"] = _executor(given, label, files) if is_code else given["executor"]
    if not is_code and "main.py" in files:
        warnings.append(_("main.py was ignored, because skill.yaml gives another executor."))
    tags = given.get("tags", [])
    tags = re.split("[,，、]", tags) if isinstance(tags, str) else [str(tag) for tag in _listed(tags) if tag]
    warnings = [*warnings[:_MAX_WARNINGS], *notes]
    return Item(
        place, given["name"].strip(), fields, tags, label.strip(), warnings, files if is_code else None
    )


def _flattened(document: dict[str, Any], warnings: list[str]) -> Iterator[tuple[str, Any]]:
    for key, value in document.items():
        if key in _SECTIONS and isinstance(value, dict):
            entries = [(f"{key}.{name}", name, item, name in _SECTIONS[key]) for name, item in value.items()]
        else:
            entries = [(key, key, value, key in _KNOWN)]
        for where, name, item, is_known in entries:
            if item is not None and is_known:
                yield name, item
            elif item is not None:
                warnings.append(_("The field “%(name)s” was ignored.") % {"name": where[:64]})


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _description(files: Files) -> str:
    data = next((files[path] for path in files if path.lower() == "description.md"), b"")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").strip()
    except UnicodeDecodeError:
        raise ValueError("description.md: " + _("The file is not UTF-8 text. Save it as UTF-8.")) from None


def _policy(given: dict[str, Any], warnings: list[str]) -> Any:
    policy = {name: given[name] for name in _LIMITS if name in given}
    for name, value in policy.items():
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,9}", value):
            policy[name] = int(value)
    if (on_error := given.get("on_error")) in ("fail", "return_partial_result"):
        policy["on_error"] = on_error
    elif on_error is not None:
        warning = _("on_error can be fail or return_partial_result. “%(value)s” was taken as fail.")
        warnings.append(warning % {"value": str(on_error)[:64]})
    more = given.get("policy", {})
    return policy | more if isinstance(more, dict) else more


def _executor(given: dict[str, Any], label: str, files: Files) -> dict[str, Any]:
    named = [given[key] for key in _ENTRY_KEYS if key in given]
    if named and isinstance(named[0], dict):
        named = [named[0][key] for key in (*_ENTRY_KEYS, "module", "file") if key in named[0]]
    # `entry: main.py` may stand beside `class: Name`.
    paths = [text for text in map(str, named) if text.endswith(".py")]
    names = [text for text in map(str, named) if not text.endswith(".py")]
    parts = [*paths[:1], *names[:1]] if names and names[0].isidentifier() else (names or paths)[:1]
    return {
        "type": "python",
        "package": contents.digest(files),
        **({"version": label.strip()} if label else {}),
        "entry": entry.find(files, ":".join(parts)),
        "require_network": given.get("require_network", False),
        **{name: _listed(given[name]) for name in _LISTS if given.get(name)},
    }
