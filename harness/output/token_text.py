"""Tokens as text that can be seen."""

import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

from harness.base.text import visible

if TYPE_CHECKING:
    from harness.measure.pieces import Piece

_MARKS = {
    "⟨bow⟩": "marks the beginning of a word",
    "⟨eow⟩": "marks the end of a word",
    "⟨shift⟩": "makes the next letter a capital",
    "⟨caps⟩": "puts the next word in capitals",
}


def token_text(text: str) -> str:
    shown = visible(text).replace(" ", "␣")
    if not shown.isprintable():  # Other kinds of space would look like nothing.
        shown = "".join(c if c.isprintable() else f"<U+{ord(c):04X}>" for c in shown)
    if shown and unicodedata.category(shown[0]).startswith("M"):
        return "◌" + shown  # A lone mark would sit on whatever is printed before it.
    return shown


def piece_text(piece: "Piece") -> str:
    """A lone token keeps its library's marks, such as `##`; shared characters are shown once."""
    if piece.unk:
        return f"{token_text(piece.text)}→unk"
    return token_text(piece.tokens[0] if len(piece.tokens) == 1 else piece.text)


def counted_piece(piece: "Piece") -> str:
    count = len(piece.tokens)
    return f"{piece_text(piece)}×{count}" if count > 1 else piece_text(piece)


def ids_text(piece: "Piece") -> str:
    return " ".join(map(str, piece.ids))


def marks_legend(pieces: "Iterable[Piece]") -> list[str]:
    """Give a sentence for each of Claude's marks that these pieces have."""
    marked = "".join(piece.text for piece in pieces if not piece.ids)
    return [f"{mark} {meaning}." for mark, meaning in _MARKS.items() if mark in marked]
