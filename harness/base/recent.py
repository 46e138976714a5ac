"""Keeping the few values that were used last."""

import threading
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Generic, TypeVar

T = TypeVar("T")
Given = TypeVar("Given")


class Recent(Generic[T]):
    """Keeps at most `most` values, and drops the one that has gone unused the longest.

    >>> recent = Recent(most=1)
    >>> recent.get("a", lambda: 1), recent.get("a", lambda: 2), recent.get("b", lambda: 3)
    (1, 1, 3)
    >>> recent.get("a", lambda: 4)
    4
    """

    def __init__(self, most: int) -> None:
        self.most = most
        self._values: dict[Hashable, T] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return the value of a key, and make it if it is not kept. Other threads wait for that."""
        with self._lock:
            value = self._values.pop(key) if key in self._values else make()
            self._values[key] = value
            while len(self._values) > self.most:
                del self._values[next(iter(self._values))]
            return value


def by_identity(function: Callable[[Given], T]) -> Callable[[Given], T]:
    """Remember a function's results for the last few objects, which must never change.

    It suits an argument that would take longer to hash or to compare than the function takes.
    """
    # Each entry holds its object, so that no other can be given the same id.
    recent: Recent[tuple[Given, T]] = Recent(most=64)

    @wraps(function)
    def remembering(given: Given) -> T:
        _, result = recent.get(id(given), lambda: (given, function(given)))
        return result

    return remembering
