"""The keyword arguments that every job on a corpus takes, and how they are recorded."""

import os
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, TypedDict

from harness.corpus.read.options import ReadOptions
from harness.errors import InputError, did_you_mean

DEFAULT_SEED = 42
DEFAULT_TRAIN_BYTES = 100_000_000

Name = str | os.PathLike[str]
Names = Name | Iterable[Name]


class Options(TypedDict, total=False):
    unit: str | None
    field: str | None
    encoding: str | None
    input_format: str | None
    keep_newlines: bool
    normalize: str | None
    skip_bad: bool
    jobs: int | None
    cache: bool
    scheduler: str | None


_READING = [field.name for field in fields(ReadOptions)]
_REPEATED_FLAGS = {
    "corpus": "--corpus",
    "tokenizers": "-t",
    "models": "--model",
    "parallel": "--parallel",
    "special": "--special",
    "losses": "--loss",
}
_UNSPOKEN = {
    "max_train_bytes": DEFAULT_TRAIN_BYTES,
    "reference": "en",
    "on": "val",
    "split": "train",
}


def reading(options: Options) -> dict[str, Any]:
    """The options that change what is read. The others change no figure, and are not recorded."""
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"Unknown argument {name!r}.{did_you_mean(name, Options.__annotations__)}")
    return {name: value for name, value in options.items() if name in _READING and value}


def as_list(names: Names | None) -> list[str]:
    if isinstance(names, str | os.PathLike):
        return [os.fspath(names)]
    return [os.fspath(name) for name in names or ()]


def comma_list(values: str | Iterable[str] | None) -> list[str] | None:
    return [v.strip() for value in as_list(values) for v in value.split(",") if v.strip()] or None


def one_of(flag: str, value: str, *choices: str) -> None:
    if value not in choices:
        raise InputError(f"{flag} cannot be {value!r}. It takes {' or '.join(choices)}.")


def command_line(command: str, settings: Mapping[str, Any]) -> str:
    words = ["harness", command]
    for name, value in settings.items():
        flag = "--" + name.replace("_", "-")
        if value is None or value is False or value == [] or _UNSPOKEN.get(name) == value:
            continue
        if name in _REPEATED_FLAGS:
            words += [word for item in value for word in (_REPEATED_FLAGS[name], str(item))]
        elif isinstance(value, list):
            words += [flag, ",".join(map(str, value))]
        else:
            words += [flag] if value is True else [flag, str(value)]
    return shlex.join(words)
