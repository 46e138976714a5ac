"""What a user asks of a command that works on a corpus.

A command declares its options as the fields of a `Request`. Its flags, its Python keywords, the
settings that its result records, its command line and the replay of a baseline all follow.
"""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields
from functools import wraps
from typing import Any, ClassVar, Self, TypeVar

from harness.base.option import as_list, comma_list, flags_of, option, option_of, settled
from harness.base.shell import shell_command
from harness.corpus.io.read_options import ReadOptions
from harness.corpus.memory import IN_MEMORY, Texts, held_texts
from harness.errors import InputError, did_you_mean
from harness.study.given import tokenizer_list

R = TypeVar("R", bound="Request")
T = TypeVar("T")


def _corpus(given: Any) -> list[str]:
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


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of every command that works on a corpus."""

    command: ClassVar[str]
    positional: ClassVar[tuple[str, ...]] = ("corpus", "tokenizers")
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
    tokenizers: list[str] = option(
        None,
        "KIND[:SOURCE][,option=value], or a path.",
        "SPEC",
        flags=("--tokenizer", "-t"),
        many=True,
        convert=tokenizer_list,
    )
    texts: Texts | None = option(
        None,
        "Text in memory, in place of a corpus: any iterable of strings, or a dict of them by "
        "language. Each string is one document.",
        convert=lambda given: None if given is None else held_texts(given),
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
        convert=lambda tags: comma_list(tags) or None,
    )
    jobs: int | None = option(
        None, "The most worker processes. Default: one a core, up to 8.", "N", recorded=False
    )
    cache: bool = option(
        True, "Use the cache of finished work.", flags=("--no-cache",), recorded=False
    )
    scheduler: str | None = option(
        None, "Read and measure on this Dask cluster.", "tcp://HOST:PORT", recorded=False
    )
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The fields of `ReadOptions` that were given, as they were typed."""

    def __post_init__(self) -> None:
        """Subclasses add their own checks, so that a bad request fails before any work."""
        for declared in fields(self):
            if declared.metadata:
                value = settled(declared, getattr(self, declared.name))
                object.__setattr__(self, declared.name, value)
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"--jobs cannot be {self.jobs}. Give 1 or more.")
        ReadOptions(**self.reading)

    @classmethod
    def options(cls) -> dict[str, Field[Any]]:
        """Every option by name: the positional ones, the command's own, then the common ones."""
        own = {one.name: one for one in fields(cls) if one.metadata}
        common = {one.name: one for one in (*fields(ReadOptions), *fields(Request)) if one.metadata}
        order = [*cls.positional, *(name for name in own if name not in common), *common]
        return {name: (common | own)[name] for name in order}

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        """Make a request from a job's keywords. None stands for an option's default."""
        for name in keywords.keys() - cls.options().keys():
            raise TypeError(f"Unknown argument {name!r}.{did_you_mean(name, cls.options())}")
        if keywords.get("texts") is not None:
            if keywords.get("corpus") is not None:
                raise InputError("Give a corpus or texts=, not both. Name tokenizers by keyword.")
            keywords["corpus"] = IN_MEMORY
        for_reading = {one.name: one.default for one in fields(ReadOptions)}
        own = {k: v for k, v in keywords.items() if k not in for_reading and v is not None}
        reading = {
            name: value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
            for name, value in keywords.items()
            # False is a switch's default. For any other option it is a mistake to report.
            if name in for_reading and (value or (value is False and for_reading[name] is None))
        }
        return cls(**own, reading=reading)

    @classmethod
    def replayable(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords that repeat a recorded run. A stored file cannot choose where work runs."""
        options = cls.options()
        for name in settings.keys() - options.keys():
            raise InputError(f"It records the unknown setting {name}. Upgrade tokenizer-harness.")
        return {k: v for k, v in settings.items() if option_of(options[k]).recorded}

    def settings(self) -> dict[str, Any]:
        """What a result records of this request."""
        given = [
            one.name
            for one in fields(self)
            if one.metadata
            and option_of(one).recorded
            and getattr(self, one.name) != settled(one, one.default)
        ]
        names = ("corpus", "tokenizers", *self.always_recorded.split(), *given)
        settings = {name: getattr(self, name) for name in names} | dict(self.reading)
        # Objects are recorded by name alone.
        return settings | {"tokenizers": list(map(str, self.tokenizers))}

    @classmethod
    def command_line(cls, settings: Mapping[str, Any]) -> str:
        """The shell command that repeats a run with these recorded settings."""
        words, declared = ["harness", cls.command], {one.name: one for one in fields(cls)}
        for name, value in settings.items():
            one = declared.get(name) or cls.options()[name]
            needless = name in declared and name != "seed" and value == one.default
            if value is None or value is False or value == [] or needless:
                continue
            values = value if isinstance(value, list | tuple) else [value]
            for item in [",".join(map(str, values))] if option_of(one).commas else values:
                words += [flags_of(one)[-1]] if item is True else [flags_of(one)[-1], str(item)]
        return shell_command(words)


def job(request_type: type[R]) -> Callable[[Callable[[R], T]], Callable[..., T]]:
    """Turn a function of a request into a public one that takes the request's options.

    The function gains their signature, and a line for each in its docstring. Its `request_type`
    attribute is how the command line and `check --baseline` find the options.
    """
    options, positional = request_type.options(), request_type.positional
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

    def decorate(run: Callable[[R], T]) -> Callable[..., T]:
        @wraps(run)
        def public(*values: Any, **keywords: Any) -> T:
            return run(request_type.of(**signature.bind(*values).arguments, **keywords))

        public.__doc__ = f"{inspect.getdoc(run)}\n\nArgs:\n{arguments}"
        public.__dict__.update(__signature__=signature, request_type=request_type)
        return public

    return decorate
