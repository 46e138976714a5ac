"""A text's tokens, gathered so that no character is shown in halves."""

import codecs
from dataclasses import dataclass

from harness.abilities import HasOffsets
from harness.base.text import show_bytes
from harness.protocol import BaseTokenizer


@dataclass(frozen=True)
class Piece:
    text: str
    """Whole characters; for an unk, the text that it swallowed."""
    ids: tuple[int, ...]
    tokens: tuple[str, ...]
    unk: bool = False


def pieces_of(tokenizer: BaseTokenizer, text: str) -> tuple[Piece, ...]:
    ids = tokenizer.encode(text)
    has_unk = tokenizer.unk_id in ids
    spans = tokenizer.offsets(text) if has_unk and isinstance(tokenizer, HasOffsets) else None
    pieces: list[Piece] = []
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    start = 0
    for at, id in enumerate(ids):
        decoder.decode(tokenizer.token_bytes(id))
        if decoder.getstate()[0] and at + 1 < len(ids):
            continue
        run, start = tuple(ids[start : at + 1]), at + 1
        shown = show_bytes(b"".join(map(tokenizer.token_bytes, run)))
        unk = run == (tokenizer.unk_id,)
        if unk and spans:
            shown = text[slice(*spans[at])]
        pieces.append(Piece(shown, run, tuple(map(tokenizer.token_label, run)), unk))
    return tuple(pieces)
