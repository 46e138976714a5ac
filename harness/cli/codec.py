"""`encode` and `decode`, for arguments, files and pipes."""

import json
import os
import re
import sys
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

import harness
from harness.cli.flags import Encoding, text_flag
from harness.cli.output import say, write
from harness.errors import InputError
from harness.files import scratch_folder
from harness.text import visible


class Form(StrEnum):
    table = "table"
    json = "json"


OneTokenizer = Annotated[str, text_flag("KIND:SOURCE, or a path.", "SPEC", "--tokenizer", "-t")]
File = Annotated[str | None, text_flag("Read this file. With no argument: standard input.", "PATH")]
FormFlag = Annotated[Form, Option("--format", help="Plain, or a JSON object.")]


def read_input(path: str, encoding: str | None = None) -> str:
    """Line ends are kept, so that decoding gives the file back."""
    from harness.corpus.read.options import ReadOptions
    from harness.corpus.read.plan import read_text

    if path == "-" and sys.stdin.isatty():
        say("Reading standard input; end it with Ctrl-D.")
    with scratch_folder() as scratch:
        text, log = read_text(path, ReadOptions(encoding=encoding, keep_newlines=True), scratch)
    for note in log.notes():
        say(f"note: {note}")
    return text


def _input(arguments: list[str] | None, file: str | None, encoding: str | None = None) -> str:
    if arguments and file:
        raise InputError("Give arguments or --file, not both.")
    if not arguments or arguments == ["-"]:
        return read_input(file or "-", encoding)
    if len(arguments) == 1 and os.path.isfile(arguments[0]):
        say(f"note: {arguments[0]} is taken as written. To read that file, use --file.")
    return " ".join(arguments)


def encode(
    tokenizer: OneTokenizer,
    text: Annotated[
        list[str] | None, Argument(help="Joined by spaces.", show_default=False)
    ] = None,
    file: File = None,
    allow_special: Annotated[
        bool, Option("--allow-special", help="Read special tokens' text as those tokens.")
    ] = False,
    encoding: Encoding = None,
    format: FormFlag = Form.table,
) -> None:
    """Turn text into ids.

    \b
    Examples:
      harness encode -t tiktoken:o200k_base 'hello world'
      harness encode -t ko/ --file notes.txt | harness decode -t ko/
    """
    from harness.protocol import HasSpecial

    loaded, source = harness.load(tokenizer), _input(text, file, encoding)
    if allow_special and isinstance(loaded, HasSpecial):
        ids = loaded.encode(source, allow_special=True)
    else:
        ids = loaded.encode(source)
    if loaded.decode(ids) != source:
        say("note: these ids do not decode to the same text. `harness explain` shows what changes.")
    write((json.dumps({"ids": ids}) if format == "json" else " ".join(map(str, ids))) + "\n")


def decode(
    tokenizer: OneTokenizer,
    ids: Annotated[
        list[str] | None, Argument(help="Separated by spaces or commas.", show_default=False)
    ] = None,
    file: File = None,
    format: FormFlag = Form.table,
) -> None:
    """Turn ids back into text. No newline is added to a pipe.

    \b
    Example:
      harness decode -t tiktoken:o200k_base 24912 2375
    """
    loaded = harness.load(tokenizer)
    numbers = _parse_ids(_input(ids, file), file or "The input")
    text = loaded.decode(numbers)
    if "\ufffd" in text and "\ufffd".encode() not in b"".join(map(loaded.token_bytes, numbers)):
        say("note: the ids cut a character in two; U+FFFD stands for the broken bytes.")
    if format == "json":
        text = json.dumps({"text": text}) + "\n"
    elif sys.stdout.isatty():
        text = "\n".join(map(visible, text.removesuffix("\n").split("\n"))) + "\n"
    write(text)


def _parse_ids(written: str, source: str) -> list[int]:
    words = re.sub(r'^\s*\{\s*"ids"\s*:|\}\s*$|[\[\],]', " ", written).split()
    for word in words:
        if not re.fullmatch(r"-?[0-9]{1,18}", word):
            raise InputError(
                f"{source} holds {word[:40]!r}, which is not an id. Give whole numbers, "
                "separated by spaces or commas."
            )
    return [int(word) for word in words]
