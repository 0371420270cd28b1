"""The key-value stores of Python skills. A ValueError is a message for the skill's author."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import F
from django.db.models.functions import Left

from skills.core import jsontext
from skills.core.turns import writing
from skills.packages.models import Store, StoreEntry

MAX_KEY_LENGTH = 256
MAX_VALUE_BYTES = 64 * 1024
MAX_KEYS = 100_000
MAX_BYTES = 64 * 1024 * 1024
MAX_PAGE = 200


class Namespace:
    def __init__(self, name: str) -> None:
        self._name = name
        self._entries = StoreEntry.objects.filter(store=name)

    @classmethod
    def of_skill(cls, skill_id: int) -> "Namespace":
        return cls(f"skill:{skill_id}")

    @classmethod
    def shared(cls, name: str) -> "Namespace":
        return cls(f"shared:{name}")

    def get(self, key: str, default: Any = None) -> Any:
        entry = self._entries.filter(key=_checked(key)).first()
        return entry.value if entry else default

    def set(self, key: str, value: Any) -> None:
        with self._locked(key) as (store, entry):
            _write(store, entry, value)

    def increment(self, key: str, by: int = 1) -> int:
        with self._locked(key) as (store, entry):
            count = entry.value if entry.pk else 0
            if type(count) is not int or type(by) is not int:
                raise ValueError("A counter and its step must be whole numbers.")
            _write(store, entry, count + by)
            return count + by

    def delete(self, key: str) -> bool:
        with self._locked(key) as (store, entry):
            if not entry.pk:
                return False
            store.keys, store.size = store.keys - 1, store.size - entry.size
            store.save()
            entry.delete()
            return True

    def page(
        self, prefix: str = "", after: str = "", limit: int = 50, reverse: bool = False
    ) -> dict[str, Any]:
        """Entries in the order of their keys. `next` is the `after` of the following page."""
        if type(limit) is not int or not 0 < limit <= MAX_PAGE:
            raise ValueError(f"A page holds 1 to {MAX_PAGE} entries.")
        matching = self._entries
        if prefix:
            # Not startswith, which ignores case on SQLite.
            matching = matching.alias(start=Left("key", len(_checked(prefix)))).filter(start=prefix)
        rest = (
            matching.filter(**{"key__lt" if reverse else "key__gt": _checked(after)}) if after else matching
        )
        found = list(rest.order_by("-key" if reverse else "key").values("key", "value")[: limit + 1])
        last = found[limit - 1]["key"] if len(found) > limit else None
        return {"items": found[:limit], "next": last, "total": matching.count()}

    @contextmanager
    def _locked(self, key: str) -> Iterator[tuple[Store, StoreEntry]]:
        _checked(key)
        with writing():
            Store.objects.bulk_create([Store(self._name)], ignore_conflicts=True)
            # Writing the store's row first queues its writers, on every host.
            Store.objects.filter(pk=self._name).update(keys=F("keys"))
            store = Store.objects.get(pk=self._name)
            yield store, self._entries.filter(key=key).first() or StoreEntry(store=store, key=key, size=0)


def _write(store: Store, entry: StoreEntry, value: Any) -> None:
    size = len(jsontext.dumps(value).encode())
    if size > MAX_VALUE_BYTES:
        raise ValueError(f"A stored value may hold {MAX_VALUE_BYTES >> 10} KiB at most.")
    store.keys += not entry.pk
    store.size += size - entry.size
    if store.keys > MAX_KEYS or store.size > MAX_BYTES:
        raise ValueError(f"The store is full: it holds {MAX_KEYS:,} keys and {MAX_BYTES >> 20} MiB at most.")
    entry.value, entry.size = value, size
    store.save()
    entry.save()


def _checked(key: Any) -> str:
    if not isinstance(key, str) or not 0 < len(key) <= MAX_KEY_LENGTH or "\x00" in key:
        raise ValueError(f"A key is a string of 1 to {MAX_KEY_LENGTH} characters, without NUL.")
    return key
