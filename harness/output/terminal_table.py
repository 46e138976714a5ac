"""A table that fits the width: words wrap, and figures that still do not fit go below."""

import re
from collections.abc import Sequence

import wcwidth
from tabulate import tabulate

from harness.base.text import visible
from harness.output.blocks import Table

_GAP = 2
_NARROWEST_WORDS = 28
_ROOM_BESIDE_A_NAME = 16


def width_of(text: str) -> int:
    return len(text) if text.isascii() else max(wcwidth.wcswidth(text), 0)


def wrap(text: str, width: int, indent: str = "") -> list[str]:
    """Breaks at spaces, so that a path or a spec stays whole unless it is longer than a line."""
    if width_of(text) <= width:
        return [text]
    lines, room = [""], width - len(indent)
    for word in re.findall(r" *[^ ]+", text):
        if width_of(lines[-1] + word) <= width:
            lines[-1] += word
        elif width_of(word := word.lstrip(" ")) <= room:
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
    headers = [visible(name) for name in table.columns]
    rows = [[visible(cell) for cell in row] for row in table.rows]
    natural = [
        max(
            [
                1,
                *(width_of(row[at]) for row in rows),
                *(min(width_of(w.rstrip()), 32) for w in _header_words(name)),
            ]
        )
        for at, name in enumerate(headers)
    ]
    narrowest = [
        _narrowest([headers[at], *(row[at] for row in rows)], w, at < table.keys, width)
        if table.is_words(at)
        else w
        for at, w in enumerate(natural)
    ]
    if table.break_names:
        narrowest[0] = min(narrowest[0], _NARROWEST_WORDS)
    if table.spare and _total(narrowest) > width:
        needed = [at for at, name in enumerate(table.columns) if name not in table.spare]
        return table_lines(table.only(needed), width)
    lines: list[str] = []
    for columns in _column_groups(narrowest, table.keys, width):
        widths = {at: narrowest[at] for at in columns}
        spare = width - _total(list(widths.values()))
        for at in columns:
            widths[at] += (more := min(max(spare, 0), natural[at] - widths[at]))
            spare -= more
        on_one_line = {at: max(widths[at], width_of(headers[at])) for at in columns}
        if _total(list(on_one_line.values())) <= width:
            widths = on_one_line
        cells = [["\n".join(_header_lines(headers[at], widths[at])) for at in columns]]
        cells += [[_cell(row[at], widths[at], table.break_names) for at in columns] for row in rows]
        drawn = tabulate(
            cells,
            tablefmt="plain",
            disable_numparse=True,
            preserve_whitespace=True,
            colalign=["left" if table.is_words(at) else "right" for at in columns],
        ).split("\n")
        rule = "-" * max(map(width_of, drawn))
        drawn.insert(max(cell.count("\n") for cell in cells[0]) + 1, rule)
        lines += ["", *drawn] if lines else drawn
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


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _column_groups(widths: Sequence[int], keys: int, width: int) -> list[list[int]]:
    groups = [list(range(keys))]
    for at in range(keys, len(widths)):
        if len(groups[-1]) > keys and _total([widths[c] for c in [*groups[-1], at]]) > width:
            groups.append(list(range(keys)))
        groups[-1].append(at)
    return groups
