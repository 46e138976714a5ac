"""`encode` and `decode`, for arguments, files and pipes. Files of any size are streamed."""

import json
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain, filterfalse
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import harness
from harness.base.files import scratch_folder
from harness.base.text import visible
from harness.cli.console import prompt_for_input, say, show, write
from harness.cli.flags import FormatFlag, flag
from harness.errors import InputError

OneTokenizer = Annotated[str, flag("A name, KIND:SOURCE or a path.", "SPEC", "--tokenizer", "-t")]
File = Annotated[str | None, flag("Read this file. With no argument: standard input.", "PATH")]

_RECORD_ENDINGS = {".jsonl", ".ndjson", ".json", ".csv", ".tsv"}
_ID = re.compile(r"-?[0-9]{1,18}")
_JSON_START = re.compile(r'^\s*\{\s*"ids"\s*:')
_SEPARATORS = str.maketrans("[],}", "    ")
_LONGEST_SHOWN = 40


def read_input(path: str, encoding: str | None = None) -> str:
    """Read a whole file, or standard input."""
    return "".join(_chunks_of(path, encoding))


def _chunks_of(path: str, encoding: str | None) -> Iterator[str]:
    """Line ends are kept, so that decoding gives the file back."""
    from harness.corpus.document import ReadLog
    from harness.corpus.io.read_options import ReadOptions
    from harness.corpus.plan import stream_text

    if path == "-":
        prompt_for_input()
    options, log = ReadOptions(encoding=encoding, keep_newlines=True), ReadLog()
    with scratch_folder() as scratch:
        yield from stream_text(path, options, scratch, log)
    for note in log.notes():
        say(f"note: {note}")


def _input(words: list[str] | None, file: str | None, encoding: str | None = None) -> Iterable[str]:
    if words and file:
        raise InputError("Give arguments or --file, not both.")
    if not words or words == ["-"]:
        return _chunks_of(file or "-", encoding)
    if len(words) == 1 and os.path.isfile(words[0]):
        say(f"note: {words[0]} is taken as written. To read that file, use --file.")
    return [" ".join(words)]


def _is_json(format: str) -> bool:
    if format not in ("table", "json"):
        raise InputError(f"Ids and text cannot be written as {format}. Give table or json.")
    return format == "json"


def encode(
    tokenizer: OneTokenizer,
    text: Annotated[
        list[str] | None, Argument(help="Joined by spaces.", show_default=False)
    ] = None,
    file: File = None,
    format: FormatFlag = "table",
    **options: Any,
) -> None:
    """Turn text into ids, or a corpus into shards for training.

    \b
    Examples:
      harness encode -t tiktoken:o200k_base 'hello world'
      harness encode -t ko/ --file notes.txt | harness decode -t ko/
      harness encode -t ko/ --corpus docs/ --shuffle --out shards/
    """
    if "corpus" in options:
        if text or file:
            raise InputError("Give --corpus, or a text or --file; not both.")
        show(harness.encode_to(tokenizer=tokenizer, **options), format)
    if for_shards := sorted(options.keys() - {"allow_special", "encoding"}):
        raise InputError(
            f"--{for_shards[0].replace('_', '-')} is for writing shards. Add --corpus."
        )
    if _RECORD_ENDINGS.intersection(Path((file or "").lower()).suffixes):
        say(
            f"note: this encodes all of {file}, its syntax included. To encode the texts in its "
            f"records, use --corpus {file} --out DIR."
        )
    chunks = _input(text, file, options.get("encoding"))
    _write_ids(tokenizer, chunks, "allow_special" in options, _is_json(format))


def _write_ids(spec: str, chunks: Iterable[str], allow_special: bool, as_json: bool) -> None:
    from harness.catalog.foreign import wrapped
    from harness.commands.streaming import decode_stream, encode_stream

    loaded, checksums = wrapped(harness.load(spec)), {"given": 0, "decoded": 0}
    encode = partial(loaded.encode, allow_special=allow_special)
    start, separator, end = ('{"ids": [', ", ", "]}\n") if as_json else ("", " ", "\n")

    def summed(name: str, texts: Iterable[str]) -> Iterator[str]:
        for text in texts:
            checksums[name] = zlib.crc32(text.encode(errors="surrogatepass"), checksums[name])
            yield text

    def written(parts: Iterable[list[int]]) -> Iterator[list[int]]:
        for number, ids in enumerate(parts):
            write((separator if number else start) + separator.join(map(str, ids)))
            yield ids
        write(end)

    parts = written(encode_stream(encode, summed("given", chunks)))
    for _ in summed("decoded", decode_stream(loaded, parts)):
        pass
    if checksums["decoded"] != checksums["given"]:
        say("note: these ids do not decode to the same text. `harness explain` shows what changes.")


def decode(
    tokenizer: OneTokenizer,
    ids: Annotated[
        list[str] | None, Argument(help="Separated by spaces or commas.", show_default=False)
    ] = None,
    file: File = None,
    format: FormatFlag = "table",
) -> None:
    """Turn ids back into text. No newline is added to a pipe.

    \b
    Example:
      harness decode -t tiktoken:o200k_base 24912 2375
    """
    from harness.commands.streaming import decode_stream

    loaded, as_json = harness.load(tokenizer), _is_json(format)
    on_terminal = sys.stdout.isatty() and not as_json
    spelled = broken = 0

    def watched(parts: Iterable[list[int]]) -> Iterator[list[int]]:
        """Count the U+FFFD that the tokens themselves spell, which are no damage."""
        nonlocal spelled
        tail = b""
        for part in parts:
            content = tail + b"".join(map(token_bytes, part))
            spelled, tail = spelled + content.count("\ufffd".encode()), content[-2:]
            yield part

    token_bytes = cache(loaded.token_bytes)
    start = '{"text": "' if as_json else ""
    for text in decode_stream(loaded, watched(_parse_ids(_input(ids, file), file or "The input"))):
        broken += text.count("\ufffd")
        if as_json:
            text = json.dumps(text)[1:-1]
        elif on_terminal:
            text = "\n".join(map(visible, text.split("\n")))
        write(start + text)
        start = ""
    write('"}\n' if as_json else "\n" if on_terminal and not text.endswith("\n") else "")
    if broken > spelled:
        say("note: the ids cut a character in two; U+FFFD stands for the broken bytes.")


def _parse_ids(chunks: Iterable[str], source: str) -> Iterator[list[int]]:
    """Read ids between spaces or commas, or in the JSON that `encode` writes."""
    unfinished = ""
    for number, chunk in enumerate(chain(chunks, [" "])):
        written = unfinished + (chunk if number else _JSON_START.sub("", chunk))
        words = (written := written.translate(_SEPARATORS)).split()
        goes_on = words and not written[-1].isspace() and len(words[-1]) < _LONGEST_SHOWN
        unfinished = words.pop() if goes_on else ""
        if word := next(filterfalse(_ID.fullmatch, dict.fromkeys(words)), None):
            raise InputError(
                f"{source} holds {word[:_LONGEST_SHOWN]!r}, which is not an id. Give whole "
                "numbers, separated by spaces or commas."
            )
        yield list(map(int, words))
