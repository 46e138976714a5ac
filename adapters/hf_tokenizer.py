"""A `tokenizers.Tokenizer` that counts the text and nothing else."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import tokenizers

from harness.files import write_atomically
from harness.text import require_unicode, show_bytes

from .byte_alphabet import from_stand_ins, to_stand_ins
from .common import check_ids, unknown_id

_BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")
# A config that names a model's own class makes AutoTokenizer replace the pattern.
_CONFIG = {"tokenizer_class": "PreTrainedTokenizerFast", "clean_up_tokenization_spaces": False}


def _steps(component: Any) -> Iterator[dict[str, Any]]:
    """A pipeline component's steps, with sequences flattened."""
    if isinstance(component, dict):
        yield component
        for step in component.get("pretokenizers") or component.get("decoders") or ():
            yield from _steps(step)


class HfTokenizer:
    def __init__(self, name: str, backend: Any) -> None:
        backend.no_padding()
        backend.no_truncation()
        if getattr(backend.model, "dropout", None):
            backend.model.dropout = None
        backend.encode_special_tokens = True
        self.name = name
        self._backend = backend
        self._ids = frozenset(backend.get_vocab().values())
        self.vocab_size = len(self._ids)
        self._added = backend.get_added_tokens_decoder()
        self.special_tokens = {t.content: id for id, t in self._added.items() if t.special}
        self.unk_id = self._find_unk()
        parts = (backend.pre_tokenizer, backend.decoder)
        steps = [s for part in parts if part for s in _steps(json.loads(part.__getstate__()))]
        self._byte_level = any(step.get("type") == "ByteLevel" for step in steps)
        self._has_gaps = max(self._ids, default=0) >= self.vocab_size

    def __reduce__(self) -> tuple[Any, ...]:
        # Copying the backend alone would switch special tokens on again.
        return HfTokenizer, (self.name, self._backend)

    def _find_unk(self) -> int | None:
        model = self._backend.model
        if isinstance(model, tokenizers.models.Unigram):
            unk_id: int | None = self.definition()["model"]["unk_id"]
            return unk_id
        return model.token_to_id(model.unk_token) if model.unk_token else None

    def definition(self) -> dict[str, Any]:
        content: dict[str, Any] = json.loads(self._backend.to_str())
        return content

    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        require_unicode(text)
        backend = self._allowing_special if allow_special else self._backend
        return list(backend.encode(text, add_special_tokens=False).ids)

    @cached_property
    def _allowing_special(self) -> Any:
        return tokenizers.Tokenizer.from_str(self._backend.to_str())

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        texts = list(texts)
        for text in texts:
            require_unicode(text)
        return [e.ids for e in self._backend.encode_batch_fast(texts, add_special_tokens=False)]

    def decode(self, ids: Sequence[int]) -> str:
        # The library skips an unknown id without a word.
        if not self._has_gaps:
            check_ids(self.name, ids, self.vocab_size)
        elif unknown := set(ids) - self._ids:
            raise unknown_id(self.name, min(unknown), self.vocab_size)
        return str(self._backend.decode(ids, skip_special_tokens=False))

    def token_ids(self) -> Iterable[int]:
        return self._ids

    def _token(self, id: int) -> str:
        if id not in self._ids:
            raise unknown_id(self.name, id, self.vocab_size)
        return str(self._backend.id_to_token(id))

    @cached_property
    def _affixes(self) -> tuple[str, str]:
        model = self._backend.model
        prefix = getattr(model, "continuing_subword_prefix", None)
        return prefix or "", getattr(model, "end_of_word_suffix", None) or ""

    def token_bytes(self, id: int) -> bytes:
        token = self._token(id)
        if id in self._added:
            return token.encode()
        prefix, suffix = self._affixes
        token = token.removeprefix(prefix) or token
        word_end = b" " if suffix and token.endswith(suffix) else b""
        token = token.removesuffix(suffix)
        if self._byte_level:
            return from_stand_ins(token) + word_end
        if byte := _BYTE_TOKEN.fullmatch(token):
            return bytes.fromhex(byte[1])
        return token.replace("▁", " ").encode() + word_end

    def token_label(self, id: int) -> str:
        return show_bytes(self.token_bytes(id)) if self._byte_level else self._token(id)

    def offsets(self, text: str) -> list[tuple[int, int]]:
        return list(self._backend.encode(text, add_special_tokens=False).offsets)

    def normalize(self, text: str) -> str:
        normalizer = self._backend.normalizer
        if not normalizer:
            return text
        normalized = str(normalizer.normalize_str(text))
        # Some normalisers write spaces as ▁, which decoding undoes.
        return normalized if "▁" in text else normalized.replace("▁", " ")

    @cached_property
    def _merge_ranks(self) -> dict[tuple[str, str], int]:
        merges = self.definition()["model"].get("merges", ())
        return {(left, right): rank for rank, (left, right) in enumerate(merges)}

    def merges(self) -> list[tuple[int, int, int]] | None:
        if not self._byte_level:
            return None
        ids = self._backend.get_vocab()
        return [(ids[left], ids[right], ids[left + right]) for left, right in self._merge_ranks]

    def pre_tokens(self, text: str) -> list[bytes] | None:
        splitter = self._backend.pre_tokenizer
        is_bpe = isinstance(self._backend.model, tokenizers.models.BPE)
        if not (self._byte_level and splitter and is_bpe):
            return None
        pieces = splitter.pre_tokenize_str(self.normalize(text))
        return [from_stand_ins(piece) for piece, _ in pieces]

    def merge_rank(self, left: bytes, right: bytes) -> int | None:
        return self._merge_ranks.get((to_stand_ins(left), to_stand_ins(right)))

    def save(self, folder: str | Path) -> None:
        write_atomically(Path(folder, "tokenizer.json"), self._backend.to_str())
        config = json.dumps(_CONFIG, indent=2) + "\n"
        write_atomically(Path(folder, "tokenizer_config.json"), config)
