"""From documents to ids. A worker writes each shard's to scratch files, so none wait in memory."""

import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from harness.base.arrays import Counts
from harness.base.files import writing
from harness.corpus.document import Document, ReadLog, Shard
from harness.corpus.split import LEFT_OUT, PARTS, Mask, Parts
from harness.corpus.survey import batches
from harness.errors import InputError
from harness.measure.batch import Spellings, Texts
from harness.measure.bulk import BulkEncoder
from harness.measure.spot_check import spot_check
from harness.workers.handle import Handle

_LongText = tuple[str, int] | None
"""Which long text a document is a section of, if it is one."""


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


class Special(NamedTuple):
    text: str
    id: int


class Layout(NamedTuple):
    """How ids are written, and where."""

    folder: Path
    dtype: np.dtype[Any]
    bos: Special | None
    eos: Special | None
    shuffled: bool


@dataclass
class Run:
    """The ids of one part of one input shard, in a scratch file.

    Its first BOS and last EOS are left out, since a long text may continue in the run beside it.
    """

    part: str
    path: Path
    first: _LongText
    last: _LongText = None
    needs_bos: bool = False
    needs_eos: bool = False
    documents: int = 0
    tokens: int = 0
    starts: list[Counts] = field(default_factory=list)
    """For a shuffle: where each document but the first starts."""


@dataclass
class ShardOutput:
    """What a worker made of one input shard."""

    runs: dict[int, Run] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    """The `unk` tokens; the chat `messages`; and what `spot_check` counts."""
    spelled: Counter[str] = field(default_factory=Counter)
    """How often the text of each special token was encoded as characters."""


def write_runs(layout: Layout, handle: Handle, shard: SplitShard) -> ShardOutput:
    """Encode a shard into one scratch file for each part that it has."""
    tokenizer = handle.open()
    written = ShardOutput()
    done = 0
    special = Spellings(() if handle.allow_special else tokenizer.special_tokens)
    # A cluster runs a task again when its worker dies, so each attempt has files of its own.
    attempt = secrets.token_hex(8)
    for batch in batches(shard.documents(ReadLog())):
        parts = shard.parts[done : done + len(batch)]
        done += len(batch)
        for part in np.unique(parts[parts != LEFT_OUT]).tolist():
            documents = [batch[at] for at in np.flatnonzero(parts == part).tolist()]
            path = layout.folder / f"{attempt}-{part}"
            run = written.runs.setdefault(part, Run(PARTS[part], path, _long_text_of(documents[0])))
            texts = Texts([document.text for document in documents])
            ids = _continue_run(run, handle, texts, list(map(_long_text_of, documents)), layout)
            with writing(layout.folder.parent), path.open("ab") as stream:
                stream.write(ids.astype(layout.dtype).data)
            if tokenizer.unk_id is not None:
                written.counts["unk"] += int(np.count_nonzero(ids == tokenizer.unk_id))
            written.spelled += special.counted_in(texts)
        written.counts += spot_check(BulkEncoder(lambda: tokenizer), batch)
        written.counts["messages"] += sum(document.role is not None for document in batch)
    if done != len(shard.parts):
        raise InputError("A file of the corpus changed while it was being read. Run again.")
    return written


def _long_text_of(document: Document) -> _LongText:
    return None if document.section is None else (document.path, document.start_line)


def _continue_run(
    run: Run, handle: Handle, texts: Texts, long_texts: Sequence[_LongText], layout: Layout
) -> Counts:
    """Return a run's next ids. The EOS and the BOS between two documents go in together."""
    ids, lengths, _ = handle.meter().encoder.encode(texts, decode=False)
    needs_bos, needs_eos = _needs(texts.strings, layout, handle.allow_special)
    pairs = pairwise([run.last, *long_texts])
    is_new = np.array([current is None or current != previous for previous, current in pairs])
    follows_another = is_new.copy()
    if not run.documents:
        follows_another[0] = False
        run.needs_bos = bool(needs_bos[0])
    previous_needs_eos = np.append(run.needs_eos, needs_eos[:-1])
    # A row for each text: whether an EOS, and then a BOS, go before it.
    between = np.stack([previous_needs_eos, needs_bos], 1) & follows_another[:, None]
    offsets = np.cumsum(lengths) - lengths
    if layout.shuffled:
        # A document starts after the EOS of the one before it, and before its own BOS.
        inserted = np.cumsum(between)[0::2]
        starts = run.tokens + offsets + inserted
        run.starts.append(starts[follows_another])
    at, which = np.nonzero(between)
    special = np.array([token.id if token else -1 for token in (layout.eos, layout.bos)])
    ids = np.insert(ids, offsets[at], special[which])
    run.last = long_texts[-1]
    run.needs_eos = bool(needs_eos[-1])
    run.documents += int(is_new.sum())
    run.tokens += len(ids)
    return ids


def _needs(texts: Sequence[str], layout: Layout, allow_special: bool) -> tuple[Mask, Mask]:
    """Mark the texts that need a BOS, and an EOS. One that has its own gets no second."""
    needs_bos = np.full(len(texts), layout.bos is not None)
    needs_eos = np.full(len(texts), layout.eos is not None)
    if allow_special and layout.bos:
        needs_bos[:] = [not text.startswith(layout.bos.text) for text in texts]
    if allow_special and layout.eos:  # Chat templates write a line end after theirs.
        needs_eos[:] = [not text.rstrip().endswith(layout.eos.text) for text in texts]
    return needs_bos, needs_eos
