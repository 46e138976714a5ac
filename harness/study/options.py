"""The options of the commands that work on a corpus.

A command declares its options as the fields of an `Options` class. Its flags, its Python keywords
and their types, the settings that its result records, its command line and the replay of a baseline
all follow.
"""

import inspect
import os
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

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
    validate_option,
)
from harness.base.shell import shell_command
from harness.corpus.io.read_options import ReadOptions
from harness.corpus.memory import IN_MEMORY, Texts, checked_texts, text_sources
from harness.corpus.parallel import Parallel
from harness.corpus.sources import CorpusSources, find_sources
from harness.errors import InputError, did_you_mean
from harness.study.tokenizers import row_name, tokenizer_list
from harness.workers.handle import Handle

OptionsT = TypeVar("OptionsT", bound="Options")
T = TypeVar("T")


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
class Options:
    """The options of every command that works on a corpus."""

    command: ClassVar[str]
    positional: ClassVar[tuple[str, ...]] = ("corpus", "tokenizers")
    omitted: ClassVar[tuple[str, ...]] = ()
    """The inherited options that this command does not offer."""
    names_tokenizers_bare: ClassVar[bool] = False
    """Whether its command line gives the tokenizers as plain arguments, with no -t."""
    counts_money: ClassVar[bool] = False
    """Whether its specs take `price=`, `model=` and the like."""
    always_recorded: ClassVar[str] = ""
    """The settings that results record even at their defaults, in order, after the corpus and
    tokenizers. Signatures hash them, so this never changes. Others are recorded when given."""

    corpus: list[str] = option(
        "sample",
        "A named corpus, a file, folder or glob, LANG=PATH, or - for standard input. The corpus "
        "named sample is built in and model-written.",
        "NAME|PATH",
        many=True,
        convert=_corpus,
    )
    tokenizers: list[str | Handle] = option(
        None,
        "KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.",
        "SPEC",
        flags=("--tokenizer", "-t"),
        many=True,
        convert=tokenizer_list,
    )
    texts: Texts | None = option(
        None,
        "Text in memory, in place of a corpus: any iterable of strings, or a dict of them by "
        "language. Each string is one document.",
        convert=checked_texts,
        recorded=False,
        python_only=True,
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
    jobs: int | None = option(
        None,
        "The most worker processes. Default: one a core, up to 8.",
        "N",
        bounds=Bounds(least=1),
        recorded=False,
        group=RUNNING,
    )
    cache: bool = option(
        True,
        "Use the cache of finished work.",
        flags=("--no-cache",),
        recorded=False,
        group=RUNNING,
    )
    scheduler: str | None = option(
        None,
        "Read and measure on this Dask cluster.",
        "tcp://HOST:PORT",
        recorded=False,
        group=RUNNING,
    )
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The fields of `ReadOptions` that were given, as they were typed."""

    def __post_init__(self) -> None:
        """Subclasses add their own checks, so that bad options fail before any work."""
        for name, declared in _declared_in(type(self)).items():
            object.__setattr__(self, name, validate_option(declared, getattr(self, name)))
        self.read_options()

    @classmethod
    def declared(cls) -> dict[str, Field[Any]]:
        """Every option by name: the positional ones, the command's own, then the common ones."""
        own, common = _declared_in(cls), _declared_in(ReadOptions) | _declared_in(Options)
        order = [*cls.positional, *(name for name in own if name not in common), *common]
        return {name: (common | own)[name] for name in order if name not in cls.omitted}

    @classmethod
    def group_of(cls, name: str) -> str | None:
        """The heading under which `--help` lists an option, or None for the command's own."""
        is_reading = name in _declared_in(ReadOptions)
        return READING if is_reading else option_of(cls.declared()[name]).group

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        """Take a job's keywords. None stands for an option's default."""
        if unknown := sorted(keywords.keys() - cls.declared().keys()):
            hint = did_you_mean(unknown[0], cls.declared())
            raise TypeError(f"Unknown argument {unknown[0]!r}.{hint}")
        if keywords.get("texts") is not None:
            if keywords.get("corpus") is not None:
                raise InputError("Give a corpus or texts=, not both. Name tokenizers by keyword.")
            keywords["corpus"] = IN_MEMORY
        defaults = {name: declared.default for name, declared in _declared_in(ReadOptions).items()}
        own = {k: v for k, v in keywords.items() if k not in defaults and v is not None}
        reading = {
            name: value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
            for name, value in keywords.items()
            # False is a switch's default. For any other option it is a mistake to report.
            if name in defaults and (value or (value is False and defaults[name] is None))
        }
        return cls(**own, reading=reading)

    def read_options(self) -> ReadOptions:
        """Say how the corpus's files are read."""
        return ReadOptions(**self.reading)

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
        """What a result records of these options. An object is recorded by its name alone."""
        given = [
            name
            for name, declared in _declared_in(type(self)).items()
            if option_of(declared).recorded
            and getattr(self, name) != validate_option(declared, declared.default)
        ]
        names = ("corpus", "tokenizers", *self.always_recorded.split(), *given)
        settings = {name: getattr(self, name) for name in names} | dict(self.reading)
        return settings | {"tokenizers": list(map(row_name, self.tokenizers))}

    @classmethod
    def replayable(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords that repeat a recorded run. A stored file cannot choose where work runs."""
        declared = cls.declared()
        if unknown := sorted(settings.keys() - declared.keys()):
            raise InputError(
                f"It records the unknown setting {unknown[0]}. Upgrade tokenizer-harness."
            )
        return {k: v for k, v in settings.items() if option_of(declared[k]).recorded}

    @classmethod
    def command_line(cls, settings: Mapping[str, Any]) -> str:
        """The shell command that repeats a run with these recorded settings."""
        words, own = ["harness", cls.command], _declared_in(cls)
        if cls.names_tokenizers_bare:
            words, settings = [*words, *settings["tokenizers"]], {**settings, "tokenizers": None}
        for name, value in settings.items():
            declared = own.get(name) or cls.declared()[name]
            needless = name in own and name != "seed" and value == declared.default
            if value is None or value is False or value == [] or needless:
                continue
            flag = flags_of(declared)[-1]
            values = value if isinstance(value, list | tuple) else [value]
            for item in [",".join(map(str, values))] if option_of(declared).commas else values:
                words += [flag] if item is True else [flag, str(item)]
        return shell_command(words)


def _declared_in(options_type: type[Options] | type[ReadOptions]) -> dict[str, Field[Any]]:
    return {declared.name: declared for declared in fields(options_type) if declared.metadata}


def _may_be_text(name: str) -> bool:
    like_a_name = name.isascii() and " " not in name
    return not (like_a_name or os.path.exists(name) or re.search(r"\.\w{1,7}$|/$", name))


def job(options_type: type[OptionsT]) -> Callable[[Callable[[OptionsT], T]], Callable[..., T]]:
    """Turn a function of an `Options` into a public one that takes those options as arguments.

    The function gains their signature, and a line for each in its docstring. Its `options_type`
    attribute is how the command line, `check --baseline` and the stub's generator find them.
    """
    options, positional = options_type.declared(), options_type.positional
    kinds = {True: inspect.Parameter.POSITIONAL_OR_KEYWORD, False: inspect.Parameter.KEYWORD_ONLY}
    signature = inspect.Signature(
        [
            inspect.Parameter(k, kinds[k in positional], default=v.default)
            for k, v in options.items()
        ]
    )
    lines = (f"{name}: {option_of(declared).help}" for name, declared in options.items())
    arguments = "\n".join(
        textwrap.fill(line, 96, initial_indent=" " * 4, subsequent_indent=" " * 8) for line in lines
    )

    def decorate(run: Callable[[OptionsT], T]) -> Callable[..., T]:
        @wraps(run)
        def public(*values: Any, **keywords: Any) -> T:
            return run(options_type.of(**signature.bind(*values).arguments, **keywords))

        public.__doc__ = f"{inspect.getdoc(run)}\n\nArgs:\n{arguments}"
        public.__dict__.update(__signature__=signature, options_type=options_type)
        return public

    return decorate
