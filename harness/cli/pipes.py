"""Standard input: when a command reads it, and what it says when it does not."""

import io
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

from harness.base import progress
from harness.base.shell import ON_WINDOWS
from harness.cli.console import say
from harness.errors import InputError


def corpus_from_pipe(keywords: dict[str, Any]) -> None:
    """Take piped text as the corpus, if none is named."""
    # Another flag, such as `--system -`, may have asked for the pipe.
    is_taken = "-" in keywords.values()
    if "corpus" not in keywords and not is_taken and _has_piped_text():
        keywords["corpus"] = ["-"]


def paths_from_pipe(keywords: dict[str, Any]) -> None:
    """Count standard input, if no path is named."""
    has_budget = "max" in keywords or "max_each" in keywords
    if has_budget and "paths" not in keywords and not _has_piped_text():
        raise InputError(
            "No path was given and no text was piped in, so there is nothing to check against the "
            "budget. Name files or folders, or give - for input that is typed or may be empty."
        )
    if "-" in keywords.setdefault("paths", ["-"]):
        _prompt_for_input()


def text_from_pipe(keywords: dict[str, Any]) -> None:
    """Read the text from standard input, if it is given as `-`."""
    if keywords.get("text") == "-":
        keywords["text"] = "".join(read_chunks("-"))


def read_chunks(path: str, encoding: str | None = None) -> Iterator[str]:
    """Read a file or `-` in parts. Line ends are kept, so that decoding gives the file back."""
    from harness.corpus.document import ReadLog
    from harness.corpus.plan import stream_as_it_is

    if path == "-":
        _prompt_for_input()
    log = ReadLog()
    yield from stream_as_it_is(path, encoding, log)
    for note in log.notes():
        say(f"note: {note}")


def _prompt_for_input() -> None:
    """Tell someone at a terminal that the command is waiting for them to type."""
    if sys.stdin and sys.stdin.isatty():
        say(f"Reading standard input; end it with {'Ctrl-Z' if ON_WINDOWS else 'Ctrl-D'}.")


def _has_piped_text() -> bool:
    """Say whether standard input is a pipe or a file with text in it. This waits for its start."""
    if not sys.stdin or sys.stdin.isatty():
        return False
    with suppress(OSError), progress.task("Waiting for text on standard input"):
        return bool(cast(io.BufferedReader, sys.stdin.buffer).peek(1))
    return False


def mention_unread_input() -> None:
    """Say so if text was piped in that the command had no reason to read."""
    with suppress(OSError, ValueError):
        if sys.stdin and not sys.stdin.isatty() and _bytes_waiting(sys.stdin.fileno()):
            say(
                "note: The text on standard input was ignored. To measure a pipe, give - as the "
                "corpus, or use `harness count`."
            )


def _bytes_waiting(descriptor: int) -> int:
    """Look without reading: what is waiting may be meant for the next command of a script."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        return _winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor))[0]
    import fcntl
    import termios

    return int.from_bytes(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)), sys.byteorder)
