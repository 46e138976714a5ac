"""Plain text as documents: the whole file, its paragraphs or its lines."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harness.corpus.document import Document
from harness.corpus.read import limits
from harness.corpus.read.context import NEWLINES_NOTE, BadRecordError, Reading
from harness.corpus.read.encoding import Encoding
from harness.corpus.read.pieces import pieces
from harness.corpus.read.stream import TextStream, count_line_ends, split_lines

PIECES_NOTE = (
    "A very long text was measured in pieces cut at line ends, with every character kept; "
    "it counts as one document"
)
# Lines that are not blank, with the line ends between them. A blank line may hold spaces.
_FILLED_LINE = r"[^\S\r\n]*+\S[^\r\n]*+"
_PARAGRAPH = re.compile(rf"(?<![^\r\n]){_FILLED_LINE}(?:(?:\r\n?+|\n){_FILLED_LINE})*+")


@dataclass(frozen=True)
class TextReader:
    encoding: Encoding
    language: str | None = None
    """For a file whose pieces are in several shards: the one guess that all of them share."""

    def documents(self, reading: Reading) -> Iterator[Document]:
        stream = reading.stream(self.encoding)
        unit = reading.options.unit
        if unit == "line":
            yield from _lines(reading, stream)
        elif unit == "paragraph":
            yield from _paragraphs(reading, stream)
        elif reading.span.is_whole:
            yield from _whole_file(reading, stream)
        else:
            blocks = (block for _, block in stream.blocks())
            yield from _in_pieces(reading, blocks, 1, self.language or "und")
        if stream.changed_newlines:
            reading.note(NEWLINES_NOTE)


def finished(reading: Reading, text: str, line: int) -> str:
    try:
        return reading.finished(text)
    except BadRecordError as error:
        # Only an odd --encoding, such as utf-7, lets a surrogate into plain text.
        raise reading.refusal(line, error, " Check --encoding.") from None


def _document(reading: Reading, text: str, line: int) -> Document:
    text = finished(reading, text, line)
    language, guessed = reading.language(text)
    return Document(text, language, reading.file.name, line, None, guessed, True)


def _whole_file(reading: Reading, stream: TextStream) -> Iterator[Document]:
    blocks = (block for _, block in stream.blocks())
    held = []
    for block in blocks:
        held.append(block)
        if stream.bytes_read > limits.WHOLE_BYTES:
            yield from _long_text(reading, held, blocks, 1)
            return
    if held:
        yield _document(reading, "".join(held), 1)


def _long_text(
    reading: Reading, start: list[str], rest: Iterator[str], line: int
) -> Iterator[Document]:
    reading.note_at(PIECES_NOTE, line)
    language, _ = reading.language("".join(start))
    return _in_pieces(reading, itertools.chain(start, rest), line, language)


def _in_pieces(
    reading: Reading, blocks: Iterable[str], whole: int, language: str
) -> Iterator[Document]:
    file, span = reading.file, reading.span
    guessed = file.language is None
    # A span has fewer pieces than bytes, so numbers from its offset stay in order.
    for number, (line, text) in enumerate(pieces(blocks, max(whole, span.line)), span.start):
        text = finished(reading, text, line)
        yield Document(text, language, file.name, line, None, guessed, True, number, whole)


def _lines(reading: Reading, stream: TextStream) -> Iterator[Document]:
    for first, block in stream.blocks():
        if not block.isspace():
            for line, text in enumerate(split_lines(block), first):
                if text and not text.isspace():
                    yield _document(reading, text, line)


def _paragraphs(reading: Reading, stream: TextStream) -> Iterator[Document]:
    for line, group in itertools.groupby(_paragraph_parts(stream), key=lambda part: part[0]):
        parts = (text for _, text in group)
        held, size = [], 0
        for text in parts:
            held.append(text)
            size += len(text)
            if size > limits.WHOLE_BYTES:
                yield from _long_text(reading, held, parts, line)
                break
        else:
            yield _document(reading, "".join(held), line)


def _paragraph_parts(stream: TextStream) -> Iterator[tuple[int, str]]:
    """The part of each paragraph that is in each block, under the paragraph's first line."""
    opening, line_end = 0, ""
    for line, block in stream.blocks():
        done = 0
        for match in () if block.isspace() else _PARAGRAPH.finditer(block):
            if match.start() == 0 and line_end:
                yield opening, line_end + match[0]
            else:
                opening = line + count_line_ends(block[done : match.start()])
                line, done = opening, match.start()
                yield opening, match[0]
            line_end = block[match.end() : match.end() + 3]
        # The paragraph may go on in the next block only if one line end is all that follows.
        if block.isspace() or line_end not in ("\n", "\r\n", "\r"):
            line_end = ""
