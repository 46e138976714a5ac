"""A first look at one file: whether it can be read, how, and in which parts."""

import codecs
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TypeVar

from harness.corpus.document import ReadLog
from harness.corpus.read import formats, limits
from harness.corpus.read.compression import compression_of, read_chunks
from harness.corpus.read.context import Reading
from harness.corpus.read.encoding import UTF8, Encoding, detect_encoding
from harness.corpus.read.find import FoundFile, unreadable
from harness.corpus.read.json_array import plan_json
from harness.corpus.read.json_lines import JsonLinesReader, plan_json_lines
from harness.corpus.read.language import guess_language
from harness.corpus.read.options import ReadOptions
from harness.corpus.read.parquet import plan_parquet
from harness.corpus.read.shards import Part, Reader
from harness.corpus.read.spans import cut_into_spans
from harness.corpus.read.stream import BOM
from harness.corpus.read.table import plan_table
from harness.corpus.read.text import PIECES_NOTE, TextReader

_USUAL_COMPRESSION = 4
_START_BYTES = 1 << 16
_AnyReader = TypeVar("_AnyReader", bound=Reader)


class LeftOutError(Exception):
    """A file that is not read. The message is the reason."""


@dataclass(frozen=True)
class Head:
    """The start of a file's content."""

    data: bytes
    is_compressed: bool
    size: int
    """Of the whole content; a rough figure for a large compressed file."""

    def text(self, encoding: Encoding, size: int = _START_BYTES) -> str:
        """Only to look at: whoever reads the file reports its bad bytes."""
        decoder = codecs.getincrementaldecoder(encoding.codec)("replace")
        return decoder.decode(self.data[:size], len(self.data) < size).removeprefix(BOM)


def survey(file: FoundFile, options: ReadOptions, log: ReadLog) -> list[Part]:
    head = read_head(file)
    reading = Reading(file, options, log)
    kind = options.input_format or formats.format_by_name(file.name)
    if _is_parquet(reading, head, kind):
        parquet = _or_left_out(plan_parquet(reading))
        return [Part(file, parquet, parquet.size)]
    encoding = text_encoding(reading, head)
    reader = _or_left_out(_reader(reading, head, encoding, kind))
    if (
        isinstance(reader, TextReader | JsonLinesReader)
        and file.size > limits.WHOLE_BYTES
        and encoding.is_cuttable
        and not head.is_compressed
    ):
        return _in_spans(reading, reader)
    return [Part(file, reader, head.size)]


def _is_parquet(reading: Reading, head: Head, kind: str) -> bool:
    if formats.is_parquet(head.data):
        return reading.options.input_format in (None, "parquet")
    # For anything else of that name, pyarrow will say what is wrong with it.
    is_known = not head.data or formats.why_not_text(head.data, reading.file.name)
    return kind == "parquet" and not is_known


def _or_left_out(reader: _AnyReader | None) -> _AnyReader:
    if reader is None:
        raise LeftOutError("empty: it has no records")
    return reader


def read_head(file: FoundFile) -> Head:
    chunks: list[bytes] = []
    size, is_ascii, is_whole = 0, True, True
    try:
        with open(file.path, "rb") as stream:
            data = stream.read(limits.CHUNK_BYTES)
        is_compressed = compression_of(data) is not None
        if not is_compressed and len(data) < limits.CHUNK_BYTES:
            return Head(data, False, len(data))
        with closing(read_chunks(file.path, file.name)) as content:
            for chunk in content:
                chunks.append(chunk)
                size += len(chunk)
                # ASCII fits every encoding, so look on until a whole chunk has something else.
                if size > limits.WHOLE_BYTES or (size >= limits.SAMPLE_BYTES and not is_ascii):
                    is_whole = False
                    break
                is_ascii = is_ascii and chunk.isascii()
    except OSError as error:
        raise LeftOutError(unreadable(error)) from error
    if not is_whole:
        size = max(size, file.size * (_USUAL_COMPRESSION if is_compressed else 1))
    return Head(b"".join(chunks), is_compressed, size)


def text_encoding(reading: Reading, head: Head) -> Encoding:
    """The file's encoding, noted in the log. What is not text is left out."""
    file, options = reading.file, reading.options
    insisted = file.named and options.input_format is not None
    if not head.data:
        raise LeftOutError("empty")
    if not insisted and (reason := formats.why_not_text(head.data, file.name)):
        raise LeftOutError(reason)
    encoding = detect_encoding(head.data, file.name, options.encoding, file.named)
    if encoding is None:
        if not insisted:
            raise LeftOutError("binary")
        encoding = Encoding(options.encoding) if options.encoding else UTF8
    if len(head.data) <= 4 and not head.text(encoding):
        raise LeftOutError("empty")
    if encoding.note:
        reading.note(encoding.note)
    return encoding


def _reader(reading: Reading, head: Head, encoding: Encoding, kind: str) -> Reader | None:
    options = reading.options
    if kind in ("", "text") and not options.input_format:
        kind = _format_by_content(reading, head.text(encoding), kind)
    if kind == "text":
        return TextReader(encoding)
    if kind in ("csv", "tsv"):
        return plan_table(reading, encoding, kind)
    # Either kind of JSON is found under either extension, and the content leaves no doubt.
    start = head.text(encoding, limits.SAMPLE_BYTES)
    if formats.has_record_lines(start, expected=kind == "jsonl"):
        return plan_json_lines(reading, encoding)
    return plan_json(reading, encoding)


def _format_by_content(reading: Reading, start: str, by_name: str) -> str:
    field = reading.options.field
    seen = formats.format_by_content(start, field)
    if seen == "text":
        if field and reading.file.named:
            reading.note("--field does not apply to plain text; --input-format names a format")
        return seen
    name = "JSON" if seen == "jsonl" else formats.FORMAT_NAMES[seen]
    if by_name == "text" and not field:
        reading.note(
            f"Read as plain text, though it looks like {name}; "
            f"--input-format {name.lower()} reads its records"
        )
        return "text"
    reading.note(f"Read as {name}, which it looks like; --input-format text reads it as it is")
    return seen


def _in_spans(reading: Reading, reader: TextReader | JsonLinesReader) -> list[Part]:
    file, options = reading.file, reading.options
    unit = options.unit if isinstance(reader, TextReader) else "line"
    try:
        spans = cut_into_spans(file, reader.encoding, unit, options)
        if isinstance(reader, TextReader) and unit == "file" and len(spans) > 1:
            reading.note_at(PIECES_NOTE, 1)
            reader = replace(reader, language=file.language or _language(file, reader.encoding))
    except OSError as error:
        raise LeftOutError(unreadable(error)) from error
    return [Part(file, reader, (span.stop or file.size) - span.start, span) for span in spans]


def _language(file: FoundFile, encoding: Encoding) -> str:
    """From as much of the start as a compressed copy of the file would be judged by."""
    with open(file.path, "rb") as stream:
        return guess_language(stream.read(limits.WHOLE_BYTES).decode(encoding.codec, "ignore"))
