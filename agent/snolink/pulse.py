"""Lets whoever waits for long work, such as linking a very long note, see that it goes on, and end it early."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[], None] | None] = ContextVar("listener", default=None)


def pulse() -> None:
    """Call it at each turn of a loop that may take minutes. It raises whatever the listener raises."""
    if listener := _listener.get():
        listener()


@contextmanager
def listening(listener: Callable[[], None]) -> Iterator[None]:
    """Calls `listener` at each pulse of this thread."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
