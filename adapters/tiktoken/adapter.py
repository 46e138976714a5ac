"""tiktoken: its named encodings, rank files, and the local trainer's merges run by it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, cast

import tiktoken
import tiktoken.model

from harness.abilities import Limits, ModelConfig
from harness.bpe.methods.method import METHOD_OPTIONS
from harness.bpe.patterns import PATTERNS
from harness.catalog.production import ProductionTokenizer, entry_with_hash, production_tokenizers
from harness.catalog.specs import FILE_ENDINGS
from harness.errors import InputError, UnavailableError, did_you_mean
from harness.protocol import Adapter, Spec, SpecOptions, Tokenizer

from ..common import file_hash, files_like, one_file, read_file, source_of
from ..local import LocalAdapter, limits_of, local_recipe, settings_of, train_model
from ..model_config import config_of_file
from .openai_encodings import ONE_RANK_FILE, fetch_encoding, named_table
from .rank_file import (
    EXPECTED,
    RankTable,
    as_published,
    companion_of,
    pattern_text,
    read_table,
    table_of,
)
from .tekken import is_tekken, read_tekken
from .tokenizer import TiktokenTokenizer

_TRAINING_PATTERN = "cl100k"


class TiktokenAdapter(Adapter):
    """The `tiktoken` kind: loads a named encoding or a rank file, and trains with the local BPE."""

    summary = "the local trainer's merges, run by tiktoken; loads an encoding, ranks or Tekken"
    libraries = ("tiktoken",)
    train_options: ClassVar[SpecOptions] = {
        name: values
        for name, values in LocalAdapter.train_options.items()
        if name not in ("alphabet", "normalize", *METHOD_OPTIONS)
    }
    load_options: ClassVar[SpecOptions] = {"pattern": None}
    refused_options: ClassVar[Mapping[str, str]] = {
        "normalize": "tiktoken has no normaliser. Use -t local, or change text with --normalize.",
        **dict.fromkeys(METHOD_OPTIONS, "Train this with -t local, and add --export tiktoken."),
    }
    precedence = 30
    engine_gain = 0.028

    def names(self) -> Sequence[str]:
        return tiktoken.list_encoding_names()

    def recognises(self, path: Path) -> bool:
        return bool(files_like(path, "tiktoken"))

    def check(self, spec: Spec) -> None:
        if spec.trained:
            settings_of(spec, ())
        elif "pattern" in spec.options:
            pattern_text(spec.options["pattern"])
            if spec.source in self.names():
                raise InputError(f"{spec.source} has its own pattern. Leave pattern= out.")

    def recipe(self, spec: Spec) -> Mapping[str, str]:
        return local_recipe(settings_of(spec, (), _TRAINING_PATTERN))

    def remark(self, spec: Spec) -> str | None:
        if not spec.trained:
            return None
        pattern = spec.options.get("pattern", _TRAINING_PATTERN)
        return (
            "runs the local trainer's merges, learned under the "
            f"{pattern if pattern in PATTERNS else 'given'} pattern: tiktoken has no trainer."
        )

    def fetch(self, spec: Spec) -> Spec:
        if spec.catalogued:
            return spec.saved_in(source_of(spec))
        if self._is_named(spec):
            fetch_encoding(str(spec.source))
        return spec

    def model_config(self, spec: Spec) -> ModelConfig:
        if spec.source in self.names():
            return ModelConfig(named_tokens={"eos_token": "<|endoftext|>"})
        return config_of_file(spec, _published_as)

    def load(self, spec: Spec) -> TiktokenTokenizer:
        source = source_of(spec)
        if not spec.catalogued and self._is_named(spec):
            return TiktokenTokenizer(spec.text, named_table(source))
        path = one_file(source, "tiktoken", EXPECTED)
        read = read_tekken if is_tekken(path) else read_table
        table = read(path, spec.options.get("pattern"))
        try:
            tiktoken.Encoding(
                "", pat_str=table.pattern, mergeable_ranks={b"a": 0}, special_tokens={}
            )
        except ValueError as error:
            raise InputError(f"{path}: tiktoken refuses the pattern ({error}). Fix it.") from error
        return TiktokenTokenizer(spec.text, table)

    def fingerprint(self, spec: Spec) -> object:
        if self._is_named(spec):
            # A plugin of tiktoken's can change an encoding without any version that we know.
            return spec.source if spec.source in ONE_RANK_FILE else None
        path = one_file(source_of(spec), "tiktoken", EXPECTED)
        files = [file for file in (path, companion_of(path)) if file.exists()]
        return [*map(file_hash, files), spec.options.get("pattern")]

    def _is_named(self, spec: Spec) -> bool:
        source = str(spec.source)
        if source in self.names():
            return True
        if Path(source).exists() or "/" in source or source.endswith(FILE_ENDINGS):
            return False
        hint = did_you_mean(source, self.names())
        encoding = tiktoken.model.MODEL_TO_ENCODING.get(source)
        if encoding:
            hint = f" It is a model: use tiktoken:{encoding}, or `harness cost --model {source}`."
        raise UnavailableError(
            f"{source} is neither a file nor one of tiktoken's encodings "
            f"({', '.join(self.names())}).{hint}"
        )

    def source_for_model(self, model: str) -> tuple[str, bool] | None:
        try:
            encoding = tiktoken.encoding_name_for_model(model)
        except KeyError:
            return None
        return encoding, model in tiktoken.model.MODEL_TO_ENCODING

    def limits(self, spec: Spec, texts: Sequence[str], special: Sequence[str]) -> Limits:
        return limits_of(settings_of(spec, special), texts)

    def train(
        self, spec: Spec, texts: Sequence[str], vocab_size: int, special: Sequence[str]
    ) -> TiktokenTokenizer:
        settings = settings_of(spec, special, _TRAINING_PATTERN)
        model = train_model(spec, texts, vocab_size, settings)
        return TiktokenTokenizer(spec.text, table_of(model))

    def can_cut(self, spec: Spec) -> bool:
        return True

    def cut(self, trained: Tokenizer, vocab_size: int) -> TiktokenTokenizer:
        table = cast(TiktokenTokenizer, trained).table
        ranks = {token: rank for token, rank in table.ranks.items() if rank < vocab_size}
        return TiktokenTokenizer(trained.name, RankTable(ranks, table.pattern, table.special))


def _published_as(path: Path) -> ProductionTokenizer | None:
    """Find the entry for a maker's own file. Every Tekken file has Nemo's BOS and EOS."""
    if is_tekken(path):
        return production_tokenizers()["mistral-nemo"]
    _, digest = as_published(read_file(path))
    return entry_with_hash(digest)
