"""Finding a table's delimiter, its header and its text column, below any title rows."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass, replace

from harness.corpus.read.chat import CHAT_FIELDS, is_conversation
from harness.corpus.read.fields import TEXT_FIELDS, UnclearError, is_label, is_prose, listed
from harness.corpus.read.table_rows import NO_DELIMITER, Dialect, Row, read_rows
from harness.errors import did_you_mean

_DELIMITERS = ",;\t|"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
_POSITION = re.compile(r"column([1-9]\d{0,5})", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")
_ROWS_SEEN = 200
_TITLE_ROWS = 30
_LONGEST_NAME = 40


@dataclass(frozen=True)
class Table:
    """The first rows of a file, as one dialect reads them."""

    dialect: Dialect
    rows: list[Row]
    """The header, or what would be it, and the rows after it."""
    titles: list[Row]
    is_named: bool
    """Whether the first row has a name that was looked for."""

    @property
    def names(self) -> list[str]:
        return [cell.strip() for cell in self.rows[0].cells]

    @property
    def regularity(self) -> float:
        width = len(self.rows[0].cells)
        return sum(len(row.cells) == width for row in self.rows) / len(self.rows)

    def column(self, index: int) -> list[str]:
        cells = (row.cells[index] for row in self.rows[1:] if index < len(row.cells))
        return [cell for cell in cells if cell.strip()]

    @property
    def has_header(self) -> bool:
        """Whether the first row is certainly names, and not the first record."""
        if self.is_named or self.names == [str(n) for n in range(len(self.names))]:
            return True
        if any(len(name) > _LONGEST_NAME or _NUMBER.fullmatch(name) for name in self.names):
            return False
        return any(self._heads_its_column(n, name) for n, name in enumerate(self.names))

    def _heads_its_column(self, index: int, name: str) -> bool:
        cells = self.column(index)
        if is_label(name) and name not in cells and not any(map(is_label, cells)):
            return True
        # pandas leaves its index, which counts from 0, without a name.
        is_titled = bool(name) or cells[:1] == ["0"]
        return is_titled and bool(cells) and all(_NUMBER.fullmatch(cell) for cell in cells)


def find_table(start: str, usual_delimiter: str, wanted: str | None) -> Table | None:
    """The best reading of `start`, or None if it has no row."""
    names = TEXT_FIELDS | CHAT_FIELDS | ({wanted.strip().lower()} if wanted else set())
    declared = _DECLARED.match(start)
    delimiters = declared[1] if declared else dict.fromkeys(usual_delimiter + _DELIMITERS)
    dialects = [Dialect(d) for d in delimiters if d == usual_delimiter or d in start]
    dialects += [Dialect("\t", has_quotes=False)] if Dialect("\t") in dialects else []
    tables = [t for d in dialects if (t := _read_as(d, start, names, bool(declared)))]
    if not tables:
        return None
    table = max(tables, key=_merit)
    later_names = table.rows[0].cells[1:]
    if later_names and table.has_header and all(name.startswith(" ") for name in later_names):
        settled = replace(table.dialect, skips_spaces=True)
    elif later_names:
        return table
    elif _splits_evenly(_read_as(Dialect(usual_delimiter), start, names, bool(declared))):
        # The header lacks a name, and reading will say that the rows do not fit it.
        settled = Dialect(usual_delimiter)
    else:
        # With one column nothing needs parting, and a writer may leave its commas unquoted.
        settled = replace(table.dialect, delimiter=NO_DELIMITER)
    return _read_as(settled, start, names, bool(declared))


def _splits_evenly(table: Table | None) -> bool:
    """Whether the rows under the header are parted by delimiters, and not by punctuation."""
    rows = [row.cells for row in table.rows[1:]] if table else []
    widths = {len(cells) for cells in rows}
    return len(widths) == 1 and all(len(cells) > 1 and cells[1][:1] != " " for cells in rows)


def _merit(table: Table) -> tuple[bool, bool, bool, float]:
    is_wide = len(table.rows[0].cells) > 1
    is_regular = table.regularity >= 0.9
    # Commas in the text of one column can look like a table that starts further down.
    is_table = is_wide and (table.is_named or is_regular) and (table.has_header or not table.titles)
    return table.is_named, is_table, table.has_header, table.regularity


def _read_as(dialect: Dialect, start: str, names: frozenset[str], declared: bool) -> Table | None:
    every_row = itertools.islice(read_rows([(1, start)], dialect), int(declared), None)
    filled = (row for row in every_row if row.fault or "".join(row.cells).strip())
    rows = list(itertools.islice(filled, _ROWS_SEEN))
    if not rows:
        return None
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        if _has_name(row, names) and _can_head(rows, index, names):
            return Table(dialect, rows[index:], rows[:index], is_named=True)
    usual = Counter(_filled_width(row) for row in rows).most_common(1)[0][0]
    index = next(n for n, row in enumerate(rows) if _filled_width(row) >= min(usual, 2))
    return Table(dialect, rows[index:], rows[:index], is_named=False)


def _has_name(row: Row, names: frozenset[str]) -> bool:
    return any(cell.strip().lower() in names for cell in row.cells)


def _can_head(rows: list[Row], index: int, names: frozenset[str]) -> bool:
    """A cell that reads "text" may as well be a title, or a value in a column of types."""
    row, above, below = rows[index], rows[:index], rows[index + 1 :]
    if _filled_width(row) == 1:
        is_title = any(_filled_width(r) > 1 and _has_name(r, names) for r in below[:2])
        return not is_title and all(_filled_width(title) == 1 for title in above)
    rivals = [r for r in below if _has_name(r, names) and r.cells[1:] != row.cells[1:]]
    if len(rivals) * 3 > len(below) > 1 and not any(map(is_label, row.cells)):
        return False
    if not above:
        return True
    if any(_NUMBER.fullmatch(cell) for cell in row.cells[:1]):
        return False
    follows_a_gap = row.line > above[-1].last_line + 1
    # Some writers on Windows put a blank line after every row.
    gaps_everywhere = bool(below) and below[0].line > row.last_line + 1
    return (follows_a_gap and not gaps_everywhere) or all(_is_title(t, row) for t in above)


def _is_title(row: Row, header: Row) -> bool:
    filled = sum(bool(cell.strip()) for cell in row.cells)
    return (
        _filled_width(row) < _filled_width(header)
        or filled * 2 <= _filled_width(header)
        or "".join(row.cells).startswith("#")
    )


def _filled_width(row: Row) -> int:
    """Without the empty cells with which a spreadsheet pads a title."""
    return max((n for n, cell in enumerate(row.cells, 1) if cell.strip()), default=0)


def text_column(table: Table, name: str, wanted: str | None) -> tuple[int, bool]:
    """The column that holds the text, and whether the first row is a header."""
    names = [column.lower() for column in table.names]
    if wanted is None:
        columns = [n for n, column in enumerate(names) if _is_text_name(table, n, column)]
        columns = columns if table.is_named else []
        if not columns and table.has_header:
            columns = prose_columns(table)
    elif wanted.strip().lower() in names:
        columns = [n for n, column in enumerate(names) if column == wanted.strip().lower()]
        columns = [n for n in columns if table.names[n] == wanted] or columns
    elif (position := _POSITION.fullmatch(wanted)) and int(position[1]) <= len(names):
        return int(position[1]) - 1, table.has_header
    else:
        columns = []
    if len(columns) != 1:
        raise _unclear(table, name, wanted, len(columns))
    return columns[0], True


def _is_text_name(table: Table, index: int, name: str) -> bool:
    return name in TEXT_FIELDS or any(is_conversation(c, name) for c in table.column(index)[:1])


def prose_columns(table: Table) -> list[int]:
    return [
        index
        for index, name in enumerate(table.names)
        if not is_label(name) and any(map(is_prose, table.column(index)))
    ]


def _unclear(table: Table, name: str, wanted: str | None, matches: int) -> UnclearError:
    cause = "it is not clear which column holds the text"
    if wanted is not None:
        cause = f"{'more than one' if matches else 'no'} column is named {wanted!r}"
    known = filter(str.isprintable, table.names)
    suggestion = did_you_mean(wanted, known) if wanted and not matches else ""
    return UnclearError(
        f"{name}: {cause}. Line {table.rows[0].line} has the fields {listed(table.names)}. "
        "Name one with --field; where that line is no header, give the position, as in "
        f"--field column{max(range(len(table.names) or 1), key=lambda n: _bulk(table, n)) + 1}."
        f"{suggestion}"
    )


def _bulk(table: Table, index: int) -> int:
    return sum(map(len, table.column(index)))
