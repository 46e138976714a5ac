"""Tokenizers as a Python caller gives them: specs, paths and objects."""

import os
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any

from harness.protocol import Tokenizer


class GivenTokenizer(str):
    """A tokenizer object, standing among the specs under its row's name."""

    tokenizer: Tokenizer


def tokenizer_list(given: Any) -> list[str]:
    """Take one tokenizer or several. Objects get names that no other row has."""
    is_one = isinstance(given, str) or hasattr(given, "encode") or not isinstance(given, Iterable)
    items = [] if given is None else [given] if is_one else list(given)
    items = [os.fspath(item) if isinstance(item, os.PathLike) else item for item in items]
    taken = {item for item in items if isinstance(item, str)}
    return [item if isinstance(item, str) else _named(item, taken) for item in items]


def _named(item: object, taken: set[str]) -> GivenTokenizer:
    tokenizer = resolve_name("harness.adapters.objects:as_tokenizer")(item)
    names = (
        f"{tokenizer.name} #{n}" if n > 1 else tokenizer.name for n in range(1, len(taken) + 2)
    )
    given = GivenTokenizer(next(name for name in names if name not in taken))
    given.tokenizer = tokenizer
    taken.add(given)
    return given
