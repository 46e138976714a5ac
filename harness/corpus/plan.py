"""Reading users' files: as shards, as aligned lines, or as one whole text."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.base import limits
from harness.base.files import scratch_folder
from harness.corpus.document import ReadLog, Shard, Skipped
from harness.corpus.formats.first_look import as_text, plan_file
from harness.corpus.formats.plain_text import TextReader, check_and_normalize
from harness.corpus.io.find import FileList, InputFile, find_files
from harness.corpus.io.head import EmptyFileError, LeftOutError, read_head
from harness.corpus.io.read_options import CorpusPath, ReadOptions
from harness.corpus.io.reading import EMPTY_NOTE, NEWLINES_NOTE, NoTextFoundError, Reading
from harness.corpus.io.shards import FilePart, batched
from harness.corpus.io.stream import split_lines
from harness.errors import InputError

_SKIPPED_NAMED = 5
_STRAY_FILE_HINT = (
    " If this file is not part of the corpus, --exclude or --skip-bad leaves it out and lists it. "
    "For source code, `harness count` or --input-format text counts every file whole."
)


@dataclass(frozen=True)
class Plan:
    """The shards of a corpus, the files left out of it, and what planning noted."""

    shards: tuple[Shard, ...]
    skipped: tuple[Skipped, ...]
    log: ReadLog
    text_files: int
    """How many files the unit applies to."""
    extractors: Mapping[str, str] = field(default_factory=dict)
    """The version of each library that extracted text from documents."""


def plan_shards(found: FileList, options: ReadOptions) -> Plan:
    """Look at each file once to settle how it is read, and share the files among shards."""
    parts: list[FilePart] = []
    skipped = list(found.skipped)
    log = ReadLog()
    text_files = 0
    for file in found.files:
        try:
            own_parts, own_log = _plan_or_leave_out(file, options)
        except LeftOutError as reason:
            skipped.append(Skipped(file.name, str(reason)))
            continue
        parts += own_parts
        log.add(own_log)
        if isinstance(own_parts[0].reader, TextReader):
            text_files += 1
    return Plan(tuple(batched(parts, options)), tuple(sorted(skipped)), log, text_files)


def _plan_or_leave_out(file: InputFile, options: ReadOptions) -> tuple[list[FilePart], ReadLog]:
    log = ReadLog()
    if file.extracted_as:
        options = replace(
            options, input_format=file.extracted_as, encoding=None, delimiter=",", quoting="csv"
        )
    reading = Reading(file, options, log)
    try:
        return plan_file(reading), log
    except NoTextFoundError as error:
        if file.named:
            raise
        if file.extracted_as:
            # A workbook's other sheets need not have the column.
            raise LeftOutError(f"{error.cause}.{error.advice}") from error
        if options.skip_bad:
            raise LeftOutError(f"left out by --skip-bad: {error.cause}") from error
        raise InputError(f"{error}{_STRAY_FILE_HINT}") from None
    except InputError as error:
        raise LeftOutError(reading.reason_to_leave_out(error)) from error


def no_text(arguments: Sequence[str], skipped: Sequence[Skipped], log: ReadLog) -> InputError:
    """Make the error for a corpus of which nothing could be read."""
    reasons = [f"{file.path}: {file.reason}" for file in skipped]
    more = len(reasons) - _SKIPPED_NAMED
    if more > 0:
        reasons[_SKIPPED_NAMED:] = [f"and {more:,} more left out"]
    lines = "".join(f"\n  {reason}" for reason in [*reasons, *log.notes()])
    return InputError(
        f"There is no text in {', '.join(arguments)}. Give files that hold some.{lines}"
    )


def read_lines(path: str, options: ReadOptions, scratch: Path) -> tuple[list[str], ReadLog]:
    """Every line, or record, of one aligned file. Blank lines keep their places."""
    # These flags are meant for the corpus, and a skipped record would shift all that follow.
    input_format = "text" if options.input_format == "text" else None
    options = replace(options, unit="line", input_format=input_format, skip_bad=False)
    file = _one_file(path, scratch)
    log = ReadLog()
    try:
        return _aligned_texts(file, options, log), log
    except InputError:
        if not options.encoding:
            raise
    # --encoding is also meant for the corpus, so it need not fit the aligned files.
    log = ReadLog()
    return _aligned_texts(file, replace(options, encoding=None), log), log


def _aligned_texts(file: InputFile, options: ReadOptions, log: ReadLog) -> list[str]:
    plan = plan_shards(FileList((file,), ()), options)
    if plan.text_files or not plan.shards:
        return [line for block in text_blocks(file, options, log) for line in split_lines(block)]
    log.add(plan.log)
    texts = [document.text for shard in plan.shards for document in shard.documents(log)]
    empty = log.places.get(EMPTY_NOTE)
    if empty:
        raise InputError(
            f"{file.name} has an empty text ({empty[0]}), so its records cannot be aligned. "
            "Remove that record from every file."
        )
    return texts


def read_text(path: str, options: ReadOptions, scratch: Path) -> tuple[str, ReadLog]:
    """One whole file, or standard input, as plain text."""
    log = ReadLog()
    return "".join(text_blocks(_one_file(path, scratch), options, log)), log


def stream_text(path: str, options: ReadOptions, scratch: Path, log: ReadLog) -> Iterator[str]:
    """Yield the text that `read_text` returns in chunks, with no limit on its size or its lines."""
    return text_blocks(_one_file(path, scratch), options, log, held=False)


def stream_as_it_is(path: str, encoding: str | None, log: ReadLog) -> Generator[str, None, None]:
    """Do as `stream_text` does, and keep the line ends."""
    options = ReadOptions(encoding=encoding, keep_newlines=True)
    with scratch_folder() as scratch:
        yield from stream_text(path, options, scratch, log)


def text_blocks(
    file: InputFile, options: ReadOptions, log: ReadLog, held: bool = True
) -> Iterator[str]:
    """Yield one file as plain text. One that will be `held` whole has a limit on its size."""
    reading = Reading(file, options, log)
    name = file.name
    try:
        head = as_text(reading, read_head(file))
    except EmptyFileError:
        return
    except LeftOutError as reason:
        raise InputError(f"{name} cannot be read as text ({reason}). Name a text file.") from None
    stream = reading.stream(head.encoding)
    blocks = stream.blocks() if held else ((1, chunk) for chunk in stream.chunks())
    for line, block in blocks:
        if held and stream.bytes_read > limits.IN_MEMORY_BYTES:
            raise InputError(
                f"{name} holds more than {limits.in_megabytes(limits.IN_MEMORY_BYTES)}, the limit "
                "on a file that is kept in memory whole. Use a part of it."
            )
        yield check_and_normalize(reading, block, line)
    if stream.changed_newlines:
        reading.note(NEWLINES_NOTE)


def _one_file(path: str, scratch: Path) -> InputFile:
    found = find_files([CorpusPath(path)], scratch)
    if len(found.files) == 1:
        return found.files[0]
    if len(found.skipped) == 1 and not found.files:
        raise InputError(f"{path} cannot be read ({found.skipped[0].reason}). Name a text file.")
    raise InputError(f"{path} stands for {len(found.files)} files. Name one text file.")
