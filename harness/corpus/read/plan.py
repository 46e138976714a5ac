"""Users' files as shards: the way in to this package."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from harness.corpus.document import ReadLog, Shard, Skipped
from harness.corpus.read import limits
from harness.corpus.read.context import EMPTY_NOTE, NEWLINES_NOTE, Reading
from harness.corpus.read.fields import UnclearError
from harness.corpus.read.find import Found, FoundFile, find_files
from harness.corpus.read.options import ReadOptions, Source
from harness.corpus.read.shards import Part, batched
from harness.corpus.read.stream import split_lines
from harness.corpus.read.survey import LeftOutError, read_head, survey, text_encoding
from harness.corpus.read.text import TextReader, finished
from harness.errors import InputError

__all__ = ["Found", "Plan", "find_files", "plan_shards", "read_lines", "read_text"]

_STRAY_FILE_HINT = (
    " If this file is no part of the corpus, --skip-bad leaves it out and lists it, "
    "or a glob such as 'FOLDER/**/*.txt' names only the others."
)


@dataclass(frozen=True)
class Plan:
    shards: tuple[Shard, ...]
    skipped: tuple[Skipped, ...]
    log: ReadLog
    text_files: int
    """How many files the unit applies to."""


def plan_shards(found: Found, options: ReadOptions) -> Plan:
    """Look at each file once, and settle all that its shards must agree on."""
    parts: list[Part] = []
    skipped, log, text_files = list(found.skipped), ReadLog(), 0
    for file in found.files:
        try:
            own_parts, own_log = _survey_or_leave_out(file, options)
        except LeftOutError as reason:
            skipped.append(Skipped(file.name, str(reason)))
            continue
        parts += own_parts
        log.add(own_log)
        text_files += isinstance(own_parts[0].reader, TextReader)
    return Plan(tuple(batched(parts, options)), tuple(sorted(skipped)), log, text_files)


def _survey_or_leave_out(file: FoundFile, options: ReadOptions) -> tuple[list[Part], ReadLog]:
    log = ReadLog()
    try:
        return survey(file, options, log), log
    except UnclearError as error:
        if file.named:
            raise
        if options.skip_bad:
            cause = str(error).removeprefix(file.name).lstrip(":, ").partition(". ")[0]
            raise LeftOutError(f"left out by --skip-bad: {cause}") from error
        raise InputError(f"{error}{_STRAY_FILE_HINT}") from None


def read_lines(path: str, options: ReadOptions, scratch: Path) -> tuple[list[str], ReadLog]:
    """Every line, or record, of one aligned file. Blank lines keep their places."""
    # These flags are meant for the corpus, and a skipped record would shift all that follow.
    as_text = "text" if options.input_format == "text" else None
    options = replace(options, unit="line", input_format=as_text, skip_bad=False)
    file, log = _one_file(path, scratch), ReadLog()
    try:
        return _aligned_texts(file, options, log), log
    except InputError:
        if not options.encoding:
            raise
    # As in a folder, --encoding then does not apply to a file that is plainly Unicode.
    log = ReadLog()
    return _aligned_texts(replace(file, named=False), options, log), log


def _aligned_texts(file: FoundFile, options: ReadOptions, log: ReadLog) -> list[str]:
    plan = plan_shards(Found((file,), ()), options)
    if plan.text_files or not plan.shards:
        return [line for block in _blocks(file, options, log) for line in split_lines(block)]
    log.add(plan.log)
    texts = [document.text for shard in plan.shards for document in shard.documents(log)]
    if empty := log.places.get(EMPTY_NOTE):
        raise InputError(
            f"{file.name} has an empty text ({empty[0]}), so its records cannot be aligned. "
            "Remove that record from every file."
        )
    return texts


def read_text(path: str, options: ReadOptions, scratch: Path) -> tuple[str, ReadLog]:
    """One whole file, or standard input, as plain text."""
    log = ReadLog()
    return "".join(_blocks(_one_file(path, scratch), options, log)), log


def _blocks(file: FoundFile, options: ReadOptions, log: ReadLog) -> Iterator[str]:
    reading = Reading(file, options, log)
    name = reading.file.name
    try:
        stream = reading.stream(text_encoding(reading, read_head(reading.file)))
    except LeftOutError as reason:
        if str(reason) == "empty":
            return
        raise InputError(f"{name} cannot be read as text ({reason}). Name a text file.") from None
    for line, block in stream.blocks():
        if stream.bytes_read > limits.HELD_BYTES:
            raise InputError(
                f"{name} holds more than {limits.in_megabytes(limits.HELD_BYTES)}, the limit on "
                "a file that is kept in memory whole. Use a part of it."
            )
        yield finished(reading, block, line)
    if stream.changed_newlines:
        reading.note(NEWLINES_NOTE)


def _one_file(path: str, scratch: Path) -> FoundFile:
    found = find_files([Source(path)], scratch)
    if len(found.files) == 1:
        return found.files[0]
    if len(found.skipped) == 1 and not found.files:
        raise InputError(f"{path} cannot be read ({found.skipped[0].reason}). Name a text file.")
    raise InputError(f"{path} stands for {len(found.files)} files. Name one text file.")
