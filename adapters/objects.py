"""The libraries' own tokenizer objects behind the Tokenizer protocol. None is ever changed."""

import sys
from typing import Any

from harness.errors import InputError
from harness.protocol import Tokenizer

_MEMBERS = [name for name in vars(Tokenizer) if not name.startswith("_")]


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
    if isinstance(given, Tokenizer):
        return given
    missing = [name for name in _MEMBERS if not hasattr(given, name)]
    raise InputError(
        f"A tokenizer cannot be of type {type(given).__name__}. Give a spec, a path, an object of "
        "tiktoken, tokenizers or SentencePiece, one of transformers that is built on tokenizers, "
        f"or one with the members of harness.Tokenizer. This one lacks {', '.join(missing)}."
    )
