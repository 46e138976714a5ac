"""Another library's BPE as a `Vocabulary` that gives the same ids."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from harness.bpe.classes import CODE_POINTS
from harness.bpe.fast.alphabet import Alphabet
from harness.bpe.fast.arrays import NONE, Int32s, Int64s
from harness.bpe.fast.merge_table import empty_table
from harness.bpe.fast.merging import MOST_POSITIONS
from harness.bpe.fast.splitter import Splitting
from harness.bpe.fast.splitter_of_pieces import splitting_for
from harness.bpe.fast.tokens import MOST_TOKENS, tokens_of
from harness.bpe.fast.vocabulary import Vocabulary
from harness.bpe.fast.workspace import Workspace


class Unsupported(Exception):
    """The kernels cannot run this vocabulary, so its library has to."""


def of_ranks(ranks: Mapping[bytes, int], splitting: Splitting) -> Vocabulary:
    """Convert a rank table. tiktoken takes any pre-token that is a token whole."""
    byte_ids = [ranks[bytes([byte])] for byte in range(256)]
    vocabulary = _without_merges(ranks.items(), Alphabet(np.array(byte_ids, np.int32)), splitting)
    ids = np.fromiter(ranks.values(), np.int64)
    _add_merges(vocabulary, ids)
    return _finished(vocabulary, whole=ids)


def of_merges(
    tokens: Mapping[bytes, int], merges: Sequence[tuple[int, int, int]], splitting: Splitting
) -> Vocabulary:
    """Convert a byte-level BPE that lists its merges: the left id, the right id and the result."""
    lefts, rights, ids = np.array(merges, np.int64).reshape(-1, 3).T
    if (np.diff(ids) <= 0).any() or len(np.unique(lefts << 32 | rights)) < len(ids):
        raise Unsupported
    byte_ids = [tokens[bytes([byte])] for byte in range(256)]
    vocabulary = _without_merges(tokens.items(), Alphabet(np.array(byte_ids, np.int32)), splitting)
    vocabulary.table.add(lefts, rights, ids)
    workspace = Workspace(vocabulary, len(vocabulary.tokens.utf8))
    _, _, counts = _merged_alone(workspace, vocabulary, ids)
    return _finished(vocabulary, whole=ids[counts == 1])


def of_pieces(
    normal: Mapping[str, int], user_defined: Mapping[str, int], byte_ids: Sequence[int]
) -> Vocabulary:
    """Convert a SentencePiece BPE whose ids follow its scores, and that falls back on bytes."""
    characters = {ord(piece): id for piece, id in normal.items() if len(piece) == 1}
    character_ids = np.full(CODE_POINTS, NONE, np.int32)
    character_ids[list(characters)] = list(characters.values())
    alphabet = Alphabet(np.array(byte_ids, np.int32), True, character_ids)
    tokens = [(piece.encode(), id) for piece, id in {**normal, **user_defined}.items()]
    tokens += [(bytes([byte]), id) for byte, id in enumerate(byte_ids)]
    vocabulary = _without_merges(tokens, alphabet, splitting_for(normal, user_defined))
    made = _add_merges(vocabulary, np.fromiter(normal.values(), np.int64))
    return _finished(vocabulary, whole=np.append(made, list(user_defined.values())))


def _without_merges(
    tokens: Iterable[tuple[bytes, int]], alphabet: Alphabet, splitting: Splitting
) -> Vocabulary:
    by_id = {id: token for token, id in tokens}
    size = max(by_id) + 1
    if size >= MOST_TOKENS or max(map(len, by_id.values())) > MOST_POSITIONS:
        raise Unsupported
    spelled = tokens_of([by_id.get(id, b"") for id in range(size)])
    return Vocabulary(splitting, spelled, alphabet, empty_table(size), size, is_in_order=False)


def _add_merges(vocabulary: Vocabulary, ids: Int64s) -> Int64s:
    """Give each token one merge, where any two parts that spell it may join. Return those made.

    Wherever a token is made, it is made as its own text alone makes it. So its merge is what the
    merges of all shorter tokens leave of that text, if they leave two parts.
    """
    workspace = Workspace(vocabulary, len(vocabulary.tokens.utf8))
    lengths = np.diff(vocabulary.tokens.bounds)[ids]
    made = [ids[:0]]
    for length in np.unique(lengths[lengths > 1]):
        alike = ids[lengths == length]
        parts, ends, counts = _merged_alone(workspace, vocabulary, alike)
        ends = ends[counts == 2]
        made.append(alike[counts == 2])
        vocabulary.table.add(parts[ends - 2], parts[ends - 1], made[-1])
    return np.concatenate(made)


def _merged_alone(
    workspace: Workspace, vocabulary: Vocabulary, ids: Int64s
) -> tuple[Int64s, Int32s, Int32s]:
    """Merge each token's text. Give all the parts, where each token's end, and their number."""
    tokens = vocabulary.tokens
    text_ends = np.diff(tokens.bounds)[ids].cumsum()
    joined = tokens.decode(ids.astype(np.int32), len(tokens.utf8))
    workspace.chunk.take_unsplit(joined, text_ends)
    parts, ends = workspace.encode(len(ids))
    return parts.astype(np.int64), ends, np.diff(ends, prepend=0)


def _finished(vocabulary: Vocabulary, whole: Int64s) -> Vocabulary:
    tokens = vocabulary.tokens.with_whole(np.sort(whole).astype(np.int64))
    return vocabulary._replace(tokens=tokens, is_in_order=vocabulary.table.is_in_order())
