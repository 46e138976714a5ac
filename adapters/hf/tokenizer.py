"""A `tokenizers.Tokenizer` that counts the text and nothing else."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import tokenizers

from harness.abilities import Engine
from harness.base.files import write_atomically
from harness.base.text import require_unicode, show_bytes
from harness.errors import RunError
from harness.protocol import BaseTokenizer

from ..byte_alphabet import bytes_to_unicode, unicode_to_bytes
from ..common import checked_batch, unknown_id
from .long_texts import PART_CHARS, in_parts
from .pipeline import component_steps, describe_component

_BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")
# A config that names a model's own class makes AutoTokenizer replace the pattern.
_CONFIG = {"tokenizer_class": "PreTrainedTokenizerFast", "clean_up_tokenization_spaces": False}


def byte_level_splitter(patterns: Iterable[str]) -> Any:
    """Make a pre-tokenizer that splits text by each pattern in turn, then into bytes."""
    steps = tokenizers.pre_tokenizers
    splits = [steps.Split(tokenizers.Regex(pattern), behavior="isolated") for pattern in patterns]
    return steps.Sequence([*splits, steps.ByteLevel(add_prefix_space=False, use_regex=False)])


class HfTokenizer(BaseTokenizer):
    """Wraps a `tokenizers.Tokenizer`, which it takes over and changes.

    Padding, truncation and dropout are switched off, and special tokens are read as plain text.
    """

    def __init__(self, name: str, backend: Any) -> None:
        self.truncation = backend.truncation["max_length"] if backend.truncation else None
        backend.no_padding()
        backend.no_truncation()
        if getattr(backend.model, "dropout", None):
            backend.model.dropout = None
        backend.encode_special_tokens = True
        self.name = name
        self._backend = backend
        self._checked_ids: set[int] = set()
        self._added = backend.get_added_tokens_decoder()
        self.special_tokens = {
            token.content: id for id, token in self._added.items() if token.special
        }
        self.added_tokens = [token.content for token in self._added.values() if not token.special]
        self.unk_id = self._find_unk()
        steps = component_steps(backend.pre_tokenizer) + component_steps(backend.decoder)
        self.byte_level = any(step.get("type") == "ByteLevel" for step in steps)

    @staticmethod
    def from_definition(name: str, definition: dict[str, Any]) -> "HfTokenizer":
        """Build a tokenizer from the content of a tokenizer.json."""
        return HfTokenizer(name, tokenizers.Tokenizer.from_str(json.dumps(definition)))

    @cached_property
    def _ids(self) -> frozenset[int]:
        """Listing them takes a third as long as loading, so it waits until it is needed."""
        return frozenset(self._backend.get_vocab().values())

    @cached_property
    def vocab_size(self) -> int:  # type: ignore[override]
        return len(self._ids)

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
        """Return the content of the tokenizer.json."""
        content: dict[str, Any] = json.loads(self._backend.to_str())
        return content

    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        require_unicode(text)
        if allow_special:
            return list(self._run(self._allowing_special.encode, text).ids)
        return [id for part in self._parts(text) for id in self._as_plain_text(part).ids]

    def encode_pre_tokens(self, text: str) -> Iterator[tuple[int, ...]]:
        """Give the ids of each pre-token, which is a part that the model encodes on its own."""
        for part in self._parts(text):
            encoding = self._as_plain_text(part)
            pairs = zip(encoding.word_ids, encoding.ids, strict=True)
            for _, word in groupby(pairs, key=itemgetter(0)):
                yield tuple(id for _, id in word)

    def is_reachable(self, token: str) -> bool:
        """Say whether the model, given a token's own spelling, finds that one token."""
        return [found.value for found in self._backend.model.tokenize(token)] == [token]

    def _parts(self, text: str) -> list[str]:
        return in_parts(text, lambda part: self._as_plain_text(part).ids)

    def _as_plain_text(self, text: str) -> Any:
        encoding = self._run(self._backend.encode, text)
        if not self._special_pieces or self._special_pieces.isdisjoint(encoding.ids):
            return encoding
        return self._run(self._without_special_pieces.encode, text)

    def _run(self, encode: Callable[..., Any], given: object) -> Any:
        """Call the library. A model with no unk token raises an error on unknown text."""
        try:
            return encode(given, add_special_tokens=False)
        except Exception as error:
            if type(error) is not Exception:  # The library's own errors have no narrower class.
                raise
            raise RunError(
                f"{self.name} cannot encode some of the text ({error}). Train it again with an "
                "unk token; `harness inspect` lists what it lacks."
            ) from error

    @cached_property
    def _special_pieces(self) -> frozenset[int]:
        """The special ids that a Unigram model would match in plain text, unlike SentencePiece."""
        if not isinstance(self._backend.model, tokenizers.models.Unigram):
            return frozenset()
        ids = (*self.special_tokens.values(), self.unk_id)
        return frozenset(id for id in ids if id is not None)

    @cached_property
    def _without_special_pieces(self) -> Any:
        """A copy in which those pieces keep their ids, under spellings that no text has."""
        definition = self.definition()
        unspellable = {id: f"\uffff {id} \uffff" for id in self._special_pieces}
        for id, piece in enumerate(definition["model"]["vocab"]):
            piece[0] = unspellable.get(id, piece[0])
        for added in definition["added_tokens"]:
            added["content"] = unspellable.get(added["id"], added["content"])
        return tokenizers.Tokenizer.from_str(json.dumps(definition))

    @cached_property
    def _allowing_special(self) -> Any:
        return tokenizers.Tokenizer.from_str(self._backend.to_str())

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        texts = checked_batch(texts)
        if any(len(text) > 2 * PART_CHARS for text in texts):
            return [self._encode_long(text) for text in texts]
        return self._encode_together(texts)

    def _encode_long(self, text: str) -> list[int]:
        # Each id is one shared int, and the library works on a few parts at a time.
        parts = self._parts(text)
        shared: dict[int, int] = {}
        ids: list[int] = []
        for at in range(0, len(parts), 4):
            for part_ids in self._encode_together(parts[at : at + 4]):
                ids += map(shared.setdefault, part_ids, part_ids)
        return ids

    def _encode_together(self, texts: list[str]) -> list[list[int]]:
        batch = [encoding.ids for encoding in self._run(self._backend.encode_batch_fast, texts)]
        if not self._special_pieces:
            return batch
        return [
            ids if self._special_pieces.isdisjoint(ids) else self.encode(text)
            for text, ids in zip(texts, batch, strict=True)
        ]

    def engine(self) -> Engine | None:
        from ..engines import engine_for_tokenizers

        return engine_for_tokenizers(self._backend)

    def decode(self, ids: Sequence[int]) -> str:
        # The library silently skips an unknown id.
        if not self._checked_ids.issuperset(ids):
            for id in sorted(set(ids) - self._checked_ids):
                self._token(id)
                self._checked_ids.add(id)
        return str(self._backend.decode(ids, skip_special_tokens=False))

    def token_ids(self) -> Iterable[int]:
        return self._ids

    def _token(self, id: int) -> str:
        token = self._backend.id_to_token(id) if 0 <= id < 2**32 else None
        if token is None:
            raise unknown_id(self.name, id, self.vocab_size)
        return str(token)

    @cached_property
    def _affixes(self) -> tuple[str, str]:
        model = self._backend.model
        prefix = getattr(model, "continuing_subword_prefix", None)
        suffix = getattr(model, "end_of_word_suffix", None)
        return prefix or "", suffix or ""

    def token_bytes(self, id: int) -> bytes:
        token = self._token(id)
        if id in self._added:
            is_verbatim = self.byte_level or self._added[id].special
            return (token if is_verbatim else token.replace("▁", " ")).encode()
        prefix, suffix = self._affixes
        if self.byte_level and not (prefix or suffix):
            return unicode_to_bytes(token)
        token = token.removeprefix(prefix) or token
        word_end = b" " if suffix and token.endswith(suffix) else b""
        token = token.removesuffix(suffix)
        if self.byte_level:
            return unicode_to_bytes(token) + word_end
        byte = _BYTE_TOKEN.fullmatch(token)
        if byte:
            return bytes.fromhex(byte[1])
        return token.replace("▁", " ").encode() + word_end

    def token_label(self, id: int) -> str:
        return show_bytes(self.token_bytes(id)) if self.byte_level else self._token(id)

    def offsets(self, text: str) -> list[tuple[int, int]]:
        return list(self.each_offset(text))

    def each_offset(self, text: str) -> Iterator[tuple[int, int]]:
        shift = 0
        for part in self._parts(text):
            for start, end in self._as_plain_text(part).offsets:
                yield start + shift, end + shift
            shift += len(part)

    def normalize(self, text: str) -> str:
        normalizer = self._backend.normalizer
        if not normalizer:
            return text
        normalized = "".join(map(normalizer.normalize_str, self._parts(text)))
        # Some normalisers write spaces as ▁, which decoding undoes.
        return normalized if "▁" in text else normalized.replace("▁", " ")

    def pipeline(self) -> Mapping[str, str]:
        return {
            "pattern": describe_component(self._backend.pre_tokenizer),
            "normalize": describe_component(self._backend.normalizer),
        }

    def framing(self) -> tuple[list[int], list[int]]:
        # One made-up token stands for the text, since a vocabulary need not have any given letter.
        stand_in = tokenizers.Tokenizer(tokenizers.models.WordLevel({"a": 0}, "a"))
        encoding = self._backend.post_process(stand_in.encode("a"))
        sequences = encoding.sequence_ids  # None stands for a token that is not part of the text.
        start = sequences.index(0) if 0 in sequences else len(sequences)
        return encoding.ids[:start], encoding.ids[start + sequences.count(0) :]

    @cached_property
    def _merge_ranks(self) -> dict[tuple[str, str], int]:
        merges = self.definition()["model"].get("merges", ())
        return {(left, right): rank for rank, (left, right) in enumerate(merges)}

    def merges(self) -> list[tuple[int, int, int]] | None:
        if not self.byte_level:
            return None
        ids = self._backend.get_vocab()
        return [(ids[left], ids[right], ids[left + right]) for left, right in self._merge_ranks]

    def pre_tokens(self, text: str) -> list[bytes] | None:
        splitter = self._backend.pre_tokenizer
        is_bpe = isinstance(self._backend.model, tokenizers.models.BPE)
        if not (self.byte_level and splitter and is_bpe):
            return None
        pieces = splitter.pre_tokenize_str(self.normalize(text))
        return [unicode_to_bytes(piece) for piece, _ in pieces]

    def merge_rank(self, left: bytes, right: bytes) -> int | None:
        return self._merge_ranks.get((bytes_to_unicode(left), bytes_to_unicode(right)))

    def save(self, folder: str | Path) -> None:
        write_atomically(Path(folder, "tokenizer.json"), self._backend.to_str())
        config = json.dumps(_CONFIG, indent=2) + "\n"
        write_atomically(Path(folder, "tokenizer_config.json"), config)
