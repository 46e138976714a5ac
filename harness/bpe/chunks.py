"""Documents in chunks of a size that suits the kernels, and the threads that work through them."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import TypeVar

import numpy as np

from harness.bpe import splitter
from harness.bpe.native import Bytes, Int32s
from harness.bpe.settings import Settings, utf8
from harness.errors import InputError
from harness.run.threads import core_count

Result = TypeVar("Result")

# Kernels keep offsets in 32 bits, and need a little over three for each byte.
MAX_BYTES = 600_000_000
# Kernels read eight bytes at a time, and so a little past the end.
_PADDING = 24
_FEWEST_CHARACTERS = 1 << 14
_MOST_CHARACTERS = 1 << 18
# Python does a share of each chunk's work, under the GIL, so more threads only wait.
_MOST_THREADS = 8


class Chunk:
    """Buffers, used again and again, for documents as UTF-8 and the bounds of their pre-tokens."""

    def __init__(self, settings: Settings, capacity: int) -> None:
        self.capacity = capacity
        self.utf8: Bytes = np.empty(capacity + _PADDING, np.uint8)
        self.document_ends: Int32s = np.empty(capacity, np.int32)
        self.bounds: Int32s = np.empty(capacity + 1, np.int32)
        text = splitter.Text(self.utf8, splitter.class_table())
        rule = splitter.rule_of(settings)
        self._split = splitter.split.bind(
            splitter.Splitting(text, rule, self.document_ends, self.bounds)
        )

    def split(self, documents: Sequence[bytes]) -> int:
        """Take in documents that fit, by `capacity_for`. Gives the number of pre-tokens."""
        joined = b"".join(documents)
        self.utf8.data[: len(joined)] = joined
        self.document_ends[: len(documents)] = list(accumulate(map(len, documents)))
        return self._split(len(documents), 0)


def as_utf8(texts: Sequence[str]) -> list[bytes]:
    try:
        return list(map(str.encode, texts))
    except UnicodeEncodeError:
        return list(map(utf8, texts))


def capacity_for(documents: Sequence[bytes]) -> int:
    size = sum(map(len, documents))
    if size > MAX_BYTES:
        raise InputError(
            f"The local BPE takes documents of up to {MAX_BYTES // 10**6} MB, and this one has "
            f"about {size // 10**6:,} MB. Cut it into smaller ones."
        )
    return max(size, len(documents))


def thread_count() -> int:
    if chosen := os.environ.get("HARNESS_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise InputError(f"HARNESS_THREADS must be a whole number, 1 or more, not {chosen!r}.")
        return int(chosen)
    return min(core_count(), _MOST_THREADS)


def map_chunks(work: Callable[[Sequence[str]], Result], texts: Sequence[str]) -> Iterator[Result]:
    """`work` on consecutive slices of `texts`, in order; on threads unless there is little."""
    if isinstance(texts, str):
        raise InputError("Expected a list of texts, not one string.")
    if sum(map(len, texts)) < 2 * _FEWEST_CHARACTERS:
        return iter([work(texts)])
    threads = thread_count()
    slices = _slices(texts, threads)
    return _in_order(lambda index: work(texts[slices[index]]), len(slices), threads)


def _slices(texts: Sequence[str], threads: int) -> list[slice]:
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    size = min(max(int(ends[-1]) // (4 * threads), _FEWEST_CHARACTERS), _MOST_CHARACTERS)
    cuts = np.searchsorted(ends, np.arange(size, ends[-1], size)) + 1
    stops = sorted({*cuts.tolist(), len(texts)})
    return [slice(start, stop) for start, stop in zip([0, *stops], stops, strict=False)]


def _in_order(work: Callable[[int], Result], count: int, threads: int) -> Iterator[Result]:
    """Like an executor's map, but Ctrl-C and exit never wait for a kernel that is running."""
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}
    finished = [threading.Event() for _ in range(count)]
    waiting = list(reversed(range(count)))
    # Results take memory, so the threads may not run far ahead of whoever reads them.
    ahead = threading.Semaphore(2 * threads)

    def serve() -> None:
        while ahead.acquire():
            try:
                index = waiting.pop()
            except IndexError:
                return
            try:
                results[index] = work(index)
            except BaseException as error:
                errors[index] = error
            finished[index].set()

    try:
        for _ in range(min(threads, count)):
            threading.Thread(target=serve, daemon=True).start()
        for index in range(count):
            while not finished[index].wait(0.2):
                pass
            if index in errors:
                raise errors[index]
            ahead.release()
            yield results.pop(index)
    finally:
        waiting.clear()
        ahead.release(threads)
