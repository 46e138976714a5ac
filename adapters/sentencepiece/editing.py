"""Removing pieces from a SentencePiece model, and appending pieces to it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .tokenizer import SentencePieceTokenizer

_ROLES = ("unk", "bos", "eos", "pad")


def keeping(base: SentencePieceTokenizer, kept_ids: Sequence[int]) -> SentencePieceTokenizer:
    """Keep only these pieces, and number them from 0."""
    old_pieces = base.definition().pieces
    definition = base.definition()
    del definition.pieces[:]
    definition.pieces.extend(old_pieces[id] for id in kept_ids)
    new_ids = {old: new for new, old in enumerate(kept_ids)}
    for role in _ROLES:
        old_id = getattr(definition.trainer_spec, f"{role}_id")
        setattr(definition.trainer_spec, f"{role}_id", new_ids.get(old_id, -1))
    return _built(base.name, definition)


def adding(
    base: SentencePieceTokenizer, new: Iterable[str], scores: Mapping[str, float]
) -> SentencePieceTokenizer:
    """Append pieces. A Unigram model takes the `scores`, of old pieces as well as new ones.

    A BPE merges in order of score, so its new pieces get scores that fall from below the lowest.
    """
    definition = base.definition()
    lowest = min(piece.score for piece in definition.pieces)
    step = max(1, abs(lowest) / 2**20)  # Llama 2's lowest is -1e9, and a float32 must see the step.
    for rank, text in enumerate(new, 1):
        definition.pieces.add(piece=text, score=lowest - rank * step)
    for piece in definition.pieces:
        piece.score = scores.get(piece.piece, piece.score)
    return _built(base.name, definition)


def named_tokens(tokenizer: SentencePieceTokenizer) -> dict[str, str]:
    """Give the pieces that have a role, by transformers' names such as `eos_token`."""
    settings = tokenizer.definition().trainer_spec
    named = {f"{role}_token": getattr(settings, f"{role}_piece") for role in _ROLES}
    special = {*tokenizer.special_tokens, tokenizer.token_label(tokenizer.unk_id or 0)}
    return {role: piece for role, piece in named.items() if piece in special}


def _built(name: str, definition: Any) -> SentencePieceTokenizer:
    definition.trainer_spec.vocab_size = len(definition.pieces)
    # Older versions keep samples there, and refuse a model that now tokenizes them otherwise.
    definition.DiscardUnknownFields()
    return SentencePieceTokenizer(name, definition.SerializeToString())
