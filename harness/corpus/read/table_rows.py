"""The rows of a CSV or TSV file, and the dialect that it is written in."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from harness.corpus.read import limits
from harness.corpus.read.context import BadRecordError

NO_DELIMITER = "\udfff"
"""For a table of one column. No decoded text holds a lone surrogate."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    has_quotes: bool = True
    """False where a double quote is only a character, as in most TSV that scripts write."""
    skips_spaces: bool = False


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str]
    fault: str = ""


def read_rows(blocks: Iterable[tuple[int, str]], dialect: Dialect) -> Iterator[Row]:
    """Every row, blank and bad ones too. One that is past a limit ends the file."""
    # The setting is the whole process's, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))
    lines = _Lines(blocks, dialect.delimiter)
    reader = csv.reader(
        lines,
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_MINIMAL if dialect.has_quotes else csv.QUOTE_NONE,
        skipinitialspace=dialect.skips_spaces,
        strict=True,
    )
    while True:
        first, lines.row = reader.line_num + 1, []
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            is_open = "end of data" in str(error)
            fault = "a quote is never closed" if is_open else "text follows a closing quote"
            yield Row(first, reader.line_num, [], fault)
        except BadRecordError as error:
            raise RowTooLargeError(first, str(error)) from None
        else:
            fault = ""
            if len(lines.row) > 1 and _are_rows_themselves(lines.row, cells, dialect):
                fault = "a quote joins lines that each look like a whole row"
            yield Row(first, reader.line_num, cells, fault)


class RowTooLargeError(Exception):
    """Its arguments are the line and the cause."""


class _Lines:
    """Feeds the csv module, and keeps the row that it is reading within the limits."""

    def __init__(self, blocks: Iterable[tuple[int, str]], delimiter: str) -> None:
        self._blocks, self._delimiter = blocks, delimiter
        self.row: list[str] = []

    def __iter__(self) -> Iterator[str]:
        size = 0
        for _, block in self._blocks:
            for line in _with_ends(block):
                size = size + len(line) if self.row else len(line)
                self.row.append(line)
                if size > limits.VALUES:
                    self._check(line, size)
                yield line

    def _check(self, line: str, size: int) -> None:
        if size > limits.LINE_BYTES or len(self.row) > limits.VALUES:
            raise BadRecordError(
                f"the row is past the limit of {limits.in_megabytes(limits.LINE_BYTES)} or "
                f"{limits.VALUES:,} lines; a quote may have been left open"
            )
        if line.count(self._delimiter) > limits.VALUES:
            raise BadRecordError(f"the line has more than {limits.VALUES:,} delimiters, the limit")


def _with_ends(block: str) -> Iterable[str]:
    if len(block) > 2 * limits.CHUNK_BYTES:
        # StringIO would keep a long line at four bytes a character.
        return re.findall(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++", block)
    return io.StringIO(block, newline="")


def _are_rows_themselves(lines: list[str], cells: list[str], dialect: Dialect) -> bool:
    """In unquoted TSV, two stray quotes would make one row of all that lies between them."""
    tabs = len(cells) - 1
    return dialect.delimiter == "\t" and tabs > 0 and all(n.count("\t") == tabs for n in lines)


def quotes_are_literal(sample: str, width: int) -> bool:
    """Whether TSV was written without quoting, judged by whole lines that hold a quote."""
    rows = [line.split("\t") for line in re.split(r"\r\n?|\n", sample) if '"' in line]
    if any(len(row) != width for row in rows):
        return False
    cells = [cell for row in rows for cell in row if '"' in cell]
    unquoted = [cell for cell in cells if not re.fullmatch(r'"(?:[^"]++|"")*+"', cell)]
    if width > 1 or not unquoted:
        return bool(unquoted)
    # In one column, the lines of a quoted cell look like rows too.
    parsed = list(read_rows([(1, sample)], Dialect("\t")))
    return any(row.fault for row in parsed[:-1]) or all(r.line == r.last_line for r in parsed)
