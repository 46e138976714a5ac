"""The libraries' own tokenizer objects behind the Tokenizer protocol. None is ever changed."""

import sys
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, cast

from harness import protocol
from harness.errors import InputError
from harness.protocol import Tokenizer

_MEMBERS = [name for name in vars(Tokenizer) if not name.startswith("_")]
_DECLARED = {
    name: member
    for ability in vars(protocol).values()
    if getattr(ability, "_is_runtime_protocol", False)
    for name, member in vars(ability).items()
    if not name.startswith("_")
}


def _is(given: object, module: str, name: str) -> bool:
    """A library that has not been imported cannot have made the object."""
    return module in sys.modules and isinstance(given, getattr(sys.modules[module], name))


def as_tokenizer(given: Any) -> Tokenizer:
    """Wrap a copy of one of the four libraries' objects. Any other must have the protocol."""
    if _is(given, "tiktoken", "Encoding"):
        from .rank_file import RankTable
        from .tiktoken_tokenizer import TiktokenTokenizer

        table = RankTable(given._mergeable_ranks, given._pat_str, given._special_tokens)
        return TiktokenTokenizer(f"tiktoken:{given.name}", table)
    if _is(given, "sentencepiece", "SentencePieceProcessor"):
        from .sentencepiece_tokenizer import SentencePieceTokenizer

        return SentencePieceTokenizer("sentencepiece", given.serialized_model_proto())
    backend = getattr(given, "backend_tokenizer", None) or getattr(given, "_tokenizer", given)
    if _is(backend, "tokenizers", "Tokenizer") and not isinstance(given, Tokenizer):
        from .hf_tokenizer import HfTokenizer

        copy = sys.modules["tokenizers"].Tokenizer.from_str(backend.to_str())
        return HfTokenizer(str(getattr(given, "name_or_path", "")) or "hf", copy)
    usable = _without_lookalikes(given)
    if not (missing := [name for name in _MEMBERS if not hasattr(usable, name)]):
        return cast(Tokenizer, usable)
    raise InputError(
        f"A tokenizer cannot be of type {type(given).__name__}. Give a spec, a path, an object of "
        "tiktoken, tokenizers or SentencePiece, one of transformers that is built on tokenizers, "
        f"or one with the members of harness.Tokenizer. This one lacks {', '.join(missing)}."
    )


def _without_lookalikes(given: object) -> object:
    """Hide attributes that only share a name with one of ours, such as a dict named `merges`."""
    members = {name: getattr(given, name) for name in _DECLARED if hasattr(given, name)}
    fitting = {
        name: member
        for name, member in members.items()
        if callable(member) == callable(_DECLARED[name])
        and (name != "special_tokens" or isinstance(member, Mapping))
    }
    return given if len(fitting) == len(members) else SimpleNamespace(**fitting)
