"""Which files git would ignore, going by the `.gitignore` files alone."""

import codecs
import io
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from harness.errors import InputError

if TYPE_CHECKING:
    from dulwich.ignore import Pattern

_Rules = list[tuple[bytes, "Sequence[Pattern]"]]
"""For each `.gitignore` in force, the nearest first: the way from it to here, and its patterns."""


class GitIgnore:
    """The rules in and below a folder, and those above it up to the top of its repository."""

    def __init__(self, folder: str) -> None:
        start = Path(os.path.abspath(folder))
        self._top = next(filter(_is_repository, (start, *start.parents)), start)
        self._rules_in = cache(self._read_rules)

    def ignores(self, path: str) -> bool:
        """Say whether a rule names this file or folder. As in git, the last and nearest wins."""
        folder, name = os.path.split(path)
        rules = self._rules_in(os.path.abspath(folder))
        is_folder = bool(rules) and os.path.isdir(path) and not os.path.islink(path)
        for way, patterns in rules:
            relative = way + os.fsencode(name)
            for pattern in reversed(patterns):
                if pattern.matches(relative, is_folder):
                    return pattern.is_exclude
        return False

    def _read_rules(self, absolute: str) -> _Rules:
        folder, rules = Path(absolute), _Rules()
        if patterns := _patterns_in(folder / ".gitignore"):
            rules.append((b"", patterns))
        if self._top in folder.parents and not _is_repository(folder):
            step = os.fsencode(folder.name) + b"/"
            rules += [(way + step, own) for way, own in self._rules_in(str(folder.parent))]
        return rules


def _is_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def _patterns_in(path: Path) -> "Sequence[Pattern]":
    if not os.path.isfile(path):
        return ()
    from dulwich.ignore import IgnoreFilter, read_ignore_patterns

    try:
        lines = io.BytesIO(path.read_bytes().removeprefix(codecs.BOM_UTF8))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Add --no-ignore.") from error
    return IgnoreFilter(read_ignore_patterns(lines), path=str(path)).patterns
