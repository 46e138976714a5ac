"""A table that fits the width: words wrap, and figures that still do not fit go below."""

import re
from collections.abc import Collection, Mapping, Sequence

import wcwidth
from tabulate import tabulate

from harness.base.text import visible
from harness.output.blocks import Table

_GAP = 2
_NARROWEST_WORDS = 28
_WIDEST_HEADER_WORD = 32
_ROOM_BESIDE_A_NAME = 16


def width_of(text: str) -> int:
    return len(text) if text.isascii() else max(wcwidth.wcswidth(text), 0)


def wrap(text: str, width: int, indent: str = "") -> list[str]:
    """Break at spaces, so that a path or a spec stays whole unless it is longer than a line."""
    if width_of(text) <= width:
        return [text]
    lines = [""]
    room = width - len(indent)
    for word in re.findall(r" *[^ ]+", text):
        if width_of(lines[-1] + word) <= width:
            lines[-1] += word
            continue
        word = word.lstrip(" ")
        if width_of(word) <= room:
            lines.append(indent + word)
        else:
            lines += [indent + part for part in _parts(word, room)]
    return lines if lines[0] else lines[1:]


def _parts(word: str, room: int) -> list[str]:
    """Break a word that is longer than a line: after its slashes and commas, where it has any."""
    lines = [""]
    for part in re.split(r"(?<=[/,])", word):
        if width_of(lines[-1] + part) <= room:
            lines[-1] += part
        else:
            lines += wcwidth.wrap(part, room)
    return [line for line in lines if line]


def table_lines(table: Table, width: int) -> list[str]:
    """Draw a table. One that is too wide becomes several, each with the key columns."""
    headers = [visible(name) for name in table.columns]
    rows = [[visible(cell) for cell in row] for row in table.rows]
    natural = []
    narrowest = []
    for at, header in enumerate(headers):
        cells = [row[at] for row in rows]
        natural.append(_natural_width(header, cells))
        if table.is_words(at):
            narrowest.append(_narrowest([header, *cells], natural[at], at < table.keys, width))
        else:
            narrowest.append(natural[at])
    if table.break_names:
        for at in filter(table.is_words, range(len(headers))):
            narrowest[at] = min(narrowest[at], _NARROWEST_WORDS)
    if table.spare and _total(narrowest) > width:
        needed = [at for at, name in enumerate(table.columns) if name not in table.spare]
        return table_lines(table.only(needed), width)
    lines: list[str] = []
    for columns in _column_groups(narrowest, table.keys, width):
        widths = _widened({at: narrowest[at] for at in columns}, natural, width)
        on_one_line = {at: max(widths[at], width_of(headers[at])) for at in columns}
        if _total(on_one_line.values()) <= width:
            widths = on_one_line
        if lines:
            lines.append("")
        lines += _draw(table, headers, rows, widths)
    return lines


def _natural_width(header: str, cells: Sequence[str]) -> int:
    """Give the width at which no cell wraps. The header may still wrap between its words."""
    header_word = max(width_of(word.rstrip()) for word in _header_words(header))
    widest_cell = max(map(width_of, cells), default=0)
    return max(1, widest_cell, min(header_word, _WIDEST_HEADER_WORD))


def _widened(narrowest: Mapping[int, int], natural: Sequence[int], width: int) -> dict[int, int]:
    """Share out the room that is left, from left to right, up to each column's natural width."""
    spare = max(width - _total(narrowest.values()), 0)
    widths = {}
    for at, least in narrowest.items():
        more = min(spare, natural[at] - least)
        widths[at] = least + more
        spare -= more
    return widths


def _draw(
    table: Table, headers: Sequence[str], rows: Sequence[Sequence[str]], widths: Mapping[int, int]
) -> list[str]:
    """Draw the columns that `widths` has, with a rule under their headers."""
    header_cells = ["\n".join(_header_lines(headers[at], widths[at])) for at in widths]
    cells = [[_cell(row[at], widths[at], table.break_names) for at in widths] for row in rows]
    lines = tabulate(
        [header_cells, *cells],
        tablefmt="plain",
        disable_numparse=True,
        preserve_whitespace=True,
        colalign=["left" if table.is_words(at) else "right" for at in widths],
    ).split("\n")
    header_height = max(cell.count("\n") for cell in header_cells) + 1
    lines.insert(header_height, "-" * max(map(width_of, lines)))
    return lines


def _cell(text: str, width: int, hanging: bool) -> str:
    """Wrap a cell. With `hanging`, later lines are indented, so that none looks like a new row."""
    indent = " " * _GAP if hanging and width_of(text) > width else ""
    return f"\n{indent}".join(wrap(text, width - len(indent)))


def _narrowest(cells: Sequence[str], natural: int, is_key: bool, width: int) -> int:
    """How narrow a column of words may be: never less than its longest word, if that can fit."""
    longest_word = max(width_of(word) for cell in cells for word in cell.split(" "))
    comfortable = _NARROWEST_WORDS if is_key or natural > _NARROWEST_WORDS else 0
    return min(natural, max(comfortable, min(longest_word, width - _ROOM_BESIDE_A_NAME), 1))


def _header_words(name: str) -> list[str]:
    """A header may break at a space, and after punctuation that does not start a tag's part."""
    return re.split(r"(?<=[ /:,])|(?<=-)(?=[a-z])", name)


def _header_lines(name: str, width: int) -> list[str]:
    lines = [""]
    for word in _header_words(name):
        if lines[-1] and width_of((lines[-1] + word).rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return [part for line in lines for part in wrap(line.rstrip(), width)]


def _total(widths: Collection[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _column_groups(widths: Sequence[int], keys: int, width: int) -> list[list[int]]:
    groups = [list(range(keys))]
    for at in range(keys, len(widths)):
        with_next = [widths[column] for column in (*groups[-1], at)]
        if len(groups[-1]) > keys and _total(with_next) > width:
            groups.append(list(range(keys)))
        groups[-1].append(at)
    return groups
