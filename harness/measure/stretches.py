"""Which stretch of a text each piece stands for, even where the tokenizer changed the text."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from harness.measure.pieces import Piece, spellings_of

_FIRST_LOOKAHEAD = 4


def stretches_of(text: str, pieces: Sequence[Piece]) -> Sequence[tuple[int, int]]:
    """Give each piece's start and end in `text`. A piece that is not found there has no width.

    >>> pieces = [Piece(text, (0,), (text,)) for text in (" caf", "é", "b")]
    >>> stretches_of("Cafe\\u0301\\x04b", pieces)
    [(0, 3), (3, 5), (6, 7)]
    """
    return _stretches(text, spellings_of(pieces))


@lru_cache(8)  # A reason and a view of the tokens ask in turn.
def _stretches(text: str, spellings: tuple[str, ...]) -> Sequence[tuple[int, int]]:
    if "".join(spellings) == text:
        return list(pairwise(accumulate(map(len, spellings), initial=0)))
    parts = list(map(_folded, text))
    # For each place in the folded text, the character that it came from.
    owners = [at for at, part in enumerate(parts) for _ in part]
    owners.append(len(text))
    folded = "".join(parts)
    stretches = []
    at = 0
    lookahead = _FIRST_LOOKAHEAD
    for sought in map(_folded, spellings):
        start = at
        if not folded.startswith(sought, at):  # Tokenizers add, imply and collapse spaces.
            sought = sought.strip()
            while sought and folded[start : start + 1].isspace():
                start += 1
        found = folded.find(sought, start, start + len(sought) + lookahead)
        if found < 0:
            # What follows may lie beyond a long run that was dropped.
            lookahead = min(2 * lookahead, len(folded))
            stretches.append((owners[at], owners[at]))
            continue
        at = found + len(sought)
        if sought:
            lookahead = _FIRST_LOOKAHEAD
            stretches.append((owners[found], owners[at - 1] + 1))
        else:
            stretches.append((owners[found], owners[found]))
    return stretches


@lru_cache(20_000)
def _folded(text: str) -> str:
    """Undo what normalisers do, so that a text and its pieces spell the same again."""
    return unicodedata.normalize("NFKD", text).casefold()
