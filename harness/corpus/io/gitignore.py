"""Which files git would ignore, going by the `.gitignore` files alone."""

import codecs
import io
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from harness.errors import InputError, naming

if TYPE_CHECKING:
    from dulwich.ignore import Pattern

MOST_STARS = 5
"""The time that dulwich takes to match a name grows as its length to the power of the stars."""

_Rules = list[tuple[bytes, "Sequence[Pattern]"]]
"""For each `.gitignore` in force, the nearest first: the path from it to here, and its patterns."""


class GitIgnore:
    """The rules in and below a folder, and those above it up to the top of its repository."""

    def __init__(self, folder: str) -> None:
        start = Path(os.path.abspath(folder))
        self._top = next(filter(_is_repository, (start, *start.parents)), start)
        self._rules_in = cache(self._read_rules)
        self._absolute = cache(os.path.abspath)

    def ignores(self, path: str) -> bool:
        """Say whether a rule names this file or folder. As in git, the last and nearest wins."""
        folder, name = os.path.split(path)
        rules = self._rules_in(self._absolute(folder))
        is_folder = bool(rules) and os.path.isdir(path) and not os.path.islink(path)
        for prefix, patterns in rules:
            relative = prefix + os.fsencode(name)
            for pattern in reversed(patterns):
                if pattern.matches(relative, is_folder):
                    return pattern.is_exclude
        return False

    def _read_rules(self, absolute: str) -> _Rules:
        folder = Path(absolute)
        rules: _Rules = []
        patterns = _patterns_in(folder / ".gitignore")
        if patterns:
            rules.append((b"", patterns))
        if self._top in folder.parents and not _is_repository(folder):
            step = os.fsencode(folder.name) + b"/"
            for prefix, inherited in self._rules_in(str(folder.parent)):
                rules.append((prefix + step, inherited))
        return rules


def _is_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def _patterns_in(path: Path) -> "Sequence[Pattern]":
    if not os.path.isfile(path):
        return ()
    from dulwich.ignore import read_ignore_patterns

    try:
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Add --no-ignore.") from error
    patterns: list[Pattern | None] = []
    for number, line in enumerate(content.split(b"\n"), 1):
        with naming(f"{path}, line {number}"):
            patterns += map(git_pattern, read_ignore_patterns(io.BytesIO(line)))
    return [pattern for pattern in patterns if pattern]


def git_pattern(rule: bytes) -> "Pattern | None":
    """Compile one rule. A malformed one, such as `[a`, gives None: in git it matches nothing."""
    from dulwich.ignore import Pattern
    from dulwich.wildmatch import MalformedPattern

    # A star that stands for a whole name can match in only one way, so it takes no time.
    parts = [part for part in rule.split(b"/") if part != b"*"]
    stars = sum(len(re.findall(rb"\*+", part)) for part in parts)
    if stars > MOST_STARS:
        raise InputError(
            f"the rule has {stars} stars, and matching it could take hours. "
            f"Rewrite it with at most {MOST_STARS}."
        )
    try:
        return Pattern(rule)
    except MalformedPattern:
        return None
