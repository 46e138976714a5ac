"""Each flag, declared once, so that it means the same in every command."""

import inspect
import re
from collections.abc import Callable
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, TypeVar

from typer import BadParameter, Option

Command = TypeVar("Command", bound=Callable[..., None])

_SCALES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9}


class Format(StrEnum):
    table = "table"
    markdown = "markdown"
    json = "json"
    csv = "csv"
    latex = "latex"
    html = "html"


def amount(written: str | int) -> int:
    """`16000`, `16,000`, `16k`, `59M`, `1.5B`, `1e9` and `100MB`."""
    digits = re.sub(r"[,_](?=\d{3}(?!\d))", "", str(written).strip().lower())
    match = re.fullmatch(r"(-?\d+(?:\.\d+)?(?:e\d\d?)?) ?(?:([kmg])b?|(b))?", digits)
    if not match or (value := Decimal(match[1]) * _SCALES[match[2] or match[3] or ""]) != int(
        value
    ):
        raise BadParameter(f"{written!r} is not a whole number. Write it as 16000, 16k or 59M.")
    return int(value)


def fraction(written: str | float) -> float:
    try:
        text = str(written)
        return float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
    except ArithmeticError:
        raise BadParameter(f"{written!r} is not a fraction. Write it as 0.1 or 10%.") from None


def text_flag(help: str, metavar: str, *names: str) -> Any:
    return Option(*names, help=help, metavar=metavar, show_default=False)


def amount_flag(help: str) -> Any:
    return Option(help=help, metavar="N", parser=amount, show_default=False)


Corpus = Annotated[
    list[str] | None,
    text_flag(
        "A named corpus, a file, folder or glob, LANG=PATH, or - for standard input. Repeatable. "
        "Default: sample, which is built in and model-written.",
        "NAME|PATH",
    ),
]
Tokenizers = Annotated[
    list[str] | None,
    text_flag("KIND[:SOURCE][,option=value], or a path. Repeatable.", "SPEC", "--tokenizer", "-t"),
]
VocabSize = Annotated[
    int | None,
    amount_flag(
        "The whole vocabulary, special and byte tokens included. Default: suits the corpus."
    ),
]
Special = Annotated[list[str] | None, text_flag("A special token. Repeatable.", "TOKEN")]
Parallel = Annotated[
    list[str] | None,
    text_flag(
        "Aligned text for the premium: a name, LANG=PATH for each language, or none.", "NAME"
    ),
]
Languages = Annotated[
    list[str] | None,
    text_flag("Of a named parallel corpus, or all. Default: en,zh-Hans,zh-Hant,ko.", "A,B"),
]
Reference = Annotated[str, Option(help="The language that premiums are against.", metavar="LANG")]
Seed = Annotated[int, Option(help="Decides the split, samples and intervals.", metavar="N")]
On = Annotated[str, Option(help="The held-out part to measure.", metavar="val|test")]
Split = Annotated[str, Option(help="Use the train split, or all the text.", metavar="train|none")]
MaxTrainBytes = Annotated[
    int | None, amount_flag("Train on a seeded sample of at most this size. Default: 100M.")
]
FormatFlag = Annotated[Format, Option("--format", help="What is written to standard output.")]
Details = Annotated[bool, Option("--details", help="Add the remaining metrics to the tables.")]
Out = Annotated[
    str | None, text_flag("Write report.md, report.json, report.html and charts here.", "DIR")
]
Force = Annotated[bool, Option("--force", help="Replace existing output.")]
Jobs = Annotated[
    int | None, text_flag("The most worker processes. Default: one a core, up to 8.", "N")
]
Encoding = Annotated[str | None, text_flag("The files' encoding. Default: detected.", "NAME")]

Flags = dict[str, tuple[Any, Any]]
"""Each argument's annotation and default."""

READING: Flags = {
    "corpus": (Corpus, None),
    "tokenizers": (Tokenizers, None),
    "languages": (Languages, None),
    "unit": (
        Annotated[str | None, text_flag("One document of a text file.", "file|paragraph|line")],
        None,
    ),
    "field": (Annotated[str | None, text_flag("The field or column with the text.", "NAME")], None),
    "encoding": (Encoding, None),
    "input_format": (
        Annotated[str | None, text_flag("text, jsonl, json, csv, tsv or parquet.", "FORM")],
        None,
    ),
    "normalize": (Annotated[str | None, text_flag("nfc, nfd, nfkc or nfkd.", "FORM")], None),
    "keep_newlines": (
        Annotated[bool, Option("--keep-newlines", help="Keep CRLF as it is.")],
        False,
    ),
    "skip_bad": (Annotated[bool, Option("--skip-bad", help="Count bad records and go on.")], False),
    "jobs": (Jobs, None),
    "no_cache": (
        Annotated[bool, Option("--no-cache", help="Neither read nor keep cached work.")],
        False,
    ),
    "format": (FormatFlag, Format.table),
}
SEED: Flags = {"seed": (Seed, 42)}
TRAINING: Flags = {"special": (Special, None), **SEED, "max_train_bytes": (MaxTrainBytes, None)}
PREMIUM: Flags = {"parallel": (Parallel, None), "reference": (Reference, "en")}
PUBLISHING: Flags = {"details": (Details, False), "out": (Out, None), "force": (Force, False)}
CLUSTER: Flags = {
    "scheduler": (
        Annotated[str | None, text_flag("Measure on a Dask cluster.", "tcp://HOST:PORT")],
        None,
    )
}
_LEADING = ("corpus", "tokenizers")


def taking(*groups: Flags) -> Callable[[Command], Command]:
    """Give a command that takes `**flags` these shared flags beside its own."""

    def decorate(command: Command) -> Command:
        keyword = inspect.Parameter.KEYWORD_ONLY
        own = inspect.signature(command).parameters.values()
        parameters = [p.replace(kind=keyword) for p in own if p.kind is not p.VAR_KEYWORD] + [
            inspect.Parameter(name, keyword, default=default, annotation=annotation)
            for group in groups
            for name, (annotation, default) in group.items()
        ]
        parameters.sort(key=lambda parameter: parameter.name not in _LEADING)
        command.__dict__["__signature__"] = inspect.Signature(parameters)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate
