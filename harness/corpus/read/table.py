"""CSV and TSV: one record in each row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from harness.corpus.document import Document
from harness.corpus.read import limits
from harness.corpus.read.chat import is_conversation
from harness.corpus.read.context import NEWLINES_NOTE, Reading
from harness.corpus.read.encoding import Encoding
from harness.corpus.read.fields import TEXT_FIELDS, listed
from harness.corpus.read.records import LANGUAGE_FIELDS, Extractor, Layout
from harness.corpus.read.table_header import Table, find_table, prose_columns, text_column
from harness.corpus.read.table_rows import (
    NO_DELIMITER,
    Dialect,
    Row,
    RowTooLargeError,
    quotes_are_literal,
    read_rows,
)

_QUOTING_HINT = "a text with a delimiter, a quote or a line end in it must be in double quotes"


@dataclass(frozen=True)
class TableReader:
    encoding: Encoding
    dialect: Dialect
    first_line: int
    """Of the first record."""
    header: tuple[str, ...] | None
    width: int
    text_column: int
    language_column: int | None
    layout: Layout

    def documents(self, reading: Reading) -> Iterator[Document]:
        stream = reading.stream(self.encoding, of_records=True)
        is_text = self.layout.shape == "text"
        extract = Extractor(reading, self.layout, spans_lines=is_text).documents
        try:
            for row in read_rows(stream.blocks(), self.dialect):
                if row.line >= self.first_line and (record := self._record(reading, row)):
                    yield from extract(record, row.line)
        except RowTooLargeError as error:
            raise reading.refusal(*error.args) from None
        if stream.changed_newlines:
            reading.note(NEWLINES_NOTE)

    def _record(self, reading: Reading, row: Row) -> dict[str, str] | None:
        cells = row.cells
        if not row.fault and not any(map(str.strip, cells)):
            return None
        if cells == ["```"]:
            reading.bad_record(row.line, "this is a Markdown code fence, not a row")
            return None
        if fault := row.fault or self._misfit(cells):
            if row.last_line > row.line:
                fault += f" (the row runs to line {row.last_line})"
            reading.bad_record(row.line, f"{fault}; {_QUOTING_HINT}", row.last_line)
            return None
        text = cells[self.text_column]
        if self._repeats_header(cells):
            reading.note_at("A row that repeats the header is not counted", row.line)
            return None
        if self.language_column is None or self.language_column >= len(cells):
            return {"text": text}
        return {"text": text, "lang": cells[self.language_column]}

    def _misfit(self, cells: list[str]) -> str:
        """Empty cells may be added or dropped at the end, unless the text may have been cut."""
        count = len(cells)
        if count == self.width:
            return ""
        if self.text_column + 1 < count < self.width:
            return ""
        if count > self.width and not "".join(cells[self.width :]).strip():
            return ""
        return f"the row has {count} cell{'s' * (count != 1)} where the first has {self.width}"

    def _repeats_header(self, cells: list[str]) -> bool:
        """As it does in files that were joined, perhaps behind a byte-order mark."""
        return (
            self.header is not None
            and self.header[self.text_column] in cells[self.text_column]
            and tuple(cell.strip('\ufeff" ') for cell in cells) == self.header
        )


def plan_table(reading: Reading, encoding: Encoding, kind: str) -> TableReader | None:
    """A reader for the file, or None if it has no record."""
    wanted = reading.options.field
    try:
        table = find_table(_start(reading, encoding), "\t" if kind == "tsv" else ",", wanted)
    except RowTooLargeError as error:
        raise reading.refusal(*error.args) from None
    if table is None:
        return None
    column, has_header = text_column(table, reading.file.name, wanted)
    if has_header and len(table.rows) == 1 and reading.file.size < limits.CHUNK_BYTES:
        return None
    names = [name.lower() for name in table.names] if has_header else []
    languages = [n for n, name in enumerate(names) if name in LANGUAGE_FIELDS and n != column]
    is_chat = has_header and any(is_conversation(c, names[column]) for c in table.column(column))
    _note_choices(reading, table, column, has_header)
    return TableReader(
        encoding,
        _with_quoting_settled(reading, encoding, table, kind),
        first_line=table.rows[0].last_line + 1 if has_header else table.rows[0].line,
        header=tuple(table.names) if has_header else None,
        width=len(table.names),
        text_column=column,
        language_column=languages[0] if languages else None,
        layout=Layout(("text",), "chat" if is_chat else "text"),
    )


def _start(reading: Reading, encoding: Encoding) -> str:
    stream = reading.stream(encoding, of_records=True)
    blocks = []
    for _, block in stream.blocks():
        blocks.append(block)
        if stream.bytes_read >= limits.SAMPLE_BYTES:
            break
    return "".join(blocks)


def _with_quoting_settled(reading: Reading, encoding: Encoding, table: Table, kind: str) -> Dialect:
    """TSV comes both with CSV's quoting and without. Its first quotes tell, wherever they are."""
    delimiter = table.dialect.delimiter
    if delimiter != "\t" and (delimiter, kind) != (NO_DELIMITER, "tsv"):
        return table.dialect
    sample = ""
    for _, block in reading.stream(encoding, of_records=True).blocks():
        if sample or '"' in block:
            sample += block
        if len(sample) > limits.SAMPLE_BYTES:
            break
    is_literal = quotes_are_literal(sample, len(table.names))
    if is_literal:
        reading.note("Double quotes in this TSV do not enclose cells, and are counted as text")
    elif sample and '""' not in sample:
        reading.note("Double quotes around whole cells of TSV are not counted as text")
    return replace(table.dialect, has_quotes=not is_literal)


def _note_choices(reading: Reading, table: Table, column: int, has_header: bool) -> None:
    for title in table.titles:
        reading.note_at("Rows above the table were taken for titles, and not counted", title.line)
    name, wanted = table.names[column], reading.options.field
    others = [table.names[n] for n in prose_columns(table) if n != column]
    if not has_header:
        reading.note("The table was read as having no header, so its first row is counted")
    elif wanted is not None:
        if name.lower() != wanted.strip().lower():
            reading.note("The table's first row was taken for its header, and is not counted")
    elif others:
        reading.note(f"Only the field {name!r} is counted, not {listed(others)}; see --field")
    elif name.lower() not in TEXT_FIELDS:
        reading.note(f"The text was taken from the field {name!r}; --field names another")
