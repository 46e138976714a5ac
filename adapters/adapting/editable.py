"""A tokenizer in a form whose tokens can be changed: a tokenizer.json or a SentencePiece model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from harness.corpus.document import Document
from harness.errors import InputError, RunError
from harness.protocol import Tokenizer

from ..gguf.tokenizer import GgufTokenizer
from ..hf import editing as hf_editing
from ..hf.export import as_hf, ranks_as_hf
from ..hf.tokenizer import HfTokenizer
from ..local import LocalTokenizer
from ..sentencepiece import editing as sentencepiece_editing
from ..sentencepiece.export import sentencepiece_as_hf
from ..sentencepiece.tokenizer import SentencePieceTokenizer
from ..tiktoken.tokenizer import TiktokenTokenizer


@dataclass(frozen=True)
class Editable:
    """It is read as a tokenizer.json, whichever form it has, and is changed in its own form."""

    tokenizer: HfTokenizer | SentencePieceTokenizer

    @cached_property
    def as_hf(self) -> HfTokenizer:
        if isinstance(self.tokenizer, HfTokenizer):
            return self.tokenizer
        return sentencepiece_as_hf(self.tokenizer)

    @cached_property
    def definition(self) -> dict[str, Any]:
        """The content of the tokenizer.json."""
        return self.as_hf.definition()

    @property
    def model(self) -> dict[str, Any]:
        return dict(self.definition["model"])

    @cached_property
    def ids(self) -> dict[str, int]:
        """Each token's id, by the spelling that the file gives it, such as `Ġtea` or `▁tea`."""
        vocabulary = self.model["vocab"]
        if self.model["type"] == "Unigram":
            vocabulary = {text: id for id, (text, _) in enumerate(vocabulary)}
        added = {token["content"]: token["id"] for token in self.definition["added_tokens"]}
        return {**vocabulary, **added}

    @cached_property
    def spellings(self) -> dict[int, str]:
        return {id: spelling for spelling, id in self.ids.items()}

    @cached_property
    def tokens(self) -> dict[int, bytes]:
        """The bytes that each id stands for, in order of id."""
        return {id: self.as_hf.token_bytes(id) for id in sorted(self.as_hf.token_ids())}

    @property
    def has_bytes(self) -> bool:
        """Whether a character that has no token is spelled in bytes, and not lost as an unk."""
        return self.as_hf.byte_level or bool(self.model.get("byte_fallback"))

    def keeping(self, kept_ids: Sequence[int]) -> "Editable":
        """Keep only these tokens, and number them from 0."""
        if isinstance(self.tokenizer, HfTokenizer):
            return Editable(hf_editing.keeping(self.tokenizer, kept_ids))
        return Editable(sentencepiece_editing.keeping(self.tokenizer, kept_ids))

    def adding(self, new: Mapping[str, Sequence[str]], scores: Mapping[str, float]) -> "Editable":
        """Append tokens, each given with its parts. Only a Unigram model needs `scores`."""
        if isinstance(self.tokenizer, HfTokenizer):
            return Editable(hf_editing.adding(self.tokenizer, new, scores))
        return Editable(sentencepiece_editing.adding(self.tokenizer, new, scores))


def editable(base: Tokenizer, checks: Sequence[Document]) -> Editable:
    """Bring a tokenizer to a form that can be changed, and that gives its ids on `checks`."""
    converted = _converted(base)
    found = Editable(converted) if converted else None
    if not (found and _is_plain(found.model)):
        raise InputError(
            f"{base.name} cannot be changed. Give a byte-level BPE in any format, or the "
            "tokenizer.json or .model of a SentencePiece BPE, a Unigram or a WordPiece model."
        )
    texts = [document.text for document in checks]
    if converted is not base and found.tokenizer.encode_batch(texts) != base.encode_batch(texts):
        raise RunError(f"{base.name} gives other ids as a tokenizer.json, so it cannot be changed.")
    return found


def _converted(base: Tokenizer) -> HfTokenizer | SentencePieceTokenizer | None:
    if isinstance(base, HfTokenizer | SentencePieceTokenizer):
        return base
    if isinstance(base, TiktokenTokenizer):
        return ranks_as_hf(base.name, base.table)
    if isinstance(base, GgufTokenizer):
        return base.as_hf()
    if isinstance(base, LocalTokenizer) and base.unk_id is None:
        return as_hf(base.name, base.model)
    return None


def _is_plain(model: dict[str, Any]) -> bool:
    """A BPE that marks the ends of words, as CLIP's does, spells its merges in another way."""
    if model["type"] == "BPE":
        return not (model["continuing_subword_prefix"] or model["end_of_word_suffix"])
    return model["type"] in ("Unigram", "WordPiece")
