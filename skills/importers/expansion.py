"""What references have added so far. A zip's files share the count, or many small ones would each get all."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_shared: ContextVar[Counter[str]] = ContextVar("expansion")


def tally() -> Counter[str]:
    return _shared.get(Counter())


@contextmanager
def shared() -> Iterator[None]:
    token = _shared.set(Counter())
    try:
        yield
    finally:
        _shared.reset(token)
