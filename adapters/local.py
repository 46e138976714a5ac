"""The local BPE, run by its fast engine. The engine is imported only when it is needed."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, cast

from harness.bpe import store
from harness.bpe.model import ALPHABETS, PATTERNS, TIE_BREAKS, Model, Settings
from harness.bpe.words import split
from harness.errors import InputError
from harness.protocol import Adapter, Limits, Options, Tokenizer
from harness.registry import missing_path
from harness.spec import Spec
from harness.text import require_unicode

from .common import looks_like, too_small, wrong_file
from .rank_file import table_of, write_table

if TYPE_CHECKING:
    from harness.bpe.engine import Encoder


class LocalTokenizer:
    def __init__(self, name: str, model: Model) -> None:
        self.name = name
        self.model = model
        self.vocab_size = model.vocab_size
        self.unk_id = model.unk_id
        self.special_tokens = {token: id for id, token in enumerate(model.settings.special)}

    @cached_property
    def _encoder(self) -> "Encoder":
        from harness.bpe.engine import Encoder

        return Encoder(self.model)

    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        require_unicode(text)
        return self._encoder.encode(text, allow_special)

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        return self._encoder.encode_batch(list(texts))

    def decode(self, ids: Sequence[int]) -> str:
        return self.model.decode(ids)

    def token_bytes(self, id: int) -> bytes:
        return self.model.token_bytes(id)

    def token_label(self, id: int) -> str:
        return self.model.token_label(id)

    def merges(self) -> list[tuple[int, int, int]] | None:
        return [(*pair, id) for id, pair in enumerate(self.model.merges, self.model.base_size)]

    def merge_counts(self, texts: Sequence[str]) -> Sequence[int]:
        return list(self._encoder.merge_counts(texts).tolist())

    def pre_tokens(self, text: str) -> list[bytes] | None:
        if self.unk_id is not None:
            return None
        return [piece.encode() for piece in split(text, self.model.settings)]

    @cached_property
    def _merge_ranks(self) -> dict[tuple[bytes, bytes], int]:
        tokens, merges = self.model.tokens, enumerate(self.model.merges)
        return {(tokens[left], tokens[right]): rank for rank, (left, right) in merges}

    def merge_rank(self, left: bytes, right: bytes) -> int | None:
        return self._merge_ranks.get((left, right))

    def save(self, folder: str | Path) -> None:
        store.save(self.model, Path(folder))


class LocalAdapter(Adapter):
    summary = "the local BPE; loads a local-bpe.json or its folder"
    train_options: ClassVar[Options] = {
        "pattern": tuple(PATTERNS),
        "tie_break": tuple(TIE_BREAKS),
        "alphabet": tuple(ALPHABETS),
        "min_frequency": None,
    }
    precedence = 10

    def recognises(self, path: Path) -> bool:
        if path.is_dir():
            return (path / store.FILE_NAME).is_file()
        return path.name == store.FILE_NAME or looks_like(path, "local")

    def check(self, spec: Spec) -> None:
        if spec.trained:
            settings_of(spec, ())

    def load(self, spec: Spec) -> LocalTokenizer:
        path = Path(str(spec.source))
        if not path.exists():
            raise missing_path(str(path))
        if any(looks_like(path, kind) for kind in ("hf", "tiktoken", "sentencepiece")):
            raise wrong_file(path, "a local BPE", "local", "it is another kind")
        return LocalTokenizer(spec.text, store.load(path))

    def limits(self, spec: Spec, texts: Sequence[str], special: Sequence[str]) -> Limits:
        return limits_of(settings_of(spec, special), texts)

    def train(
        self, spec: Spec, texts: Sequence[str], vocab_size: int, special: Sequence[str]
    ) -> LocalTokenizer:
        model = train_model(spec, texts, vocab_size, settings_of(spec, special))
        return LocalTokenizer(spec.text, model)

    def can_cut(self, spec: Spec) -> bool:
        return True

    def cut(self, trained: Tokenizer, vocab_size: int) -> LocalTokenizer:
        return LocalTokenizer(trained.name, cast(LocalTokenizer, trained).model.cut(vocab_size))

    def export_formats(self, spec: Spec) -> Sequence[str]:
        return () if spec.options.get("alphabet") == "chars" else ("tiktoken", "hf")

    def export(self, trained: Tokenizer, format: str, folder: Path) -> Sequence[str]:
        model = cast(LocalTokenizer, trained).model
        if format == "tiktoken":
            write_table(table_of(model), folder)
            return ("tiktoken",)
        from .hf_export import as_hf

        as_hf(trained.name, model).save(folder)
        return ("hf", "transformers")


def settings_of(spec: Spec, special: Sequence[str], pattern: str = "gpt2") -> Settings:
    min_frequency = spec.options.get("min_frequency", "1")
    if not min_frequency.isdecimal():
        raise InputError(f"{spec.text}: min_frequency must be a whole number, such as 2.")
    return Settings(
        pattern=spec.options.get("pattern", pattern),
        tie_break=spec.options.get("tie_break", "first"),
        alphabet=spec.options.get("alphabet", "bytes"),
        min_frequency=int(min_frequency),
        special=tuple(special),
    )


def limits_of(settings: Settings, texts: Sequence[str]) -> Limits:
    parts = {"bytes": 256}
    if settings.alphabet == "chars":
        from harness.bpe.engine import base_size

        characters = base_size(texts, settings) - len(settings.special) - 2
        parts = {"distinct characters": characters, "for <unk> and </w>": 2}
    parts["special"] = len(settings.special)
    return Limits(
        minimum=sum(parts.values()),
        parts=parts,
        below="raises an error",
        above="stops at the maximum, and says so",
    )


def train_model(spec: Spec, texts: Sequence[str], vocab_size: int, settings: Settings) -> Model:
    from harness.bpe.engine import train

    limits = limits_of(settings, texts)
    if vocab_size < limits.minimum:
        raise too_small(spec, vocab_size, limits)
    return train(texts, vocab_size, settings)
