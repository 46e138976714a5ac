"""Errors written for users: each message names the thing, the cause and the way out."""

import difflib
from collections.abc import Iterable


class HarnessError(Exception):
    """Anything that the command line prints without a traceback."""

    exit_code = 2


class InputError(HarnessError, ValueError):
    """Bad usage or bad input."""


class SizeError(InputError):
    """A vocabulary size that a trainer cannot reach."""


class UnavailableError(HarnessError):
    """A corpus, tokenizer or cluster that cannot be had."""

    exit_code = 3


class RunError(HarnessError):
    """A tokenizer or its worker broke while running."""

    exit_code = 3


class StorageError(HarnessError):
    """A file that cannot be written."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A suggestion to append to a message, or "" when nothing is close."""
    by_lowercase = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower(), by_lowercase, n=1, cutoff=0.7)
    return f" Did you mean {by_lowercase[close[0]]}?" if close else ""
