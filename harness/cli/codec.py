"""`encode` and `decode`, for arguments, files and pipes. Files of any size are streamed."""

import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, filterfalse
from pathlib import Path

import harness
from harness.base.files import file_name_notes
from harness.base.job import job
from harness.base.option import as_list, option
from harness.base.text import visible
from harness.catalog.foreign import wrapped
from harness.cli.console import say, write
from harness.cli.pipes import read_chunks
from harness.commands.streaming import decode_stream, encode_stream
from harness.errors import InputError
from harness.study.tokenizer_options import OneTokenizerOptions
from harness.study.tokenizers import row_name

_RECORD_ENDINGS = {".jsonl", ".ndjson", ".json", ".csv", ".tsv"}
_ID = re.compile(r"-?[0-9]{1,18}")
_JSON_START = re.compile(r'^\s*\{\s*"ids"\s*:')
_SEPARATORS = str.maketrans("[],}", "    ")
_LONGEST_SHOWN = 40


@dataclass(frozen=True, kw_only=True)
class StreamOptions(OneTokenizerOptions):
    """A command that reads its arguments, a file or a pipe, and writes as it reads."""

    file: str | None = option(None, "Read this file. With no argument: standard input.", "PATH")
    format: str = option("table", "What is written to standard output.", choices=("table", "json"))

    def chunks(self, words: list[str], encoding: str | None = None) -> Iterable[str]:
        """Give the input in parts. `words` are the command's arguments."""
        if words and self.file:
            raise InputError("Give arguments or --file, not both.")
        if not words or words == ["-"]:
            return read_chunks(self.file or "-", encoding)
        if len(words) == 1:
            for note in file_name_notes(words[0]):
                say(f"note: {note}")
        return [" ".join(words)]


@dataclass(frozen=True, kw_only=True)
class EncodeTextOptions(StreamOptions):
    arguments = ("text",)

    text: list[str] = option(
        None, "Joined by spaces.", "TEXT", flags=(), many=True, convert=as_list
    )
    allow_special: bool = option(False, "Read special tokens' text as those tokens.")
    encoding: str | None = option(None, "The file's encoding. Default: detected.", "NAME")


@dataclass(frozen=True, kw_only=True)
class DecodeOptions(StreamOptions):
    arguments = ("ids",)

    ids: list[str] = option(
        None, "Separated by spaces or commas.", "IDS", flags=(), many=True, convert=as_list
    )


@job(EncodeTextOptions)
def encode(options: EncodeTextOptions) -> None:
    """Write the ids of a text, and say if they do not decode to it."""
    file = options.file or ""
    if _RECORD_ENDINGS.intersection(Path(file.lower()).suffixes):
        say(
            f"note: this encodes all of {file}, its syntax included. To encode the texts in its "
            f"records, use --corpus {file} --out DIR."
        )
    chunks = options.chunks(options.text, options.encoding)
    loaded = wrapped(harness.load(row_name(options.tokenizer)))
    checksums = {"given": 0, "decoded": 0}
    as_json = options.format == "json"
    encode = partial(loaded.encode, allow_special=options.allow_special)
    if as_json:
        start, separator, end = '{"ids": [', ", ", "]}\n"
    else:
        start, separator, end = "", " ", "\n"

    def with_checksum(name: str, texts: Iterable[str]) -> Iterator[str]:
        for text in texts:
            checksums[name] = zlib.crc32(text.encode(errors="surrogatepass"), checksums[name])
            yield text

    def written(parts: Iterable[list[int]]) -> Iterator[list[int]]:
        for number, ids in enumerate(parts):
            write((separator if number else start) + separator.join(map(str, ids)))
            yield ids
        write(end)

    parts = written(encode_stream(encode, with_checksum("given", chunks)))
    for _ in with_checksum("decoded", decode_stream(loaded, parts)):
        pass
    if checksums["decoded"] != checksums["given"]:
        say("note: these ids do not decode to the same text. `harness explain` shows what changes.")


@job(DecodeOptions)
def decode(options: DecodeOptions) -> None:
    """Write the text of some ids, and say if they end inside a character."""
    loaded = harness.load(row_name(options.tokenizer))
    as_json = options.format == "json"
    on_terminal = sys.stdout.isatty() and not as_json
    token_bytes = cache(loaded.token_bytes)
    marks_in_tokens = 0
    marks_in_text = 0

    def counting_marks(parts: Iterable[list[int]]) -> Iterator[list[int]]:
        """Count each U+FFFD that the tokens themselves spell, since it is not damage."""
        nonlocal marks_in_tokens
        tail = b""
        for part in parts:
            content = tail + b"".join(map(token_bytes, part))
            marks_in_tokens += content.count("\ufffd".encode())
            tail = content[-2:]
            yield part

    start = '{"text": "' if as_json else ""
    ids = _parse_ids(options.chunks(options.ids), options.file or "The input")
    for text in decode_stream(loaded, counting_marks(ids)):
        marks_in_text += text.count("\ufffd")
        if as_json:
            text = json.dumps(text)[1:-1]
        elif on_terminal:
            text = "\n".join(map(visible, text.split("\n")))
        write(start + text)
        start = ""
    if as_json:
        write('"}\n')
    elif on_terminal and not text.endswith("\n"):
        write("\n")
    if marks_in_text > marks_in_tokens:
        say("note: the ids end inside a character; U+FFFD stands for the broken bytes.")


def _parse_ids(chunks: Iterable[str], source: str) -> Iterator[list[int]]:
    """Read ids between spaces or commas, or in the JSON that `encode` writes."""
    unfinished = ""
    for number, chunk in enumerate(chain(chunks, [" "])):
        if number == 0:
            chunk = _JSON_START.sub("", chunk)
        written = (unfinished + chunk).translate(_SEPARATORS)
        words = written.split()
        may_continue = words and not written[-1].isspace() and len(words[-1]) < _LONGEST_SHOWN
        unfinished = words.pop() if may_continue else ""
        invalid = next(filterfalse(_ID.fullmatch, dict.fromkeys(words)), None)
        if invalid:
            raise InputError(
                f"{source} holds {invalid[:_LONGEST_SHOWN]!r}, which is not an id. Give whole "
                "numbers, separated by spaces or commas."
            )
        yield list(map(int, words))
