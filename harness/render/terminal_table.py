"""A table that fits the width: words wrap, and figures that still do not fit go below."""

import re
from collections.abc import Sequence

import wcwidth
from tabulate import tabulate

from harness.render.blocks import Table
from harness.text import visible

_GAP = 2
_NARROWEST_WORDS = 28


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
            lines += [indent + part for part in wcwidth.wrap(word, room)]
    return lines if lines[0] else lines[1:]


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
        min(w, _NARROWEST_WORDS) if table.is_words(at) else w for at, w in enumerate(natural)
    ]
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
        cells += [["\n".join(wrap(row[at], widths[at])) for at in columns] for row in rows]
        drawn = tabulate(
            cells,
            tablefmt="plain",
            disable_numparse=True,
            preserve_whitespace=True,
            colalign=["left" if table.is_words(at) else "right" for at in columns],
        ).split("\n")
        rule = "-" * max(map(width_of, drawn))
        drawn.insert(max(cell.count("\n") for cell in cells[0]) + 1, rule)
        lines += [""] * bool(lines) + drawn
    return lines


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
