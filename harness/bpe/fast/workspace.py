"""Encoding one chunk: split it, then look each pre-token up, or else merge it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from harness.bpe.fast.alphabet import spell
from harness.bpe.fast.archive import Archive, empty_archive, keep, recall, slot_of, takes
from harness.bpe.fast.arrays import NONE, Bytes, Int32s, Int64s, hash_of_bytes
from harness.bpe.fast.chunks import Chunk
from harness.bpe.fast.jit import Kernel, inlined
from harness.bpe.fast.merging import MergeBuffers, apply_merges, merge_buffers
from harness.bpe.fast.tokens import KEY_BYTES, hash_of, key_of, whole_token
from harness.bpe.fast.vocabulary import Vocabulary

# The memo is a cache of recent pre-tokens. Each line has 64 bytes: 24 for a pre-token's key,
# then a count and up to nine ids.
_MEMO_LINES = 1 << 14
_COUNT_AT = 6
_MOST_IDS = 9

_SMALLEST = 1 << 16
_LARGEST_KEPT = 1 << 22


class _EncodeState(NamedTuple):
    utf8: Bytes
    document_ends: Int32s
    bounds: Int32s
    vocabulary: Vocabulary
    buffers: MergeBuffers
    memo_keys: Int64s
    memo_ids: Int32s
    """The same memory as `memo_keys`."""
    archive: Archive
    ids: Int32s
    id_ends: Int32s
    dropped: Int64s


class Workspace:
    """The buffers of one thread."""

    def __init__(self, vocabulary: Vocabulary, capacity: int) -> None:
        self.chunk = Chunk(vocabulary.splitting, capacity)
        # With </w>, a one-letter document has two ids.
        self._ids = np.empty(2 * capacity + _MOST_IDS, np.int32)
        self._id_ends = np.empty(capacity, np.int32)
        self._dropped = np.zeros(1, np.int64)
        self._archive = empty_archive()
        memo = np.zeros(8 * (_MEMO_LINES + 1), np.int64)
        bytes_to_cache_line = -memo.ctypes.data % 64
        memo = memo[bytes_to_cache_line // 8 :]
        state = _EncodeState(
            utf8=self.chunk.utf8,
            document_ends=self.chunk.document_ends,
            bounds=self.chunk.bounds,
            vocabulary=vocabulary,
            buffers=merge_buffers(vocabulary.size, vocabulary.is_in_order, capacity + 1),
            memo_keys=memo,
            memo_ids=memo.view(np.int32),
            archive=self._archive,
            ids=self._ids,
            id_ends=self._id_ends,
            dropped=self._dropped,
        )
        self._encode_pretokens = encode_pretokens.bind(state)

    def encode(self, documents: int) -> tuple[Int32s, Int32s]:
        """Encode what `chunk` has split. Give all the ids, and where each document's end."""
        self._dropped[0] = False
        self._archive.prepare()
        count = self._encode_pretokens(documents, 0)
        return self._ids[:count].copy(), self._id_ends[:documents].copy()

    @property
    def has_dropped(self) -> bool:
        """Whether the last call gave no ids for some pre-token."""
        return bool(self._dropped[0])


class Workspaces:
    """The workspaces of one vocabulary. Threads take turns with them, which keeps their memos."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.idle: list[Workspace] = []

    @contextmanager
    def one_for(self, needed: int) -> Iterator[Workspace]:
        """Lend a workspace that has the `needed` capacity."""
        # Another thread could take the last one between a check and the pop.
        try:
            workspace = self.idle.pop()
        except IndexError:
            workspace = None
        if workspace is None or workspace.chunk.capacity < needed:
            capacity = max(2 * needed, _SMALLEST) if needed < _LARGEST_KEPT else needed
            workspace = Workspace(self._vocabulary, capacity)
        yield workspace
        if needed < _LARGEST_KEPT:
            self.idle.append(workspace)


@Kernel
def encode_pretokens(state: _EncodeState, documents: int, _: int) -> int:
    """Encode the pre-tokens of a chunk, and return the number of ids."""
    keys = state.memo_keys
    memo = state.memo_ids
    ids = state.ids
    pretoken = count = 0
    for document in range(documents):
        while state.bounds[pretoken] < state.document_ends[document]:
            start, end = state.bounds[pretoken], state.bounds[pretoken + 1]
            pretoken += 1
            length = end - start
            low, middle, high = key_of(state.utf8, start, length)
            hash = hash_of(low, middle, high)
            key = 8 * (hash & (_MEMO_LINES - 1))
            value = 2 * key + _COUNT_AT
            short = length <= KEY_BYTES
            if short and (keys[key] == low) & (keys[key + 1] == middle) & (keys[key + 2] == high):
                # Copying all of them is quicker than a loop whose length cannot be predicted.
                for offset in range(_MOST_IDS):
                    ids[count + offset] = memo[value + 1 + offset]
                count += memo[value]
                continue
            stop = _encode_one(state, hash, start, end, count)
            if short and stop - count <= _MOST_IDS:
                keys[key], keys[key + 1], keys[key + 2] = low, middle, high
                memo[value] = stop - count
                for offset in range(_MOST_IDS):
                    memo[value + 1 + offset] = ids[count + offset]
            count = stop
        state.id_ends[document] = count
    return count


@inlined
def _encode_one(state: _EncodeState, key_hash: int, start: int, end: int, at: int) -> int:
    """Write the ids of a pre-token that the memo lacks, and return where they end."""
    vocabulary, archive, utf8, ids = state.vocabulary, state.archive, state.utf8, state.ids
    ids[at] = whole_token(vocabulary.tokens, key_hash, utf8, start, end - start)
    if ids[at] != NONE:
        return at + 1
    hash = slot = NONE
    if takes(archive, key_hash):
        hash = hash_of_bytes(utf8, start, end)
        slot = slot_of(archive, hash, utf8, start, end - start)
        if archive.slots[slot]:
            return recall(archive, slot, ids, at)
    stop = spell(vocabulary.alphabet, utf8, start, end, ids, at)
    stop = apply_merges(vocabulary.table, state.buffers, ids, at, stop)
    state.dropped[0] |= stop == at
    if slot != NONE:
        keep(archive, slot, hash, (utf8, start, end), (ids, at, stop))
    return stop
