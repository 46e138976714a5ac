"""The options of the commands that read files, and of those that work on a corpus."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

from harness.base.job import Options, options_in
from harness.base.option import (
    READING,
    RUNNING,
    Bounds,
    Names,
    as_list,
    comma_list,
    flags_of,
    option,
    option_of,
)
from harness.base.shell import shell_command
from harness.corpus.io.read_options import FileReadOptions, ReadOptions
from harness.corpus.memory import IN_MEMORY, Texts, checked_texts, text_sources
from harness.corpus.parallel import Parallel
from harness.corpus.sources import CorpusSources, find_sources
from harness.errors import InputError

jobs_option = partial(
    option,
    None,
    "The most worker processes or threads. Default: one a core, up to 8.",
    "N",
    bounds=Bounds(least=1),
    recorded=False,
    group=RUNNING,
)
cache_option = partial(
    option,
    True,
    "Use the cache of finished work.",
    flags=("--no-cache",),
    recorded=False,
    group=RUNNING,
)


def _corpus(given: Names) -> list[str]:
    try:
        names = as_list(given)
    except TypeError:
        raise InputError(
            f"corpus takes names and paths, and this {type(given).__name__} holds something else. "
            "Pass text that is in memory as texts=."
        ) from None
    if not names:
        raise InputError("corpus is empty. Name a corpus or files, or pass strings as texts=.")
    return names


def _languages(given: str | Iterable[str]) -> list[str] | None:
    return comma_list(given) or None


@dataclass(frozen=True, kw_only=True)
class FileOptions(Options):
    """A command that reads files."""

    reading_group: ClassVar[type[FileReadOptions]] = FileReadOptions
    """The options of reading that it takes."""

    jobs: int | None = jobs_option()
    reading: Mapping[str, Any] = field(default_factory=dict)
    """Those options of reading that were given, as they were typed."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.read_options()

    @classmethod
    def declared(cls) -> dict[str, Field[Any]]:
        return super().declared() | options_in(cls.reading_group)

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        """Gather the options of reading, which the readers take as one object."""
        of_reading = options_in(cls.reading_group)
        reading = {}
        for name in [name for name in keywords if name in of_reading]:
            value = keywords.pop(name)
            if isinstance(value, list | tuple) and len(value) == 1:
                value = value[0]
            # False is a switch's default. For any other option it is a mistake to report.
            if value or (value is False and of_reading[name].default is None):
                reading[name] = value
        return super().of(**keywords, reading=reading)

    def read_options(self) -> ReadOptions:
        """Say how the files are read."""
        return ReadOptions(**self.reading)


@dataclass(frozen=True, kw_only=True)
class CorpusOptions(FileOptions):
    """A command that works on a corpus, and records how to repeat its run."""

    command: ClassVar[str]
    positional: ClassVar[tuple[str, ...]] = ("corpus",)
    arguments: ClassVar[tuple[str, ...]] = ("corpus",)
    reading_group = ReadOptions

    corpus: list[str] = option(
        "sample",
        "A named corpus, a file, folder or glob, LANG=PATH, or - for standard input. The corpus "
        "named sample is built in and model-written.",
        "NAME|PATH",
        many=True,
        convert=_corpus,
    )
    texts: Texts | None = option(
        None,
        "Text in memory, in place of a corpus: any iterable of strings, or a dict of them by "
        "language. Each string is one document.",
        convert=checked_texts,
        recorded=False,
        flags=(),
    )
    languages: list[str] | None = option(
        None,
        "The languages to take from a named parallel corpus, or all. "
        "Default: en,zh-Hans,zh-Hant,ko.",
        "A,B",
        many=True,
        commas=True,
        convert=_languages,
        group=READING,
    )
    cache: bool = cache_option()
    scheduler: str | None = option(
        None,
        "Read and measure on this Dask cluster.",
        "tcp://HOST:PORT",
        recorded=False,
        group=RUNNING,
    )

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        if keywords.get("texts") is not None:
            if keywords.get("corpus") is not None:
                raise InputError("Give a corpus or texts=, not both. Name tokenizers by keyword.")
            keywords["corpus"] = IN_MEMORY
        return super().of(**keywords)

    def sources(self, scratch: Path, aligned: Parallel | None = None) -> CorpusSources:
        """Find the text: the strings that were given, or else the named corpora and the files."""
        if self.texts is not None:
            return text_sources(self.texts, self.read_options())
        try:
            return find_sources(self.corpus, self.languages, scratch, aligned, self.read_options())
        except InputError as error:
            if not any(map(_may_be_text, self.corpus)):
                raise
            raise InputError(f"{error} In Python, pass strings to measure as texts=.") from error

    def settings(self) -> dict[str, Any]:
        first = {"corpus": self.corpus, "tokenizers": []}
        return first | super().settings() | dict(self.reading)

    @classmethod
    def command_line(cls, settings: Mapping[str, Any]) -> str:
        """Write the shell command that repeats a run with these recorded settings."""
        words = ["harness", cls.command]
        options = cls.declared()
        rest = dict(settings)
        specs = rest.pop("tokenizers")
        seed = rest.pop("seed", None)
        corpus = _as_typed(options["corpus"], rest.pop("corpus"))
        if "corpus" in cls.arguments:
            words += corpus
            words += [word for spec in specs for word in ("-t", spec)]
        else:  # Its arguments are the tokenizers.
            words += [*specs, *corpus]
        for name, value in rest.items():
            if value != options[name].default:
                words += _as_typed(options[name], value)
        if seed is not None:
            words += ["--seed", str(seed)]
        return shell_command(words)


def _as_typed(declared: Field[Any], value: Any) -> list[str]:
    """Write an option's value as flags."""
    if value is None or value is False:
        return []
    flag = flags_of(declared)[-1]
    if value is True:
        return [flag]
    values = list(map(str, value)) if isinstance(value, list | tuple) else [str(value)]
    if values and option_of(declared).commas:
        values = [",".join(values)]
    return [word for item in values for word in (flag, item)]


def _may_be_text(name: str) -> bool:
    like_a_name = name.isascii() and " " not in name
    return not (like_a_name or os.path.exists(name) or re.search(r"\.\w{1,7}$|/$", name))
