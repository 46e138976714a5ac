"""Files as the texts that they are, read with as little work as can be."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from harness.base import limits
from harness.corpus.document import Document, ReadLog, Shard
from harness.corpus.formats.detect import why_not_text
from harness.corpus.io.find import FileList, InputFile
from harness.corpus.io.read_options import ReadOptions
from harness.corpus.io.reading import Reading
from harness.corpus.io.stream import BOM
from harness.corpus.plan import plan_shards


@dataclass(frozen=True)
class SmallFiles:
    """A shard that needs no plan: it looks at each file only when it reads it."""

    files: Sequence[InputFile]
    options: ReadOptions

    @property
    def size(self) -> int:
        """How many bytes the files hold."""
        return sum(file.size for file in self.files)

    def documents(self, log: ReadLog) -> Iterator[Document]:
        """Yield each file's text. Those that are left out go in the log."""
        for file in self.files:
            text = _plain_utf8(Reading(file, self.options, log))
            if text:
                yield Document(text, "und", file.name)
            else:
                for shard in _planned([file], self.options, log):
                    yield from shard.documents(log)


def whole_file_shards(
    files: Sequence[InputFile], options: ReadOptions, log: ReadLog
) -> list[Shard]:
    """Share files among shards. Only large ones are looked at now, to split them into parts."""
    shards: list[Shard] = []
    large: list[InputFile] = []
    small: list[InputFile] = []
    size = 0
    for file in files:
        if file.size >= limits.CHUNK_BYTES:
            large.append(file)
            continue
        small.append(file)
        size += file.size
        if size >= limits.SECTION_BYTES:
            shards.append(SmallFiles(small, options))
            small = []
            size = 0
    return [*_planned(large, options, log), *shards, SmallFiles(small, options)]


def _planned(files: Sequence[InputFile], options: ReadOptions, log: ReadLog) -> Sequence[Shard]:
    plan = plan_shards(FileList(tuple(files), ()), options)
    log.add(plan.log)
    log.skipped.update(plan.skipped)
    return plan.shards


def _plain_utf8(reading: Reading) -> str | None:
    """Read the usual file in one go. Any other, and any fault, is for the general reader."""
    file = reading.file
    with suppress(OSError, UnicodeDecodeError), file.open(buffering=0) as stream:
        data = stream.read(file.size + 1)
        # Other encodings and line ends, and nearly all that is no text, have one of these bytes.
        is_plain = len(data) == file.size and not any(byte in data for byte in b"\0\x1b\r")
        if is_plain and not (reading.options.encoding or why_not_text(data, file.name)):
            return reading.check_and_normalize(data.decode().removeprefix(BOM), data)
    return None
