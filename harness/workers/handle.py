"""Sending a tokenizer to another process."""

import secrets
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from harness.base.files import scratch_folder
from harness.catalog.kinds import adapter
from harness.measure.meter import Meter
from harness.protocol import Cuts, Spec, Tokenizer
from harness.workers.cache import Files, read_folder, write_folder

_opening = threading.Lock()
_opened: dict[tuple[str, int | None, bool], Meter] = {}


@dataclass(frozen=True)
class Handle:
    """What any process needs to load a tokenizer: its spec, and its files if it has no source."""

    spec: Spec
    files: Files | None = field(default=None, repr=False)
    scratch: Path | None = None
    """Where the files may be unpacked, so that a killed worker leaves nothing behind."""
    cut_to: int | None = None
    """A smaller vocabulary size to cut the tokenizer down to."""
    tokenizer: Tokenizer | None = field(default=None, repr=False)
    """A Python caller's own object. Such a handle stays in the caller's process."""
    allow_special: bool = False
    bulk: bool = False
    """Whether its meter may use a faster engine."""
    identity: str = field(default_factory=lambda: secrets.token_hex(8))

    def open(self, beside: "Handle | None" = None) -> Tokenizer:
        """Load the tokenizer, unless this process has it. The one `beside` it stays loaded too."""
        return self.meter(beside).tokenizer

    def meter(self, beside: "Handle | None" = None) -> Meter:
        """Return the tokenizer's meter. To bound memory, a process keeps only the last one."""
        whole, cut = (self.identity, None, False), (self.identity, self.cut_to, False)
        wanted = (self.identity, self.cut_to, self.bulk)
        with _opening:
            for key in [key for key in _opened if key != whole and key[:2] != wanted[:2]]:
                if not beside or key[0] != beside.identity:
                    del _opened[key]
            if whole not in _opened:
                _opened[whole] = Meter(self._load(), self.allow_special)
            if self.cut_to and cut not in _opened:
                cutter = cast(Cuts, adapter(self.spec.kind))
                _opened[cut] = Meter(cutter.cut(_opened[whole].tokenizer, self.cut_to))
            if wanted not in _opened:
                _opened[wanted] = Meter(_opened[cut].tokenizer, self.allow_special, bulk=True)
            return _opened[wanted]

    def _load(self) -> Tokenizer:
        if self.tokenizer is not None:
            return self.tokenizer
        if self.files is None:
            return adapter(self.spec.kind).load(self.spec)
        with scratch_folder(self.scratch) as folder:
            write_folder(folder, self.files)
            return adapter(self.spec.kind).load(self.spec.saved_in(folder))


def forget_opened() -> None:
    """Free the tokenizer that this process has loaded, unless a thread is loading one."""
    if _opening.acquire(blocking=False):
        _opened.clear()
        _opening.release()


def saved_files(tokenizer: Tokenizer, scratch: Path | None) -> dict[str, bytes]:
    """Return the files that `tokenizer.save` writes."""
    with scratch_folder(scratch) as folder:
        tokenizer.save(folder)
        return read_folder(folder)
