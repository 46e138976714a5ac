"""How long work reports itself without printing. The command line installs a listener."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[float], None]


class Listener:
    """Hears of progress and ignores it; subclasses show it."""

    @contextmanager
    def task(self, title: str, total: float | None) -> Iterator[Advance]:
        yield lambda amount: None

    def announce(self, message: str) -> None:
        pass


_listener = Listener()


def listen(listener: Listener) -> None:
    global _listener
    _listener = listener


def task(title: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """A piece of work; call what it yields with each amount done."""
    return _listener.task(title, total)


def announce(message: str) -> None:
    """Explain a wait. It is no part of any result."""
    _listener.announce(message)
