"""Stores for unapproved code. They start empty, and are gone when the call ends."""

from skills.core import jsontext
from skills.core.turns import writing
from skills.packages.models import Store
from skills.packages.store import Namespace


def namespace(call_id: str, name: str | None) -> Namespace:
    return Namespace(_prefix(call_id) + jsontext.digest(name)[:16])


def erase(call_id: str) -> None:
    with writing():
        Store.objects.filter(name__startswith=_prefix(call_id)).delete()


def _prefix(call_id: str) -> str:
    return f"scratch:{call_id}:"
