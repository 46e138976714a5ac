"""SentencePiece: lossless settings by default, or the library's own with preset=library."""

import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, cast

import sentencepiece

from harness.abilities import Limits, ModelConfig
from harness.catalog.production import entry_with_hash
from harness.errors import InputError, RunError, naming
from harness.protocol import Adapter, Spec, SpecOptions, Tokenizer

from ..added_tokens import added_tokens
from ..common import file_hash, files_like, one_file, read_file, source_of, too_small, wrong_file
from ..model_config import config_folder, config_of_file, names_tokenizer_class
from ..recipe import own_options, own_settings, passed_through
from .tokenizer import SentencePieceTokenizer

LOSSLESS = {
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "add_dummy_prefix": False,
    "byte_fallback": True,
    "character_coverage": 1.0,
    "allow_whitespace_only_pieces": True,
}
_CONTROL = ("<unk>", "<s>", "</s>")
_LARGEST_QUICK_REQUEST = 50_000_000
_MINIMUM_IN_MESSAGE = re.compile(r"smaller than required_chars\. \d+ vs (\d+)")
_EXPECTED = "a SentencePiece model"


class SentencePieceAdapter(Adapter):
    """The `sentencepiece` kind: trains a BPE or Unigram model, and loads a `.model` file."""

    summary = "SentencePiece BPE with lossless settings; loads a .model file"
    libraries = ("sentencepiece",)
    engine_gain = 0.07
    train_options: ClassVar[SpecOptions] = {
        "preset": ("lossless", "library"),
        "model_type": ("bpe", "unigram"),
        "digits": ("1",),
        "normalize": ("nfkc",),
        **own_options("sentencepiece"),
    }
    refused_options: ClassVar[Mapping[str, str]] = {
        "pattern": "SentencePiece takes no pattern. It has split_by_unicode_script=, "
        "split_by_number= and split_by_whitespace= instead.",
        "max_token_length": "SentencePiece cannot limit a token's bytes. "
        "max_sentencepiece_length= limits its characters.",
    }
    precedence = 40

    def recognises(self, path: Path) -> bool:
        files = files_like(path, "sentencepiece")
        # Each class of transformers has its own rules for the spaces around an added token.
        return bool(files) and not (path.is_dir() and _is_for_transformers(path, files[0]))

    def check(self, spec: Spec) -> None:
        passed_through(spec)

    def recipe(self, spec: Spec) -> Mapping[str, str]:
        return {
            "trainer": "sentencepiece",
            "method": spec.options.get("model_type", "bpe"),
            "pattern": "sentencepiece",
            "digits": spec.options.get("digits", "none"),
            "normalize": spec.options.get("normalize", "none" if _lossless(spec) else "nmt_nfkc"),
            "preset": spec.options.get("preset", "lossless"),
            **own_settings(spec, _preset_settings(spec)),
        }

    def remark(self, spec: Spec) -> str | None:
        if _lossless(spec):
            return None
        return "keeps the library's defaults, which normalise text and have no byte fallback."

    def fetch(self, spec: Spec) -> Spec:
        return spec.saved_in(source_of(spec))

    def model_config(self, spec: Spec) -> ModelConfig:
        return config_of_file(spec, lambda path: entry_with_hash(file_hash(path)))

    def load(self, spec: Spec) -> SentencePieceTokenizer:
        path = one_file(source_of(spec), "sentencepiece", _EXPECTED)
        tokenizer = _read(spec.text, path)
        added = added_tokens(config_folder(Path(source_of(spec))))
        if not added:
            return tokenizer
        with naming(path):
            return tokenizer.with_added(added)

    def fingerprint(self, spec: Spec) -> object:
        source = source_of(spec)
        path = one_file(source, "sentencepiece", _EXPECTED)
        return [file_hash(path), added_tokens(config_folder(Path(source)))]

    def limits(self, spec: Spec, texts: Sequence[str], special: Sequence[str]) -> Limits:
        # The library states its minimum only in the error for a size that is too small.
        minimum = _run_trainer(spec, texts, len(_CONTROL), special)
        if not isinstance(minimum, int):
            raise RunError(f"{spec.text} found no characters to keep. Give it more text.")
        return _limits(spec, texts, special, minimum)

    def train(
        self, spec: Spec, texts: Sequence[str], vocab_size: int, special: Sequence[str]
    ) -> SentencePieceTokenizer:
        # The trainer's time grows with the size asked for, even where the text cannot fill it.
        longest = int(self.recipe(spec)["max_sentencepiece_length"])
        reachable = 1000 + len(special) + longest * sum(map(len, texts))
        size = max(min(vocab_size, reachable, _LARGEST_QUICK_REQUEST), len(_CONTROL))
        model = _run_trainer(spec, texts, size, special)
        if isinstance(model, int):
            raise too_small(spec, vocab_size, _limits(spec, texts, special, model))
        trained = SentencePieceTokenizer(spec.text, model)
        return trained.with_spaces_kept() if _lossless(spec) else trained

    def as_added(self, trained: Tokenizer, tokens: Sequence[str]) -> SentencePieceTokenizer:
        definition = cast(SentencePieceTokenizer, trained).definition()
        for piece in definition.pieces:
            if piece.piece in tokens:
                piece.type = piece.USER_DEFINED
        return SentencePieceTokenizer(trained.name, definition.SerializeToString())

    def export_formats(self, spec: Spec) -> Sequence[str]:
        return ("hf",)

    def export(self, trained: Tokenizer, format: str, folder: Path) -> Sequence[str]:
        from .export import sentencepiece_as_hf

        sentencepiece_as_hf(cast(SentencePieceTokenizer, trained)).save(folder)
        return ("hf", "transformers")

    def can_cut(self, spec: Spec) -> bool:
        return spec.options.get("model_type", "bpe") == "bpe"

    def cut(self, trained: Tokenizer, vocab_size: int) -> SentencePieceTokenizer:
        return cast(SentencePieceTokenizer, trained).shrink(vocab_size)


