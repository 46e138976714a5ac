"""The tokenizers that a process keeps loaded, between calls and between jobs."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from harness.base.recent import Recent

if TYPE_CHECKING:  # They would bring NumPy into `--help`.
    from harness.chat.counted import RequestCounter
    from harness.measure.meter import Meter
    from harness.protocol import BaseTokenizer

_MOST_TOKENIZERS = 8
_MOST_FORMATS = 16


class EngineUse(NamedTuple):
    """How a meter is to use the tokenizer's faster engine."""

    key: str | None = None
    """Where the cache keeps it once it is compiled."""
    sampled: bool = True
    """Whether the library checks a sample of all the text, and not only a new engine."""


class _Lazy:
    """Loads a tokenizer on the first call. Meters hold this, so that they form no cycle."""

    def __init__(self, load: "Callable[[], BaseTokenizer]") -> None:
        self._load = load
        self._tokenizer: BaseTokenizer | None = None
        self._loading = threading.Lock()

    def __call__(self) -> "BaseTokenizer":
        with self._loading:
            if self._tokenizer is None:
                self._tokenizer = self._load()
            return self._tokenizer


class Loaded:
    """A tokenizer, which loads on first use, and what has been built on it."""

    def __init__(self, load: "Callable[[], BaseTokenizer]") -> None:
        self._lazy = _Lazy(load)
        self._meters: Recent[Meter] = Recent(most=4)
        self.counters: Recent[RequestCounter] = Recent(_MOST_FORMATS)
        """What counts requests, by chat format."""
        self.counting = threading.Lock()
        """Held while one of those counts, since it remembers texts and runs a template."""

    @property
    def tokenizer(self) -> "BaseTokenizer":
        return self._lazy()

    def meter(self, allow_special: bool = False, engine: EngineUse | None = None) -> "Meter":
        """Return what measures text with the tokenizer, or with its engine if it has one."""
        from harness.measure.meter import Meter
        from harness.workers.stored_engines import EngineSource

        def new_meter() -> Meter:
            if engine is None:
                return Meter(self._lazy, allow_special=allow_special)
            source = EngineSource(engine.key, self._lazy)
            return Meter(self._lazy, source.for_this_thread, allow_special, engine.sampled)

        return self._meters.get((allow_special, engine), new_meter)


KEPT: Recent[Loaded] = Recent(_MOST_TOKENIZERS)
"""A command and its workers keep fewer, since they use one tokenizer after another."""


def version_on_disk(source: str) -> Hashable:
    """Give a value that changes when a file or a folder's files do. Any other name has none."""
    if not os.path.exists(source):
        return None
    path = Path(source)
    return _version_of(path.iterdir() if path.is_dir() else [path])


def version_beside(source: str) -> Hashable:
    """Do the same for what may stand beside a file, such as its pattern or its added tokens.

    It lists a folder that may be large, so it is for a look-up and not for every call.
    """
    if not os.path.isfile(source):
        return None
    folder = Path(source).parent
    return _version_of([*folder.glob("*.json"), *folder.glob("*.txt")])


def _version_of(files: Iterable[Path]) -> Hashable:
    stats = [file.stat() for file in files if file.is_file()]
    return frozenset((stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in stats)
