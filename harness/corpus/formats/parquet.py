"""Parquet: one record in each row. A document's line is its row, counted from 1."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from harness.base.text import is_whole
from harness.corpus.document import Document
from harness.corpus.formats.fields import TEXT_FIELDS, choose_fields
from harness.corpus.formats.records import LANGUAGE_FIELDS, DocumentMaker, TextField
from harness.corpus.formats.whole_chat import fields_beside
from harness.corpus.io import limits
from harness.corpus.io.head import FileHead
from harness.corpus.io.reading import Reading
from harness.corpus.io.shards import FilePart
from harness.errors import InputError

_MOST_ROWS = 1024


@dataclass(frozen=True)
class ParquetReader:
    """Reads some columns of a Parquet file."""

    fields: tuple[TextField, ...]
    columns: tuple[str, ...]

    def documents(self, reading: Reading) -> Iterator[Document]:
        """Yield the documents of each row."""
        reading.counts_in = "row"
        extract = DocumentMaker(reading, self.fields).documents
        with _opened(reading) as table:
            for row, record in _records(reading, table, self.columns):
                yield from extract(record, row)


def plan_parquet(reading: Reading, head: FileHead) -> list[FilePart]:
    """Plan to read only the columns that hold a Parquet file's text and its language."""
    reading.counts_in = "row"
    with _opened(reading) as table:
        names = table.schema_arrow.names
        if len(set(names)) < len(names):
            raise InputError(f"{reading.file.name} has two columns of one name. Rename one.")
        # Columns of images or embeddings are listed by name, but never read.
        wanted = TEXT_FIELDS | {name.partition(".")[0].lower() for name in reading.options.field}
        textual = tuple(
            column.name
            for column in table.schema_arrow
            if "string" in str(column.type)
            or ("binary" in str(column.type) and column.name.lower() in wanted)
        )
        records, seen = [], 0
        for row, record in _records(reading, table, textual):
            records.append(dict.fromkeys(names) | record)
            seen += len(str(record))
            if row >= limits.SAMPLE_RECORDS or seen > limits.SAMPLE_BYTES:
                break
        if not records:
            return []
        fields = choose_fields(reading, records, reading.options.field)
        roots = textual if fields[0].shape else [field.path[0] for field in fields]
        needed = {*map(str.lower, roots), *LANGUAGE_FIELDS, *fields_beside(reading)}
        columns = tuple(n for n in names if n.strip().lower() in needed or "*" in needed)
        size = sum(_sizes(table, columns))
    return [FilePart(reading.file, ParquetReader(fields, columns), size)]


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
        with reading.file.open() as stream:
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
            for record in _as_records(batch):
                row += 1
                yield row, record


def _as_records(batch: Any) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = [{} for _ in range(batch.num_rows)]
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        kind = str(column.type)
        values = (column.view(_untimed(column.type)) if "[ns" in kind else column).to_pylist()
        for record, value in zip(records, values, strict=True):
            record[name] = _decoded(value) if "binary" in kind else value
    return records


def _untimed(kind: Any) -> Any:
    """The same type with integers for its times, since Python's own have no nanoseconds."""
    import pyarrow

    inner = [kind.field(n).with_type(_untimed(kind.field(n).type)) for n in range(kind.num_fields)]
    if pyarrow.types.is_struct(kind):
        return pyarrow.struct(inner)
    if pyarrow.types.is_map(kind):
        return pyarrow.map_(_untimed(kind.key_type), _untimed(kind.item_type))
    if pyarrow.types.is_large_list(kind):
        return pyarrow.large_list(*inner)
    if inner:
        return pyarrow.list_(*inner, getattr(kind, "list_size", -1))
    return pyarrow.int64() if getattr(kind, "unit", "") == "ns" else kind


def _decoded(value: Any) -> Any:
    """Some writers store text as bytes. Those that are not UTF-8 stay bytes, and so no text."""
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    if isinstance(value, dict):
        return {key: _decoded(member) for key, member in value.items()}
    return value.decode() if isinstance(value, bytes) and is_whole(value) else value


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
