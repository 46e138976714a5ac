"""Our own engine for a library's tokenizer, where tests prove that pipeline to give equal ids."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import regex

from harness.base.characters import code_points
from harness.base.digest import digest_of
from harness.bpe.classes import CODE_POINTS, HAN, LETTER, MARK, OTHER
from harness.bpe.compiled import LONGEST_RUN, CompiledEngine
from harness.bpe.fast import conversion
from harness.bpe.fast.splitter import (
    AS_DEEPSEEK,
    CL100K,
    CONTRACTION_LAST,
    GPT2,
    NEWLINE_ENDS_SPACE,
    O200K,
    SLASH_AFTER_SYMBOLS,
    Splitting,
    class_table,
)

from .byte_alphabet import bytes_to_unicode, unicode_to_bytes
from .tiktoken.rank_file import RankTable

_LLAMA_3 = CL100K | NEWLINE_ENDS_SPACE


def _usual(rule: int, digits: int = 0) -> Callable[[], Splitting]:
    return lambda: Splitting(rule, digits, class_table())


def _kimi() -> Splitting:
    """Han characters are no letters here, but those that are numbers or symbols stay so."""
    classes = class_table().copy()
    han = _matching(r"\p{Han}")
    classes[han[classes[han] == MARK]] = OTHER
    classes[han] = classes[han] & ~np.uint8(LETTER) | HAN
    return Splitting(O200K & ~SLASH_AFTER_SYMBOLS, 0, classes)


def _deepseek() -> Splitting:
    classes = class_table() & ~np.uint8(OTHER)
    classes[_matching(r"[\p{P}\p{S}]")] = OTHER
    classes[_matching("[\u4e00-\u9fa5\u3040-\u30ff]")] |= HAN
    return Splitting(AS_DEEPSEEK, 0, classes)


# By the digest of a rank table's pattern.
_PATTERNS = {
    "0448ae0cb985ec42": _usual(GPT2),
    "5057cad97c5f3171": _usual(CL100K),
    "0d1134dc2ca9c9dc": _usual(O200K),
    "acbe78e81cbb98a0": _usual(_LLAMA_3),
    "82259c5741b1dc91": _usual(O200K & ~CONTRACTION_LAST, digits=1),  # Tekken
    "53b8a239a0b13071": _kimi,
}
# By the digest of a tokenizer.json's pre-tokenizer.
_PRE_TOKENIZERS = {
    "d2413f27facd0746": _usual(GPT2),
    "51e120dac4d70f39": _usual(_LLAMA_3, digits=1),  # Qwen
    "26992898c4c0615f": _deepseek,
}
# The SentencePiece models, by their hashes: Gemma 3's and Gemma 4's.
_PIECE_MODELS = ("1299c11d7cf632ef", "9f318ac4dc02f858")
_NORMALIZERS = (None, {"type": "NFC"}, {"type": "Sequence", "normalizers": []})


def engine_for_ranks(table: RankTable) -> CompiledEngine | None:
    """Compile a rank table, if its pattern is a proved one."""
    splitting = _PATTERNS.get(digest_of(table.pattern))
    if not splitting:
        return None
    longest_run = min(table.longest_run or LONGEST_RUN, LONGEST_RUN)
    with suppress(conversion.Unsupported):
        vocabulary = conversion.of_ranks(table.ranks, splitting())
        return CompiledEngine(vocabulary, longest_run=longest_run)
    return None


def engine_for_tokenizers(backend: Any) -> CompiledEngine | None:
    """Compile a `tokenizers.Tokenizer`, if it is a byte-level BPE of a proved kind."""
    normalizer = _definition_of(backend.normalizer)
    splitting = _PRE_TOKENIZERS.get(digest_of(_definition_of(backend.pre_tokenizer)))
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
        vocabulary = conversion.of_merges(tokens, merges, splitting())
        return CompiledEngine(vocabulary, added, composes=normalizer == {"type": "NFC"})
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


def _matching(character_class: str) -> Any:
    """List the code points that a class matches."""
    every = np.arange(CODE_POINTS, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    return code_points("".join(regex.findall(f"{character_class}+", every)))
