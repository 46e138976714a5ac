"""Parquet: one record in each row. A document's line is its row, counted from 1."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from harness.corpus.document import Document
from harness.corpus.read import limits
from harness.corpus.read.context import Reading
from harness.corpus.read.fields import choose_layout
from harness.corpus.read.records import LANGUAGE_FIELDS, Extractor, Layout
from harness.errors import InputError

_MOST_ROWS = 1024


@dataclass(frozen=True)
class ParquetReader:
    layout: Layout
    columns: tuple[str, ...]
    size: int
    """Of those columns, uncompressed."""

    def documents(self, reading: Reading) -> Iterator[Document]:
        reading.counts_in = "row"
        extract = Extractor(reading, self.layout).documents
        with _opened(reading) as table:
            for row, record in _records(reading, table, self.columns):
                yield from extract(record, row)


def plan_parquet(reading: Reading) -> ParquetReader | None:
    """A reader for the file, or None if it has no record."""
    reading.counts_in = "row"
    with _opened(reading) as table:
        names = table.schema_arrow.names
        if len(set(names)) < len(names):
            raise InputError(f"{reading.file.name} has two columns of one name. Rename one.")
        # Columns of images or embeddings are listed by name, but never read.
        textual = tuple(column.name for column in table.schema_arrow if _has_text(column.type))
        records, seen = [], 0
        for row, record in _records(reading, table, textual):
            records.append(dict.fromkeys(names) | record)
            seen += len(str(record))
            if row >= limits.SAMPLE_RECORDS or seen > limits.SAMPLE_BYTES:
                break
        if not records:
            return None
        layout, note = choose_layout(records, reading.file.name, reading.options.field)
        needed = {layout.path[0].lower(), *LANGUAGE_FIELDS}
        columns = tuple(n for n in names if n.strip().lower() in needed or "*" in needed)
        size = sum(_sizes(table, columns))
    if note:
        reading.note(note)
    return ParquetReader(layout, columns, size)


def _has_text(column_type: Any) -> bool:
    return "string" in str(column_type)


@contextmanager
def _opened(reading: Reading) -> Iterator[Any]:
    name = reading.file.name
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            f"{name} is Parquet, which needs the parquet extra: pip install '.[parquet]'"
        ) from None
    try:
        # A file object, since pyarrow would take some paths for addresses.
        with open(reading.file.path, "rb") as stream:
            yield pyarrow.parquet.ParquetFile(stream, buffer_size=limits.MB, pre_buffer=False)
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{name} cannot be read as Parquet ({cause!r}). It must be whole, and not "
            "compressed from outside; --input-format names another format."
        ) from error


def _sizes(table: Any, columns: tuple[str, ...]) -> Iterator[int]:
    """The uncompressed bytes of `columns` in each row group."""
    for number in range(table.num_row_groups):
        group = table.metadata.row_group(number)
        chunks = (group.column(index) for index in range(group.num_columns))
        yield sum(
            chunk.total_uncompressed_size
            for chunk in chunks
            if any(f"{chunk.path_in_schema}.".startswith(f"{name}.") for name in columns)
        )


def _records(reading: Reading, table: Any, columns: tuple[str, ...]) -> Iterator[tuple[int, Any]]:
    row = 0
    for number, size in enumerate(_sizes(table, columns)):
        rows = table.metadata.row_group(number).num_rows
        if size > rows * limits.LINE_BYTES > 0:
            raise _too_long(reading, row + 1, f"a record among the next {rows:,}")
        for batch in _batches(table, number, columns, size // max(rows, 1)):
            if batch.nbytes > limits.LINE_BYTES:
                for index in range(batch.num_rows):
                    if batch.slice(index, 1).nbytes > limits.LINE_BYTES:
                        raise _too_long(reading, row + index + 1)
            for record in batch.to_pylist():
                row += 1
                yield row, record


def _batches(table: Any, group: int, columns: tuple[str, ...], stored_row: int) -> Iterator[Any]:
    """Batches of about a shard's size."""

    def of(rows: int) -> Any:
        return table.iter_batches(rows, [group], list(columns), use_threads=False)

    # A value that repeats is stored once, so the stored size alone could be far too low.
    first = next(of(1), None)
    row_size = max(stored_row, first.nbytes if first is not None else 0, 1)
    yield from of(max(1, min(_MOST_ROWS, limits.SHARD_BYTES // row_size)))


def _too_long(reading: Reading, row: int, which: str = "the record") -> InputError:
    limit = limits.in_megabytes(limits.LINE_BYTES)
    cause = f"{which} is longer than the limit of {limit}"
    return reading.refusal(row, cause, " Break it into shorter ones.")
