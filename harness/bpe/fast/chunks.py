"""Documents in chunks of a size that suits the kernels, and the threads that work through them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from harness.base.threads import thread_count
from harness.bpe.fast.arrays import PADDING, Bytes, Int32s, Int64s
from harness.bpe.fast.splitter import (
    AS_DEEPSEEK,
    AT_PIECES,
    ClassifiedText,
    SplitState,
    Splitting,
    split,
    splitting_of,
)
from harness.bpe.fast.splitter_of_deepseek import split_as_deepseek
from harness.bpe.fast.splitter_of_pieces import split_at_pieces
from harness.bpe.patterns import PATTERNS, split_by
from harness.bpe.pretokens import normalized
from harness.bpe.settings import Settings, utf8
from harness.errors import InputError

Output = TypeVar("Output")

# Kernels keep offsets in 32 bits, and need a little over three for each byte.
MAX_BYTES = 600_000_000
_FEWEST_CHARACTERS = 1 << 14
_MOST_CHARACTERS = 1 << 18
# Python does a share of each chunk's work, under the GIL, so more threads only wait.
_MOST_THREADS = 8
_OWN_KERNELS = {AS_DEEPSEEK: split_as_deepseek, AT_PIECES: split_at_pieces}


class Chunk:
    """Reusable buffers for some documents as UTF-8, and for the bounds of their pre-tokens."""

    def __init__(self, splitting: Splitting, capacity: int) -> None:
        self.capacity = capacity
        self.utf8: Bytes = np.empty(capacity + PADDING, np.uint8)
        self.document_ends: Int32s = np.empty(capacity, np.int32)
        self.bounds: Int32s = np.empty(capacity + 1, np.int32)
        text = ClassifiedText(self.utf8, splitting.classes)
        kernel = _OWN_KERNELS.get(splitting.rule, split)
        self._split = kernel.bind(SplitState(text, splitting, self.document_ends, self.bounds))

    def split(self, joined: bytes, document_ends: Sequence[int] | Int64s) -> int:
        """Split text that fits the capacity, and return the number of pre-tokens."""
        self.utf8.data[: len(joined)] = joined
        self.document_ends[: len(document_ends)] = document_ends
        return self._split(len(document_ends), 0)

    def take_unsplit(self, joined: bytes, document_ends: Int64s) -> None:
        """Make each document one pre-token. These need not be valid UTF-8."""
        self.utf8.data[: len(joined)] = joined
        self.document_ends[: len(document_ends)] = document_ends
        self.bounds[: len(document_ends) + 1] = np.append(0, document_ends)

    def split_documents(self, documents: Sequence[bytes], settings: Settings) -> int:
        """Do the same for a local BPE, whose pattern may be one that no kernel knows."""
        pretokens = self.split(b"".join(documents), list(accumulate(map(len, documents))))
        if settings.pattern in PATTERNS:
            return pretokens
        parts = (
            part for document in documents for part in split_by(settings.pattern, document.decode())
        )
        bounds = [0, *accumulate(len(part.encode()) for part in parts)]
        self.bounds[: len(bounds)] = bounds
        return len(bounds) - 1


class SplitText(NamedTuple):
    """Texts as UTF-8. Pre-token i is utf8[bounds[i]:bounds[i + 1]]."""

    utf8: Bytes
    bounds: Int32s
    text_ends: Int32s


def split_texts(texts: Sequence[str], settings: Settings) -> SplitText:
    """Split texts all at once, for work that needs every pre-token in its place."""
    documents = as_utf8(texts, settings)
    chunk = Chunk(splitting_of(settings), capacity_for(documents))
    pretokens = chunk.split_documents(documents, settings)
    bounds = chunk.bounds[: pretokens + 1]
    return SplitText(chunk.utf8[: bounds[-1]], bounds, chunk.document_ends[: len(documents)])


def as_utf8(texts: Sequence[str], settings: Settings) -> list[bytes]:
    """Normalise and encode each text. A lone surrogate raises an `InputError`."""
    if settings.normalize:
        texts = [normalized(text, settings) for text in texts]
    try:
        return list(map(str.encode, texts))
    except UnicodeEncodeError:
        return list(map(utf8, texts))


def capacity_for(documents: Sequence[bytes]) -> int:
    """Give the capacity that a `Chunk` needs for these documents."""
    size = sum(map(len, documents))
    if size > MAX_BYTES:
        raise InputError(
            f"The local BPE takes documents of up to {MAX_BYTES // 10**6} MB, and this one has "
            f"about {size // 10**6:,} MB. Split it into smaller ones."
        )
    return max(size, len(documents))


def map_chunks(work: Callable[[Sequence[str]], Output], texts: Sequence[str]) -> Iterator[Output]:
    """Run `work` on consecutive slices of `texts`, on threads, and yield the results in order."""
    if isinstance(texts, str):
        raise InputError("Expected a list of texts, not one string.")
    if sum(map(len, texts)) < 2 * _FEWEST_CHARACTERS:
        yield work(texts)
        return
    threads = min(thread_count(), _MOST_THREADS)
    if threads == 1:
        for part in _slices(texts, threads):
            yield work(texts[part])
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Output]] = deque()
    try:
        for part in _slices(texts, threads):
            pending.append(pool.submit(work, texts[part]))
            # Results take memory, so the threads may not run far ahead of whoever reads them.
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        # A `with` block would make Ctrl-C wait for all the work that was submitted.
        pool.shutdown(wait=False, cancel_futures=True)


def _slices(texts: Sequence[str], threads: int) -> list[slice]:
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    total = int(ends[-1])
    size = min(max(total // (4 * threads), _FEWEST_CHARACTERS), _MOST_CHARACTERS)
    boundaries = np.searchsorted(ends, np.arange(size, total, size)) + 1
    stops = sorted({*boundaries.tolist(), len(texts)})
    return [slice(start, stop) for start, stop in pairwise([0, *stops])]
