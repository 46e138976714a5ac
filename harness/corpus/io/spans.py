"""Sharing a large file among shards, as byte ranges that know their first line."""

import re
from collections.abc import Iterator

from harness.base import limits
from harness.corpus.io.compression import read_chunks
from harness.corpus.io.cuts import any_cut, safe_cut
from harness.corpus.io.encoding import FileEncoding
from harness.corpus.io.find import InputFile, unreadable
from harness.corpus.io.head import FileHead, LeftOutError
from harness.corpus.io.read_options import ReadOptions
from harness.corpus.io.reading import Reading
from harness.corpus.io.shards import FilePart, Reader
from harness.corpus.io.stream import ByteRange, line_too_long

_BLANK_LINE = re.compile(r"(?:\A|\n|\r(?!\n))[^\S\r\n]*+(?:\r\n?|\n)")
_LINE_END = re.compile(rb"\r\n?|\n")


def in_parts(reading: Reading, head: FileHead, reader: Reader, unit: str) -> list[FilePart]:
    """Return a file as one part, or as several if it is large and can be cut between `unit`s."""
    file = reading.file
    is_packed = head.is_compressed or file.member is not None
    if file.size <= limits.LONG_TEXT_BYTES or is_packed or not head.encoding.is_cuttable:
        return [FilePart(file, reader, head.size)]
    try:
        spans = _cut_into_spans(file, head.encoding, unit, reading.options)
    except OSError as error:
        raise LeftOutError(unreadable(error)) from error
    return [FilePart(file, reader, (span.stop or file.size) - span.start, span) for span in spans]


def _cut_into_spans(
    file: InputFile, encoding: FileEncoding, unit: str, options: ReadOptions
) -> list[ByteRange]:
    """Spans that cover `file`, cut between two of `unit`, or where sections of a file may be."""
    spans = []
    start, start_line = 0, 1
    for offset, line, chunk in _numbered_chunks(file):
        if offset - start < limits.SHARD_BYTES:
            continue
        overdue = offset - start >= limits.SHARD_BYTES + limits.SECTION_BYTES
        cut = _cut_in(chunk, encoding.codec, unit, options, overdue)
        if cut is not None and offset + cut < file.size:
            spans.append(ByteRange(start, offset + cut, start_line))
            start, start_line = offset + cut, line + _line_ends(chunk[:cut])
    return [*spans, ByteRange(start, file.size if spans else None, start_line)]


def _numbered_chunks(file: InputFile) -> Iterator[tuple[int, int, bytes]]:
    """Each chunk with its offset and first line. No CRLF is parted."""
    offset, line, unbroken, held = 0, 1, 0, b""
    for chunk in read_chunks(file):
        chunk, held = held + chunk, b""
        if chunk.endswith(b"\r"):
            chunk, held = chunk[:-1], b"\r"
        ends = _line_ends(chunk)
        unbroken = 0 if ends else unbroken + len(chunk)
        if unbroken > limits.LINE_BYTES:
            raise line_too_long(file.name, line)
        yield offset, line, chunk
        offset, line = offset + len(chunk), line + ends


def _line_ends(data: bytes) -> int:
    ends = data.count(b"\n")
    return ends + data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else ends


def _cut_in(chunk: bytes, codec: str, unit: str, options: ReadOptions, overdue: bool) -> int | None:
    # Only after a line end is it certain that a character starts.
    first = _LINE_END.search(chunk)
    if first is None or unit == "line":
        return first.end() if first else None
    end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
    # Bad bytes are for the shard to report; here they only have to keep their length.
    text = chunk[first.end() : end].decode(codec, "surrogateescape")
    if unit == "paragraph":
        blank = _BLANK_LINE.search(text)
        cut = blank.end() if blank else None
    else:
        cut = safe_cut(text, crlf_becomes_lf=not options.keep_newlines)
        if cut is None and overdue:
            cut = any_cut(text) or 0
    if cut is None:
        return None
    before = text[:cut].encode(codec, "surrogateescape")
    # A few legacy characters have two codes, and could come back as the other.
    return first.end() + len(before) if chunk.startswith(before, first.end()) else None
