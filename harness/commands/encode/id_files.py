"""From documents to flat files of ids.

Each worker writes one input shard's ids to scratch files, so that no ids wait in memory. These are
then joined in the corpus's order, which makes the output the same for any number of workers.
"""

import secrets
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.base.files import writing
from harness.corpus.document import Document, ReadLog, Shard
from harness.corpus.split import PARTS, Parts
from harness.corpus.survey import batches
from harness.errors import InputError, StorageError
from harness.measure.spot_check import spot_check
from harness.workers.handle import Handle

FULL_FILE_TOKENS = 1 << 27

_LongText = tuple[str, int] | None
"""Which long text a document is a section of, if it is one."""


@dataclass(frozen=True)
class IdFile:
    """One flat file of ids."""

    path: str
    """Relative to shards.json."""
    part: str
    documents: int
    tokens: int
    """End tokens included."""


@dataclass(frozen=True)
class SplitShard:
    """An input shard, with the part of the split that each of its documents belongs to."""

    shard: Shard
    parts: Parts

    @property
    def size(self) -> int:
        return self.shard.size

    def documents(self, log: ReadLog) -> Iterator[Document]:
        return self.shard.documents(log)


class Layout(NamedTuple):
    """How ids are written, and where."""

    folder: Path
    dtype: np.dtype[Any]
    eos_id: int | None


@dataclass
class Run:
    """The ids of one part of one input shard, in a scratch file. Its last end token is not in."""

    part: str
    path: Path
    first: _LongText
    last: _LongText = None
    documents: int = 0
    tokens: int = 0


@dataclass
class ShardOutput:
    """What a worker made of one input shard."""

    runs: dict[int, Run] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    """The `unk` tokens; the chat `messages`; and what `spot_check` counts."""


def write_runs(layout: Layout, handle: Handle, shard: SplitShard) -> ShardOutput:
    """Encode a shard into one scratch file for each part that it has."""
    tokenizer, written, done = handle.open(), ShardOutput(), 0
    # A cluster runs a task again when its worker dies, so each attempt has files of its own.
    attempt = secrets.token_hex(8)
    for batch in batches(shard.documents(ReadLog())):
        parts = shard.parts[done : (done := done + len(batch))]
        for part in np.unique(parts).tolist():
            documents = [batch[at] for at in np.flatnonzero(parts == part).tolist()]
            path = layout.folder / f"{attempt}-{part}"
            run = written.runs.setdefault(part, Run(PARTS[part], path, _long_text_of(documents[0])))
            ids = _with_end_tokens(handle, documents, run, layout)
            run.tokens += len(ids)
            with writing(layout.folder.parent), path.open("ab") as stream:
                stream.write(ids.astype(layout.dtype).data)
            if tokenizer.unk_id is not None:
                written.counts["unk"] += int(np.count_nonzero(ids == tokenizer.unk_id))
        written.counts += spot_check(tokenizer, batch)
        written.counts["messages"] += sum(document.role is not None for document in batch)
    if done != len(shard.parts):
        raise InputError("A file of the corpus changed while it was being read. Run again.")
    return written


def _long_text_of(document: Document) -> _LongText:
    return None if document.section is None else (document.path, document.start_line)


def _with_end_tokens(
    handle: Handle, documents: Sequence[Document], run: Run, layout: Layout
) -> NDArray[Any]:
    """Continue a run. An end token is put in when the next document starts."""
    ids, lengths = handle.meter().encode_flat([document.text for document in documents])
    long_texts = [run.last, *map(_long_text_of, documents)]
    starts_anew = np.array([b is None or a != b for a, b in pairwise(long_texts)])
    is_first = not run.documents
    run.last, run.documents = long_texts[-1], run.documents + int(starts_anew.sum())
    starts_anew[0] &= not is_first
    if layout.eos_id is None:
        return ids
    return np.insert(ids, (np.cumsum(lengths) - lengths)[starts_anew], layout.eos_id)


def require_tokens(path: Path, tokens: int, dtype: np.dtype[Any]) -> None:
    """Raise StorageError unless the file holds exactly the tokens that were counted into it."""
    if (size := path.stat().st_size) != tokens * dtype.itemsize:
        raise StorageError(
            f"{path} holds {size:,} bytes, and its {tokens:,} tokens take "
            f"{tokens * dtype.itemsize:,}, so no shards were saved. Check the disk, and run again."
        )


class PartWriter:
    """Joins the runs of one part into numbered files. A file ends only where a document does."""

    def __init__(self, part: str, layout: Layout) -> None:
        self._part, self._layout = part, layout
        self._end = np.array([] if layout.eos_id is None else [layout.eos_id], layout.dtype)
        self._last: _LongText = None
        self.files: list[IdFile] = []

    def add(self, run: Run) -> None:
        """Append a run, and remove its scratch file."""
        require_tokens(run.path, run.tokens, self._layout.dtype)
        continues = run.first is not None and run.first == self._last
        if not self.files or (self.files[-1].tokens >= FULL_FILE_TOKENS and not continues):
            self.files.append(IdFile(f"{self._part}-{len(self.files):05}.bin", self._part, 0, 0))
        file, self._last = self.files[-1], run.last
        with (self._layout.folder / file.path).open("ab") as stream, run.path.open("rb") as ids:
            if continues:
                stream.truncate(stream.tell() - self._end.nbytes)
            shutil.copyfileobj(ids, stream, 1 << 20)
            stream.write(self._end.tobytes())
        run.path.unlink()
        tokens = file.tokens + run.tokens + (0 if continues else len(self._end))
        documents = file.documents + run.documents - continues
        self.files[-1] = replace(file, documents=documents, tokens=tokens)