def _read(name: str, path: Path) -> SentencePieceTokenizer:
    try:
        tokenizer = SentencePieceTokenizer(name, read_file(path))
    except (RuntimeError, OSError) as error:
        raise wrong_file(path, _EXPECTED, "sentencepiece", "it does not parse") from error
    # A file that is truncated between two pieces still parses. The normaliser comes after them all.
    if not tokenizer.definition().HasField("normalizer_spec"):
        raise wrong_file(path, _EXPECTED, "sentencepiece", "its settings are missing")
    return tokenizer


def _is_for_transformers(folder: Path, model: Path) -> bool:
    """Say whether the configs add tokens that the model lacks, and name a class to load them."""
    added = added_tokens(folder)
    if not (added and names_tokenizer_class(folder)):
        return False
    pieces = {piece.piece for piece in _read(str(folder), model).definition().pieces}
    return any(token["content"] not in pieces for token in added.values())


def _lossless(spec: Spec) -> bool:
    return spec.options.get("preset") != "library"


def _preset_settings(spec: Spec) -> dict[str, Any]:
    return LOSSLESS if _lossless(spec) else {}


def _run_trainer(
    spec: Spec, texts: Sequence[str], size: int, special: Sequence[str]
) -> bytes | int:
    """Return the trained model's bytes, or the minimum size if `size` is below it."""
    if "<unk>" in special:
        raise InputError(f"{spec.text} already has <unk>. Leave it out of --special.")
    settings = _preset_settings(spec) | passed_through(spec)
    if "digits" in spec.options:
        settings["split_digits"] = True
    if "normalize" in spec.options:
        settings["normalization_rule_name"] = spec.options["normalize"]
    if special:
        settings["control_symbols"] = list(special)
    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            # The trainer silently drops a document that is long or holds U+2585.
            sentence_iterator=(part for text in texts for part in text.split("\u2585") if part),
            max_sentence_length=1 << 30,
            model_writer=model,
            model_type=spec.options.get("model_type", "bpe"),
            vocab_size=size,
            hard_vocab_limit=False,
            minloglevel=2,
            **settings,
        )
    except RuntimeError as error:
        minimum = _MINIMUM_IN_MESSAGE.search(str(error))
        if minimum:
            return int(minimum[1])
        if "empty()" in str(error):
            raise InputError(
                f"{spec.text} finds nothing but line ends and spaces to train on. Give it text."
            ) from error
        raise RunError(f"{spec.text} could not train: {error}") from error
    return model.getvalue()


def _limits(spec: Spec, texts: Sequence[str], special: Sequence[str], minimum: int) -> Limits:
    return Limits(
        minimum=minimum,
        parts={
            "distinct characters": len(set[str]().union(*texts)),
            "bytes": 256 if _lossless(spec) else 0,
            "control tokens": len(_CONTROL),
            "special": len(set(special) - set(_CONTROL)),
        },
        below="raises an error",
        above="raises an error",
        discrepancy=_discrepancy(spec),
    )


def _discrepancy(spec: Spec) -> str:
    if spec.options.keys() & {"normalize", "character_coverage"}:
        return "normalize= and character_coverage= change which characters are kept"
    if not _lossless(spec):
        return "the library normalises the text, and keeps the characters that cover 99.95% of it"
    return (
        "the library leaves out NUL, U+2585 and line ends that close a document, "
        "and counts U+2581 as a space"
    )
