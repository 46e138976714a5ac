"""Tokens as text that can be seen."""

import unicodedata
from typing import TYPE_CHECKING

from harness.base.text import visible

if TYPE_CHECKING:
    from harness.measure.pieces import Piece


def token_text(text: str) -> str:
    shown = visible(text).replace(" ", "␣")
    if shown.isprintable() and not (shown and unicodedata.category(shown[0])[0] == "M"):
        return shown
    # Other spaces look like none, and a lone mark would sit on whatever is printed before it.
    shown = "".join(c if c.isprintable() else f"<U+{ord(c):04X}>" for c in shown)
    return "◌" + shown if unicodedata.category(shown[0])[0] == "M" else shown


def piece_text(piece: "Piece") -> str:
    """A lone token keeps its library's marks, such as `##`; shared characters are shown once."""
    if piece.unk:
        return f"{token_text(piece.text)}→unk"
    return token_text(piece.tokens[0] if len(piece.tokens) == 1 else piece.text)


def counted_piece(piece: "Piece") -> str:
    return piece_text(piece) + (f"×{len(piece.tokens)}" if len(piece.tokens) > 1 else "")
