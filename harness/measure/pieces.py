"""A text's tokens, gathered so that no character is shown in halves."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from harness.abilities import HasOffsets
from harness.base.text import show_bytes
from harness.protocol import BaseTokenizer, TokenCounter

_MARK = re.compile("⟨[a-z]+⟩")
_REMEMBERED = 20_000


@dataclass(frozen=True)
class Piece:
    text: str
    """Whole characters; for an unk, the text that it swallowed."""
    ids: tuple[int, ...]
    """Empty for a tokenizer that only counts."""
    tokens: tuple[str, ...]
    unk: bool = False

    @property
    def spelling(self) -> str:
        """Its text, without the marks such as `⟨bow⟩` that a tokenizer which only counts has."""
        return self.text if self.ids else _unmarked(self.text)


@lru_cache(_REMEMBERED)
def _unmarked(text: str) -> str:
    return _MARK.sub("", text)


def spellings_of(pieces: Sequence[Piece]) -> tuple[str, ...]:
    """Give the `spelling` of each of one tokenizer's pieces, several times as fast as a loop."""
    texts = map(attrgetter("text"), pieces)
    return tuple(texts if pieces and pieces[0].ids else map(_unmarked, texts))


class Tokenization(NamedTuple):
    """One text's tokens: their ids if they have any, their bytes, and the pieces that they make."""

    ids: tuple[int, ...]
    tokens: tuple[bytes, ...]
    pieces: tuple[Piece, ...]


class PieceFinder:
    """Tokenizes texts into pieces. It remembers the pieces that it has met, for the next text."""

    def __init__(self, tokenizer: BaseTokenizer) -> None:
        self._tokenizer = tokenizer
        self._token_bytes = lru_cache(_REMEMBERED)(tokenizer.token_bytes)
        self._piece = lru_cache(_REMEMBERED)(self._new_piece)
        self._piece_of = lru_cache(_REMEMBERED)(self._piece_of_ids)

    def tokenize(self, text: str) -> Tokenization:
        """Encode a text, or for a tokenizer that only counts, take one possible tokenization."""
        tokenizer = self._tokenizer
        if isinstance(tokenizer, TokenCounter):
            tokens = tuple(tokenizer.possible_cut(text))
            return Tokenization(
                (), tokens, tuple(self._piece(tokens[run], ()) for run in _runs(tokens))
            )
        ids = tuple(tokenizer.encode(text))
        tokens = tuple(map(self._token_bytes, ids))
        runs = _runs(tokens)
        pieces = list(map(self._piece_of, map(ids.__getitem__, runs)))
        if tokenizer.unk_id in ids and isinstance(tokenizer, HasOffsets):
            spans = tokenizer.offsets(text)
            for at, piece in enumerate(pieces):
                if piece.unk:
                    start, end = spans[runs[at].start]
                    pieces[at] = replace(piece, text=text[start:end])
        return Tokenization(ids, tokens, tuple(pieces))

    def _piece_of_ids(self, ids: tuple[int, ...]) -> Piece:
        return self._new_piece(tuple(map(self._token_bytes, ids)), ids)

    def _new_piece(self, tokens: tuple[bytes, ...], ids: tuple[int, ...]) -> Piece:
        labels = map(self._tokenizer.token_label, ids) if ids else map(show_bytes, tokens)
        is_unk = ids == (self._tokenizer.unk_id,)
        return Piece(show_bytes(b"".join(tokens)), ids, tuple(labels), is_unk)


def pieces_of(tokenizer: BaseTokenizer, text: str) -> tuple[Piece, ...]:
    return PieceFinder(tokenizer).tokenize(text).pieces


def _runs(tokens: Sequence[bytes]) -> list[slice]:
    """Find the shortest runs of tokens that end where a character does."""
    starts = [at for at, token in enumerate(tokens) if at == 0 or not b"\x80" <= token < b"\xc0"]
    return list(map(slice, starts, [*starts[1:], len(tokens)]))
