"""A JSON value as XML, laid out by the `xml` keywords of its schema."""

import re
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from skills.core.shapes import Shape
from skills.executors.http import styles


def document(value: Any, shape: Shape) -> str:
    holder = Element("holder")
    _add(holder, "root", value, shape, is_root=True)
    return "".join(tostring(element, encoding="unicode") for element in holder)


def _add(parent: Element, name: str, value: Any, shape: Shape, *, is_root: bool = False) -> None:
    hints = {k: v for xml in reversed(shape.values("xml")) if isinstance(xml, dict) for k, v in xml.items()}
    if value is None:
        return
    if isinstance(value, list) and not (hints.get("wrapped") or is_root):
        for index, item in enumerate(value):
            _add(parent, name, item, shape.item(index))
        return
    name, prefix = str(hints.get("name", name)), hints.get("prefix")
    tag = f"{prefix}:{name}" if prefix else name
    # The keys of a free-form object come from the caller, and ElementTree does not escape names.
    if not re.fullmatch(r"[^\W\d][\w.:-]*", tag):
        raise styles.unsendable(f"{tag[:64]!r} cannot be the name of an XML element.")
    is_attribute = hints.get("attribute") and not is_root
    element = parent if is_attribute else SubElement(parent, tag)
    if "namespace" in hints and (prefix or not is_attribute):
        element.set(f"xmlns:{prefix}" if prefix else "xmlns", str(hints["namespace"]))
    if is_attribute:
        element.set(tag, styles.text(value))
    elif isinstance(value, dict):
        for key, item in value.items():
            _add(element, key, item, shape.member(key) or shape.extras)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            _add(element, name, item, shape.item(index))
    else:
        element.text = styles.text(value)
