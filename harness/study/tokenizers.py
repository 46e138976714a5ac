"""The tokenizers of a run: from what the user gave to handles, and what results say of them."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, Protocol

from harness.base.text import Aside
from harness.base.version import VERSION
from harness.catalog.kinds import adapter, library_versions
from harness.catalog.production import entry_of
from harness.catalog.specs import expand_group
from harness.errors import InputError
from harness.workers.handle import Handle

DEFAULT_TRAINERS = ("local", "tiktoken", "hf", "sentencepiece")
DEFAULT_TRAINED = (*DEFAULT_TRAINERS, "sentencepiece,preset=library", "local,pattern=cl100k")
"""The last differs from `local` in its pattern alone, as `hf` does in its library alone."""
DEFAULT_COUNTER = "tiktoken:o200k_base"
DEFAULT_PRETRAINED = (DEFAULT_COUNTER, "qwen3", "deepseek-v4", "gemma-3")


class TokenizerObject(Protocol):
    """A library's own tokenizer, or one with the members of `BaseTokenizer`."""

    @property
    def encode(self) -> Callable[..., Any]: ...


GivenTokenizer = str | os.PathLike[str] | TokenizerObject
"""A tokenizer as a Python caller gives it: a spec, a path or an object."""


def tokenizer_list(
    given: GivenTokenizer | Iterable[GivenTokenizer] | Mapping[str, GivenTokenizer] | None,
) -> list[str | Handle]:
    """Take one tokenizer, several, or a dict of them by name. An object becomes a handle."""
    if given is None:
        return []
    if isinstance(given, Mapping):
        return [_labelled(only_one(item), str(name)) for name, item in given.items()]
    items: list[Any] = [given]
    if isinstance(given, Iterable) and not hasattr(given, "encode"):
        items = list(given)
    items = [os.fspath(item) if isinstance(item, os.PathLike) else item for item in items]
    taken = {row_name(item) for item in items if isinstance(item, str | Handle)}
    return [item if isinstance(item, str | Handle) else _named(item, taken) for item in items]


def only_one(given: GivenTokenizer) -> str | Handle:
    """Take one tokenizer, which the command line gives as a list."""
    tokenizers = tokenizer_list(given)
    if len(tokenizers) != 1:
        raise InputError("This command works with one tokenizer. Give one -t.")
    return tokenizers[0]


def row_name(tokenizer: str | Handle) -> str:
    return tokenizer if isinstance(tokenizer, str) else tokenizer.name


def _labelled(tokenizer: str | Handle, label: str) -> str | Handle:
    if isinstance(tokenizer, str):
        return f"{tokenizer},label={label}"
    return Handle.of_object(label, tokenizer.load())


def _named(given: object, taken: set[str]) -> Handle:
    tokenizer = resolve_name("harness.adapters.objects:as_tokenizer")(given)
    name = str(tokenizer.name)
    number = 1
    while name in taken:
        number += 1
        name = f"{tokenizer.name} #{number}"
    taken.add(name)
    return Handle.of_object(name, tokenizer)


def expanded(tokenizers: Iterable[str | Handle]) -> list[str | Handle]:
    """Replace `production` with its members, and leave out repeats."""
    members: list[str | Handle] = []
    for given in tokenizers:
        if isinstance(given, str):
            members += expand_group([given])
        else:
            members.append(given)
    return list(dict.fromkeys(members))


def handles_of(tokenizers: Iterable[str | Handle]) -> list[Handle]:
    """Make one handle for each different tokenizer, and start the downloads."""
    return [Handle.of(given) for given in expanded(tokenizers)]


def require_loaded(handles: Sequence[Handle], command: str) -> None:
    for handle in handles:
        spec = handle.spec
        if spec.trained:
            raise InputError(
                f"`harness {command}` trains nothing, and {spec.text} has no source. Give "
                f"{spec.kind}:SOURCE, or make one with `harness train -t {spec.kind}`."
            )


def credits(handles: Sequence[Handle]) -> tuple[str, ...]:
    """Say where each production tokenizer's files come from, and under what licence."""
    entries = (entry_of(handle.spec) for handle in handles)
    return tuple(dict.fromkeys(entry.credit for entry in entries if entry))


def versions(handles: Sequence[Handle]) -> dict[str, str]:
    """Give the version of the harness, and of each library that these tokenizers use."""
    found: dict[str, str] = {}
    for handle in handles:
        if handle.spec.kind:
            found |= library_versions(handle.spec.kind)
    return {"tokenizer-harness": VERSION, **dict(sorted(found.items()))}


def remarks(handles: Sequence[Handle]) -> list[str]:
    """Give the notes on the models that these specs name, and those that their adapters have."""
    notes: list[str | None] = []
    for handle in handles:
        spec = handle.spec
        if not spec.kind:
            continue
        notes += spec.notes
        remark = adapter(spec.kind).remark(spec)
        if remark:
            note = f"{spec.text} {remark}"
            notes.append(Aside(note) if spec.trained else note)
        notes.append(adapter(spec.kind).notice)
    return [note for note in dict.fromkeys(notes) if note]


def stopped_short(spec: str, requested: int, reached: int) -> str:
    return (
        f"{spec} reached {reached:,} of the {requested:,} tokens asked for, its maximum on this "
        "text with these settings: no pair or piece is left to add."
    )
