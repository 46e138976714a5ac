"""A SentencePiece model as a Hugging Face tokenizer with the same ids."""

from typing import Any

import tokenizers
from sentencepiece import sentencepiece_model_pb2 as schema
from tokenizers import Regex, decoders, models, normalizers, pre_tokenizers

from ..hf.tokenizer import HfTokenizer
from .tokenizer import SentencePieceTokenizer


def sentencepiece_as_hf(tokenizer: SentencePieceTokenizer) -> HfTokenizer:
    """Convert a BPE or Unigram model. The caller checks the ids on held-out text."""
    definition = tokenizer.definition()
    pieces = definition.pieces
    rules = definition.normalizer_spec
    fallback = definition.trainer_spec.byte_fallback
    unk = pieces[tokenizer.unk_id].piece
    if definition.trainer_spec.model_type == schema.TrainerSpec.BPE:
        ids = {piece.piece: id for id, piece in enumerate(pieces)}
        model = models.BPE(
            ids, _merges(pieces), unk_token=unk, fuse_unk=True, byte_fallback=fallback
        )
        backend = tokenizers.Tokenizer(model)
    else:
        scores = [(piece.piece, piece.score) for piece in pieces]
        backend = tokenizers.Tokenizer(models.Unigram(scores, tokenizer.unk_id, fallback))
        # Unigram would take the text "<0x41>" for the token of that byte.
        backend.pre_tokenizer = pre_tokenizers.Split(Regex("<(?=0x[0-9A-F]{2}>)"), "isolated")
    backend.normalizer = normalizers.Sequence(_normalizers(rules))
    backend.decoder = decoders.Sequence(_decoders(rules))
    backend.add_special_tokens([unk, *tokenizer.special_tokens])
    added = (piece.piece for piece in pieces if piece.type == piece.USER_DEFINED)
    # A piece such as ▁▁ is found only once the spaces have been rewritten.
    backend.add_tokens([tokenizers.AddedToken(piece, normalized="▁" in piece) for piece in added])
    return HfTokenizer(tokenizer.name, backend)


def _merges(pieces: Any) -> list[tuple[str, str]]:
    """SentencePiece joins any two pieces that spell a third, so each split of one is a merge."""
    by_score = sorted(pieces, key=lambda piece: -piece.score)
    normal = dict.fromkeys(piece.piece for piece in by_score if piece.type == piece.NORMAL)
    return [
        (piece[:at], piece[at:])
        for piece in normal
        for at in reversed(range(1, len(piece)))
        if piece[:at] in normal and piece[at:] in normal
    ]


def _normalizers(rules: Any) -> list[Any]:
    steps: list[Any] = []
    if rules.name == "nfkc":
        steps.append(normalizers.NFKC())
    elif rules.precompiled_charsmap:
        steps.append(normalizers.Precompiled(rules.precompiled_charsmap))
    if rules.remove_extra_whitespaces:
        steps.append(normalizers.Replace(Regex(r"\A +| +\z|(?<= ) +"), ""))
    if rules.add_dummy_prefix:
        steps.append(normalizers.Prepend(" "))
    if rules.escape_whitespaces:
        steps.append(normalizers.Replace(" ", "▁"))
    return steps


def _decoders(rules: Any) -> list[Any]:
    steps: list[Any] = []
    if rules.escape_whitespaces:
        steps.append(decoders.Replace("▁", " "))
    steps += [decoders.ByteFallback(), decoders.Fuse()]
    if rules.add_dummy_prefix:
        steps.append(decoders.Strip(" ", 1, 0))
    return steps
