"""A page as GitHub's Markdown."""

import re

from tabulate import tabulate

from harness.base.text import visible
from harness.output.blocks import (
    Block,
    Bullets,
    Code,
    Heading,
    Page,
    Table,
    Text,
    Tokens,
    WordColumn,
)
from harness.output.token_text import counted_piece, ids_text

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# An underscore inside a word means nothing, and names such as cl100k_base read better bare.
_MEANINGFUL = re.compile(r"[\\`*\[\]|~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_STARTS_A_BLOCK = re.compile(r"^( *)([#+=-]|\d+[.)](?= |$))")


def escape(text: str) -> str:
    return _MEANINGFUL.sub(r"\\\g<0>", visible(text)).translate(_ENTITIES)


def _line(text: str) -> str:
    return _STARTS_A_BLOCK.sub(_escape_marker, escape(text.strip()))


def _escape_marker(match: re.Match[str]) -> str:
    """Keep the start of a line, such as `#` or `1.`, from making a heading or a list."""
    marker = match[2]
    return f"{marker[:-1]}\\{marker[-1]}"


def markdown(page: Page, details: bool = False, with_charts: bool = False) -> str:
    """Charts are linked only where their files are written beside the page."""
    blocks = (_block(block, with_charts) for block in page.to_paste(details))
    parts = [f"# {escape(page.title)}", *blocks]
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: Block, with_charts: bool) -> str:
    match block:
        case Heading(text):
            return f"## {escape(text)}"
        case Text(text, strong):
            return f"**{_line(text)}**" if strong else _line(text)
        case Bullets(items):
            return "\n".join(f"- {_line(item)}" for item in items)
        case Code(text, shell):
            longest_run = max(map(len, re.findall("`+", text)), default=0)
            fence = "`" * max(3, longest_run + 1)
            return f"{fence}{'sh' if shell else ''}\n{visible(text)}\n{fence}"
        case Table():
            return _table(block)
        case Tokens():
            return _table(tokens_table(block))
    return f"![{escape(block.title)}]({block.name}.svg)" if with_charts else ""


def tokens_table(block: Tokens) -> Table:
    columns = ["tokenizer", "tokens", WordColumn("pieces")]
    if block.ids:
        columns.append(WordColumn("ids"))
    rows = []
    for name, pieces in block.rows:
        count = sum(len(piece.tokens) for piece in pieces)
        row = [name, str(count), " · ".join(map(counted_piece, pieces))]
        if block.ids:
            row.append(" · ".join(map(ids_text, pieces)))
        rows.append(row)
    return Table(block.title, columns, rows)


def _table(table: Table) -> str:
    drawn = tabulate(
        [[escape(cell) for cell in row] for row in table.rows],
        headers=[escape(name) for name in table.columns],
        tablefmt="pipe",
        disable_numparse=True,
        colalign=["left" if table.is_words(at) else "right" for at in range(len(table.columns))],
    )
    return f"**{_line(table.title)}**\n\n{drawn}" if table.title else drawn
