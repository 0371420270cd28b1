"""One JSON or YAML file, in whichever format its content shows."""

from collections.abc import Iterator

from skills.importers import functions
from skills.importers.items import Item, Unreadable


def read(data: bytes, *, base_url: str = "") -> Iterator[Item | Unreadable]:
    return functions.read(data)
