"""A text's tokens, gathered so that no character is shown in halves."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.abilities import HasOffsets
from harness.base.text import show_bytes
from harness.protocol import BaseTokenizer, TokenCounter


@dataclass(frozen=True)
class Piece:
    text: str
    """Whole characters; for an unk, the text that it swallowed."""
    ids: tuple[int, ...]
    """Empty for a tokenizer that only counts."""
    tokens: tuple[str, ...]
    unk: bool = False


def pieces_of(tokenizer: BaseTokenizer, text: str) -> tuple[Piece, ...]:
    if isinstance(tokenizer, TokenCounter):
        cut = tokenizer.possible_cut(text)
        return tuple(
            Piece(shown, (), tuple(map(show_bytes, cut[run]))) for run, shown in _runs(cut)
        )
    ids = tokenizer.encode(text)
    has_unk = tokenizer.unk_id in ids
    spans = tokenizer.offsets(text) if has_unk and isinstance(tokenizer, HasOffsets) else None
    pieces: list[Piece] = []
    for run, shown in _runs([tokenizer.token_bytes(id) for id in ids]):
        unk = ids[run] == [tokenizer.unk_id]
        if unk and spans:
            shown = text[slice(*spans[run.start])]
        labels = tuple(map(tokenizer.token_label, ids[run]))
        pieces.append(Piece(shown, tuple(ids[run]), labels, unk))
    return tuple(pieces)


def _runs(tokens: Sequence[bytes]) -> Iterator[tuple[slice, str]]:
    """Find the shortest runs of tokens that end where a character does, each with its text."""
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    start = 0
    for end, token in enumerate(tokens, 1):
        decoder.decode(token)
        if not decoder.getstate()[0] or end == len(tokens):
            yield slice(start, end), show_bytes(b"".join(tokens[start:end]))
            start = end
