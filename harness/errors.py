"""Errors written for users: each message names the thing, the cause and what to do."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class HarnessError(Exception):
    """The base of every error that the harness raises on purpose.

    The command line prints the message without a traceback, and exits with `exit_code`.
    """

    exit_code = 2


class InputError(HarnessError, ValueError):
    """An argument or a file is wrong, and the user can fix it. It is also a `ValueError`."""


class SizeError(InputError):
    """The vocabulary size is below the smallest that the trainer can make from the text."""


class UncountableError(InputError):
    """A request has a part whose tokens cannot be known, such as a picture's address."""


class TooLongError(InputError):
    """A request is over its budget, even without all that may be dropped from it."""


class UnavailableError(HarnessError):
    """A corpus, tokenizer or cluster does not exist or cannot be reached."""

    exit_code = 3


class RunError(HarnessError):
    """A tokenizer, or the worker process that ran it, crashed."""

    exit_code = 3


class StorageError(HarnessError):
    """A file cannot be written, for example because the disk is full."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a suggestion to append to a message, or "" when no known name is close.

    >>> did_you_mean("patern", ["pattern", "alphabet"])
    ' Did you mean pattern?'
    """
    by_lowercase = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower(), by_lowercase, n=1, cutoff=0.7)
    return f" Did you mean {by_lowercase[close[0]]}?" if close else ""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Start the message of an `InputError` with the spec, file or flag that it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
