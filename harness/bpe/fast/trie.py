"""Tokens arranged by their prefixes, to find the longest one that starts at a place."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from harness.bpe.fast.arrays import NONE, Bytes, Int32s
from harness.bpe.fast.jit import inlined
from harness.bpe.fast.merge_table import NO_MERGE, MergeTable, empty_table, merge_of


class Trie(NamedTuple):
    """A node stands for a prefix of some token. The first 256 nodes are the bytes."""

    edges: MergeTable
    """A node and a byte lead to the next node."""
    ids: Int32s
    """By node: the token that it spells, or NONE."""

    def is_valid(self) -> bool:
        """Say whether every walk stays inside the arrays."""
        return len(self.ids) >= 256 and self.edges.is_valid(len(self.ids))


def trie_of(ids: Mapping[bytes, int]) -> Trie:
    """Build the trie of some tokens."""
    nodes = {bytes([byte]): byte for byte in range(256)}
    for token in ids:
        for end in range(2, len(token) + 1):
            nodes.setdefault(token[:end], len(nodes))
    longer = list(nodes)[256:]
    parents = np.array([nodes[prefix[:-1]] for prefix in longer], np.int64)
    last_bytes = np.array([prefix[-1] for prefix in longer], np.int64)
    edges = empty_table(len(longer))
    edges.add(parents, last_bytes, np.arange(256, len(nodes)))
    return Trie(edges, np.array([ids.get(prefix, NONE) for prefix in nodes], np.int32))


@inlined
def longest_token(trie: Trie, utf8: Bytes, start: int, end: int) -> tuple[int, int]:
    """Give the id of the longest token at `start`, or NONE, and where it ends."""
    node = utf8[start]
    at = start + 1
    found, found_end = NONE, start
    while node != NO_MERGE:
        if trie.ids[node] != NONE:
            found, found_end = trie.ids[node], at
        node = merge_of(trie.edges, node, utf8[at]) if at < end else NO_MERGE
        at += 1
    return found, found_end
