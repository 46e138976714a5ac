"""The one object that stands for a tokenizer of a run, in this process and in the workers."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from harness.base.files import scratch_folder
from harness.base.threads import in_background
from harness.base.work_cache import Files
from harness.catalog.foreign import unwrapped, wrapped
from harness.catalog.kinds import adapter, load_spec
from harness.catalog.specs import model_behind, parse_spec
from harness.corpus.document import Shard
from harness.errors import HarnessError, UnavailableError
from harness.protocol import BaseTokenizer, Spec
from harness.workers.cache import entry_key, read_folder, write_folder
from harness.workers.loaded import KEPT, EngineUse, Loaded, version_beside, version_on_disk

if TYPE_CHECKING:  # They would bring NumPy into `explain`.
    from harness.measure.meter import Meter
    from harness.measure.tally import Tally


@dataclass(frozen=True, eq=False)
class Handle:
    """What any process needs to load a tokenizer. Each loads it once, on first use.

    A loaded tokenizer is known by its spec, a trained one by its files, and a Python caller's by
    the object itself, which never leaves the caller's process.
    """

    spec: Spec
    files: Files | None = field(default=None, repr=False)
    scratch: Path | None = None
    """Where the files may be unpacked, so that a killed worker leaves nothing behind."""
    tokenizer: BaseTokenizer | None = field(default=None, repr=False)
    download: Future[Spec] | None = None
    """The spec to load, once its files have come, or the reason why they cannot."""
    shrink_to: int | None = None
    """A smaller vocabulary size to shrink the tokenizer to."""
    allow_special: bool = False
    engine: EngineUse | None = None
    """How its meter uses a faster engine, if it may."""
    identity: str = field(default_factory=lambda: os.urandom(8).hex())

    @classmethod
    def of(cls, given: "str | Handle", day: date | None = None) -> "Handle":
        """Parse a spec, and start its download. Downloads run side by side.

        A name such as `openai/gpt-5` is a hosted model's only if the hub does not give it.
        """
        if isinstance(given, Handle):
            return given
        handle = cls._started(given, partial(parse_spec, given, day))
        hosted = model_behind(handle.spec, day)
        if hosted and handle.download_error():
            return cls._started(given, lambda: hosted)
        return handle

    @classmethod
    def _started(cls, name: str, parse: Callable[[], Spec]) -> "Handle":
        try:
            spec = parse()
        except UnavailableError as error:
            return cls.unavailable(name, error)
        if spec.trained:
            return cls(spec)
        return cls(spec, download=in_background(partial(adapter(spec.kind).fetch, spec)))

    @classmethod
    def of_object(cls, name: str, tokenizer: BaseTokenizer) -> Self:
        return cls(Spec(name, "", name), tokenizer=tokenizer)

    @classmethod
    def unavailable(cls, name: str, error: UnavailableError) -> Self:
        """Make the handle of a row that can only say why it has no figures."""
        download: Future[Spec] = Future()
        download.set_exception(error)
        return cls(Spec(name, "", name), download=download)

    @property
    def name(self) -> str:
        """The name of its row: the spec as it was typed, or an object's name."""
        return self.spec.text

    @property
    def is_object(self) -> bool:
        return self.tokenizer is not None

    @property
    def is_slow(self) -> bool:
        return bool(self.spec.kind) and adapter(self.spec.kind).slow_encoder

    def download_error(self) -> BaseException | None:
        """Wait for the download, and return the error if it failed."""
        return self.download.exception() if self.download else None

    def fetched(self) -> Self:
        """Wait for the download, and return a handle that can be sent to another process."""
        if self.download is None:
            return self
        return replace(self, spec=self.download.result(), download=None)

    @cached_property
    def cache_key(self) -> str | None:
        """The key of its compiled engine or its counts, if it is known without loading it."""
        if self.is_object or self.files is not None or self.shrink_to:
            return None
        try:
            spec = self.fetched().spec
            fingerprint = adapter(spec.kind).fingerprint(spec)
        except HarnessError:  # Loading reports it.
            return None
        return None if fingerprint is None else entry_key(spec.kind, "loaded", fingerprint)

    def load(self) -> BaseTokenizer:
        """Return the tokenizer. Other jobs may share it, so it must not be changed."""
        return self.loaded().tokenizer

    def loaded(self) -> Loaded:
        """Return the tokenizer with what has been built on it. One that a spec names is kept."""
        if self.tokenizer is not None or self.files is not None:
            return Loaded(self._load_own)
        fetched = self.fetched()
        return KEPT.get(fetched._key, lambda: Loaded(partial(load_spec, fetched.spec)))

    @cached_property
    def _key(self) -> Hashable:
        source = str(self.spec.source)
        return self.spec, version_on_disk(source), version_beside(source)

    def _load_own(self) -> BaseTokenizer:
        if self.tokenizer is not None:
            return self.tokenizer
        with scratch_folder(self.scratch) as folder:
            write_folder(folder, self.files or {})
            return load_spec(self.spec.saved_in(folder))

    # The rest runs in a worker.

    def measure(self, shard: Shard, words: bool = True) -> "dict[str, Tally]":
        """Tally a shard by language. Without `words`, the figures about words are left out."""
        return self.meter().measure(shard, words)

    def count(self, shard: Shard) -> Counter[tuple[str, str]]:
        """Count only the tokens and characters of a shard, by language."""
        return self.meter().count(shard)

    def count_aligned(self, shard: Shard) -> "dict[str, Tally]":
        """Tally only what a premium needs, by language."""
        return self.meter().count_aligned(shard)

    def saved_files(self) -> Files:
        """Return the files that the tokenizer saves."""
        return self.files or files_of(self.open(), self.scratch)

    def open(self, beside: "Handle | None" = None) -> BaseTokenizer:
        """Load the tokenizer, unless this process has it. The one `beside` it stays loaded too."""
        return self._opened(beside).tokenizer

    def meter(self) -> "Meter":
        """Return what measures text with the tokenizer."""
        return self._opened().meter(self.allow_special, self.engine)

    def _opened(self, beside: "Handle | None" = None) -> Loaded:
        """To bound memory, a job holds only its last tokenizer, and that one's last shrunk copy."""
        full_size = (self.identity, None)
        wanted = (self.identity, self.shrink_to)
        with _opening:
            for key in _open_here.keys() - {full_size, wanted}:
                identity, _ = key
                if not beside or identity != beside.identity:
                    del _open_here[key]
            if full_size not in _open_here:
                _open_here[full_size] = self.loaded()
            if self.shrink_to and wanted not in _open_here:
                largest = unwrapped(_open_here[full_size].tokenizer)
                shrunk = adapter(self.spec.kind).cut(largest, self.shrink_to)
                _open_here[wanted] = Loaded(partial(wrapped, shrunk))
            return _open_here[wanted]


_opening = threading.Lock()
_open_here: dict[tuple[str, int | None], Loaded] = {}


def forget_opened() -> None:
    """Let go of the tokenizer that a job used last, unless a thread is still opening one."""
    if _opening.acquire(blocking=False):
        _open_here.clear()
        _opening.release()


def files_of(tokenizer: BaseTokenizer, scratch: Path | None) -> dict[str, bytes]:
    """Return the files that `tokenizer.save` writes."""
    with scratch_folder(scratch) as folder:
        tokenizer.save(folder)
        return read_folder(folder)
