"""Our own engine for a library's tokenizer, where tests prove that pipeline to give equal ids."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from harness.base.digest import digest_of
from harness.bpe import production_patterns
from harness.bpe.compiled import LONGEST_RUN, CompiledEngine
from harness.bpe.fast import conversion
from harness.bpe.fast.composing import nfc_table

from .byte_alphabet import bytes_to_unicode, unicode_to_bytes
from .tiktoken.rank_file import RankTable

# The SentencePiece models, by their hashes: Gemma 3's and Gemma 4's.
_PIECE_MODELS = ("1299c11d7cf632ef", "9f318ac4dc02f858")
_NORMALIZERS = (None, {"type": "NFC"}, {"type": "Sequence", "normalizers": []})


def engine_for_ranks(table: RankTable) -> CompiledEngine | None:
    """Compile a rank table, if its pattern is a proved one."""
    splitting = production_patterns.BY_PATTERN.get(digest_of(table.pattern))
    if not splitting:
        return None
    longest_run = min(table.longest_run or LONGEST_RUN, LONGEST_RUN)
    with suppress(conversion.Unsupported):
        vocabulary = conversion.of_ranks(
            table.ranks, splitting(production_patterns.matched_by_tiktoken)
        )
        return CompiledEngine(vocabulary, longest_run=longest_run)
    return None


def engine_for_tokenizers(backend: Any) -> CompiledEngine | None:
    """Compile a `tokenizers.Tokenizer`, if it is a byte-level BPE of a proved kind."""
    normalizer = _definition_of(backend.normalizer)
    splitting = production_patterns.BY_PRE_TOKENIZER.get(
        digest_of(_definition_of(backend.pre_tokenizer))
    )
    decoder = _definition_of(backend.decoder) or {}
    is_proved = normalizer in _NORMALIZERS and decoder.get("type") == "ByteLevel"
    if not (splitting and is_proved and _is_plain_byte_bpe(backend.model)):
        return None
    model = json.loads(backend.model.__getstate__())
    ids = model["vocab"]
    merges = [(ids[left], ids[right], ids[left + right]) for left, right in model["merges"]]
    tokens = {unicode_to_bytes(token): id for token, id in ids.items()}
    if len(set(tokens.values())) < len(ids):
        return None
    added = [token.content for token in backend.get_added_tokens_decoder().values()]
    with suppress(conversion.Unsupported):
        vocabulary = conversion.of_merges(
            tokens, merges, splitting(production_patterns.matched_by_tokenizers)
        )
        if normalizer == {"type": "NFC"}:
            vocabulary = vocabulary._replace(nfc=nfc_table())
        return CompiledEngine(vocabulary, added)
    return None


def engine_for_pieces(model: bytes, definition: Callable[[], Any]) -> CompiledEngine | None:
    """Compile a SentencePiece model, if it is a proved one."""
    if hashlib.sha256(model).hexdigest()[:16] not in _PIECE_MODELS:
        return None
    pieces = definition().pieces
    kinds = pieces[0]
    ids: dict[int, dict[str, int]] = {}
    for id, piece in enumerate(pieces):
        ids.setdefault(piece.type, {})[piece.piece.replace("▁", " ")] = id
    byte_ids = [ids[kinds.BYTE][f"<0x{byte:02X}>"] for byte in range(256)]
    vocabulary = conversion.of_pieces(ids[kinds.NORMAL], ids[kinds.USER_DEFINED], byte_ids)
    # The library reads a literal ▁ as a space.
    return CompiledEngine(vocabulary, reserved=["▁"])


def _is_plain_byte_bpe(model: Any) -> bool:
    if type(model).__name__ != "BPE" or model.byte_fallback or model.ignore_merges:
        return False
    if model.continuing_subword_prefix or model.end_of_word_suffix:
        return False
    return all(model.token_to_id(byte) is not None for byte in bytes_to_unicode(bytes(range(256))))


def _definition_of(component: Any) -> Any:
    """Read a normaliser, pre-tokenizer or decoder as JSON. A missing or empty one gives None."""
    if not component:
        return None
    return json.loads(component.__getstate__(), object_hook=_without_offsets)


def _without_offsets(step: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in step.items() if name != "trim_offsets"}
