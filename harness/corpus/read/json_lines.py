"""JSON Lines: one record on each line."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.corpus.document import Document
from harness.corpus.read import limits
from harness.corpus.read.context import BadRecordError, Reading
from harness.corpus.read.encoding import Encoding
from harness.corpus.read.fields import UnclearError, choose_layout
from harness.corpus.read.json_values import SPACE, parse_record
from harness.corpus.read.records import Extractor, Layout
from harness.corpus.read.stream import TextStream, split_lines


@dataclass(frozen=True)
class JsonLinesReader:
    encoding: Encoding
    layout: Layout

    def documents(self, reading: Reading) -> Iterator[Document]:
        extract = Extractor(reading, self.layout).documents
        for line, source in _filled_lines(reading.stream(self.encoding, of_records=True)):
            try:
                record = parse_record(source)
            except BadRecordError as error:
                reading.bad_record(line, error)
            else:
                yield from extract(record, line)


def plan_json_lines(reading: Reading, encoding: Encoding) -> JsonLinesReader | None:
    """A reader for the file, or None if it has no record."""
    stream = reading.stream(encoding, of_records=True)
    records, first_fault, seen = [], None, 0
    for line, source in _filled_lines(stream):
        try:
            records.append(parse_record(source))
        except BadRecordError as error:
            first_fault = first_fault or (line, error)
        seen += len(source)
        if seen > limits.SAMPLE_BYTES or len(records) >= limits.SAMPLE_RECORDS:
            break
    if first_fault and not records:
        way_out = " No line was found that is a record; --input-format text reads plain text."
        raise UnclearError(str(reading.refusal(*first_fault, way_out)))
    if not records:
        return None
    layout, note = choose_layout(records, reading.file.name, reading.options.field)
    if note:
        reading.note(note)
    return JsonLinesReader(encoding, layout)


def _filled_lines(stream: TextStream) -> Iterator[tuple[int, str]]:
    for first, block in stream.blocks():
        if not block.isspace():
            for line, source in enumerate(split_lines(block), first):
                if source.strip(SPACE):
                    yield line, source
