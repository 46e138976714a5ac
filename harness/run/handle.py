"""How a tokenizer crosses processes: as its spec, and its saved files where it has to."""

import secrets
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from harness.files import scratch_folder
from harness.measure.meter import Meter
from harness.protocol import Cuts, Tokenizer
from harness.registry import adapter
from harness.run.cache import Files, read_folder, write_folder
from harness.spec import Spec

_opening = threading.Lock()
_opened: dict[tuple[str, int | None], Meter] = {}


@dataclass(frozen=True)
class Handle:
    spec: Spec
    files: Files | None = field(default=None, repr=False)
    scratch: Path | None = None
    """Where the files may be unpacked, so that a killed worker leaves nothing behind."""
    cut_to: int | None = None
    identity: str = field(default_factory=lambda: secrets.token_hex(8))

    def open(self) -> Tokenizer:
        return self.meter().tokenizer

    def meter(self) -> Meter:
        """A process keeps only the last one loaded and its last cut, which bounds its memory."""
        whole, wanted = (self.identity, None), (self.identity, self.cut_to)
        with _opening:
            for key in _opened.keys() - {whole, wanted}:
                del _opened[key]
            if whole not in _opened:
                _opened[whole] = Meter(self._load())
            if self.cut_to and wanted not in _opened:
                cutter = cast(Cuts, adapter(self.spec.kind))
                _opened[wanted] = Meter(cutter.cut(_opened[whole].tokenizer, self.cut_to))
            return _opened[wanted]

    def _load(self) -> Tokenizer:
        if self.files is None:
            return adapter(self.spec.kind).load(self.spec)
        with scratch_folder(self.scratch) as folder:
            write_folder(folder, self.files)
            return adapter(self.spec.kind).load(self.spec.saved_in(folder))


def forget_opened() -> None:
    if _opening.acquire(blocking=False):
        _opened.clear()
        _opening.release()


def saved_files(tokenizer: Tokenizer, scratch: Path | None) -> dict[str, bytes]:
    with scratch_folder(scratch) as folder:
        tokenizer.save(folder)
        return read_folder(folder)
