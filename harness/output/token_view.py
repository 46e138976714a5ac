"""A text's tokens as HTML. Static pages and `serve` share it, with tokens.css and tokens.js."""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from itertools import chain, repeat

from harness.base.text import counted, visible
from harness.measure.pieces import Piece, spellings_of
from harness.measure.stretches import stretches_of
from harness.output.token_order import direction_marks
from harness.output.token_text import ids_text, marks_legend, piece_text, token_text

_WIDEST = 4
_LOOSE_BYTE = re.compile(b"<0x([89A-F][0-9A-F])>")


def token_view(
    text: str, pieces: Sequence[Piece], lossy: bool = False, ids: bool = False
) -> list[str]:
    """Write one element for each piece, and with `lossy` for each stretch that is in none.

    An element says how many characters it covers, and not where they are. So an edit changes only
    the elements around it, and a page need replace no others.
    """
    marks = direction_marks(text, pieces)
    spellings = spellings_of(pieces)
    if not (lossy or marks) and "".join(spellings) == text:  # The usual case, with no loop.
        each = map(_elements, pieces, map(len, spellings), repeat(False), repeat(ids))
        return list(chain.from_iterable(each))
    elements = []
    done = 0
    for at, (start, end) in enumerate(stretches_of(text, pieces)):
        piece = pieces[at]
        if start > done:
            elements.append(_uncovered(text[done:start], lossy))
            done = start
        changed = lossy and text[start:end].strip() != piece.text.strip()
        length = end - done if end > done else 0
        if at in marks:
            elements.append(marks[at])
        elements += _elements(piece, length, changed, ids)
        done += length
    if len(pieces) in marks:
        elements.append(marks[len(pieces)])
    if done < len(text):
        elements.append(_uncovered(text[done:], lossy))
    return elements


def _uncovered(source: str, lossy: bool) -> str:
    if not lossy:  # A space that the tokenizer implies, or a character in another form.
        return f'<i data-length="{len(source)}"></i>'
    shown = escape(token_text(source))
    return f'<del data-length="{len(source)}" title="lost: no token holds this">{shown}</del>'


@lru_cache(50_000)
def _elements(piece: Piece, length: int, changed: bool, with_ids: bool) -> tuple[str, ...]:
    element = _element(piece, length, changed, with_ids)
    if "\n" not in piece.text:
        return (element,)
    # A line end that shares its token with an indent starts the new line.
    return (element, "<br>") if piece.text.endswith("\n") else ("<br>", element)


def _element(piece: Piece, length: int, changed: bool, with_ids: bool) -> str:
    count = len(piece.tokens)
    attributes = f'data-length="{length}" title="{escape(_facts(piece, changed))}"'
    classes = {"unk": piece.unk, "changed": changed, f"bytes{min(count, _WIDEST)}": count > 1}
    class_names = " ".join(name for name, applies in classes.items() if applies)
    if class_names:
        attributes += f' class="{class_names}"'
    if not (piece.spelling and piece.spelling.isprintable()):
        attributes += ' dir="ltr"'  # Its label, such as ⟨bow⟩ or \n, is not in the text's script.
    content = escape(piece_text(piece) if piece.ids else token_text(piece.spelling or piece.text))
    if with_ids and piece.ids:
        content += f"<sub>{ids_text(piece)}</sub>"
    elif not with_ids and count > 1:
        content += f"<sub>×{count}</sub>"
    return f"<span {attributes}>{content}</span>"


def _facts(piece: Piece, changed: bool) -> str:
    """Give a line for each token with its id, and one for the bytes."""
    ids = [f"id {id}" for id in piece.ids] or ["no id is known"] * len(piece.tokens)
    lines = [f"{token_text(token)}  {id}" for token, id in zip(piece.tokens, ids, strict=True)]
    content = _LOOSE_BYTE.sub(lambda byte: bytes([int(byte[1], 16)]), piece.spelling.encode())
    if content:
        lines.append(f"{counted(len(content), 'byte')}: {content.hex(' ').upper()}")
    if piece.unk or changed:
        lines.append("lost: it does not come back as it was")
    return "\n".join(map(visible, [*lines, *marks_legend([piece])]))
