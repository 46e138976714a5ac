"""Hugging Face tokenizers: a ByteLevel BPE to train, or any tokenizer.json as it is written."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, cast

import tokenizers
from tokenizers import models, pre_tokenizers, trainers

from harness.abilities import Limits, ModelConfig
from harness.bpe.patterns import refuse_dropping
from harness.errors import InputError
from harness.protocol import Adapter, Spec, SpecOptions, Tokenizer

from ..added_tokens import added_tokens
from ..common import file_hash, head, looks_like, read_file, source_of, too_small, wrong_file
from ..local import LocalAdapter, local_recipe, settings_of
from ..model_config import hub_config, local_config
from ..recipe import SHARED, own_options, own_settings, passed_through
from .editing import keeping
from .export import byte_level_backend
from .hub import WELL_KNOWN, hub_file, is_repository
from .tokenizer import HfTokenizer
from .vocab_merges import has_only_vocab_and_merges, read_vocab_and_merges
from .wordpiece import read_wordpiece, wordpiece_file

_LARGEST_SAFE_REQUEST = 20_000_000


class HfAdapter(Adapter):
    """The `hf` kind: trains a ByteLevel BPE, and loads a tokenizer.json from disk or the hub."""

    summary = "Hugging Face ByteLevel BPE; loads a hub name, a folder or a tokenizer.json"
    libraries = ("tokenizers",)
    train_options: ClassVar[SpecOptions] = {
        **{name: LocalAdapter.train_options[name] for name in SHARED},
        **own_options("hf"),
    }
    load_options: ClassVar[SpecOptions] = {"revision": None, "pattern": None}
    slow_trainer = True
    precedence = 20
    engine_gain = 0.21

    def names(self) -> Sequence[str]:
        return WELL_KNOWN

    def recognises(self, path: Path) -> bool:
        if wordpiece_file(path):
            return True
        if path.is_dir():
            return (path / "tokenizer.json").is_file() or has_only_vocab_and_merges(path)
        start = head(path).lstrip()
        return looks_like(path, "hf") or (start.startswith(b"{") and b'"model"' in start)

    def check(self, spec: Spec) -> None:
        if spec.trained:
            self.recipe(spec)
        elif "pattern" in spec.options and not _is_vocab_and_merges(spec):
            raise InputError(f"{spec.source} has its own pattern. Leave pattern= out.")

    def recipe(self, spec: Spec) -> Mapping[str, str]:
        own = own_settings(spec, {})
        shared = local_recipe(settings_of(spec, ()))
        same = {name: shared[name] for name in ("method", *SHARED, "alphabet")}
        return {"trainer": "hf", **same, **own}

    def remark(self, spec: Spec) -> str | None:
        if _is_vocab_and_merges(spec) and "pattern" not in spec.options:
            return "is split as GPT-2 splits text, since vocab.json and merges.txt do not say how."
        return None

    def fetch(self, spec: Spec) -> Spec:
        return spec if _path_of(spec) else spec.saved_in(_locate(spec))

    def model_config(self, spec: Spec) -> ModelConfig:
        if spec.catalogued or not is_repository(str(spec.source)):
            return local_config(spec)
        return hub_config(str(spec.source), commit=_locate(spec).parent.name)

    def load(self, spec: Spec) -> HfTokenizer:
        backend = _read(spec)
        path = _path_of(spec)
        if path and path.is_dir():
            _add_missing_tokens(backend, path)
        return HfTokenizer(spec.text, backend)

    def fingerprint(self, spec: Spec) -> object:
        path = _path_of(spec)
        if not path or has_only_vocab_and_merges(path) or wordpiece_file(path):
            return None
        return [file_hash(_locate(spec)), added_tokens(path) if path.is_dir() else None]

    def limits(self, spec: Spec, texts: Sequence[str], special: Sequence[str]) -> Limits:
        return Limits(
            minimum=256 + len(special),
            parts={"bytes": 256, "special": len(special)},
            below="silently gives the minimum",
            above="silently gives the maximum, and aborts the process on a huge size",
        )

    def train(
        self, spec: Spec, texts: Sequence[str], vocab_size: int, special: Sequence[str]
    ) -> HfTokenizer:
        limits = self.limits(spec, texts, special)
        if vocab_size < limits.minimum:
            raise too_small(spec, vocab_size, limits)
        # The trainer allocates by the size asked for, and each merge uses up at least one byte.
        reachable = limits.minimum + sum(len(text.encode()) for text in texts)
        settings = settings_of(spec, special)
        refuse_dropping(settings.pattern, texts)
        backend = byte_level_backend(models.BPE(), settings)
        keywords = passed_through(spec)
        if settings.max_token_length:
            # The library keeps tokens shorter than its limit.
            keywords["max_token_length"] = settings.max_token_length + 1
        trainer = trainers.BpeTrainer(
            vocab_size=min(vocab_size, reachable, _LARGEST_SAFE_REQUEST),
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            special_tokens=list(special),
            show_progress=False,
            **keywords,
        )
        backend.train_from_iterator(texts, trainer)
        trained = HfTokenizer(spec.text, backend)
        if special:
            _refuse_shared_ids(trained, special)
        return trained

    def as_added(self, trained: Tokenizer, tokens: Sequence[str]) -> HfTokenizer:
        definition = cast(HfTokenizer, trained).definition()
        for added in definition["added_tokens"]:
            added["special"] = added["content"] not in tokens
        return HfTokenizer.from_definition(trained.name, definition)

    def export_formats(self, spec: Spec) -> Sequence[str]:
        return ("hf",)

    def export(self, trained: Tokenizer, format: str, folder: Path) -> Sequence[str]:
        trained.save(folder)
        return ("transformers",)

    def can_cut(self, spec: Spec) -> bool:
        return True

    def cut(self, trained: Tokenizer, vocab_size: int) -> HfTokenizer:
        return keeping(cast(HfTokenizer, trained), range(vocab_size))


def _path_of(spec: Spec) -> Path | None:
    """Return the file or folder that a spec names, if it is on this machine."""
    if spec.source is None or spec.catalogued or not Path(spec.source).exists():
        return None
    return Path(spec.source)


def _is_vocab_and_merges(spec: Spec) -> bool:
    path = _path_of(spec)
    return path is not None and has_only_vocab_and_merges(path)


def _read(spec: Spec) -> Any:
    """Build a `tokenizers.Tokenizer` from whichever of the three forms a spec names."""
    given = _path_of(spec)
    if given:
        if has_only_vocab_and_merges(given):
            return read_vocab_and_merges(given, spec.options.get("pattern"))
        vocabulary = wordpiece_file(given)
        if vocabulary:
            return read_wordpiece(vocabulary)
    path = _locate(spec)
    content = read_file(path).removeprefix(b"\xef\xbb\xbf")
    try:
        backend = tokenizers.Tokenizer.from_buffer(content)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A Rust panic is no Exception.
        raise wrong_file(path, "a tokenizer.json", "hf", error) from error
    if not (backend.get_vocab_size(with_added_tokens=False) or backend.get_vocab_size()):
        raise wrong_file(path, "a tokenizer.json", "hf", "its vocabulary is empty")
    return backend


def _add_missing_tokens(backend: Any, folder: Path) -> None:
    """Add the tokens that only a folder's configs list, as `AutoTokenizer` does."""
    known = {token.content for token in backend.get_added_tokens_decoder().values()}
    missing = [token for token in added_tokens(folder).values() if token["content"] not in known]
    backend.add_tokens([tokenizers.AddedToken(**token) for token in missing])


def _locate(spec: Spec) -> Path:
    source = source_of(spec)
    if is_repository(source):
        return hub_file(source, "tokenizer.json", spec.options.get("revision"))
    path = Path(source)
    if not path.is_dir():
        return path
    path /= "tokenizer.json"
    if not path.exists():
        raise InputError(
            f"{source} holds no tokenizer.json. For other tokenizer files, try "
            f"transformers:{source} or sentencepiece:{source}."
        )
    return path


def _refuse_shared_ids(trained: HfTokenizer, special: Sequence[str]) -> None:
    """The library gives a learned token the id of a special token with the same spelling."""
    merges = trained.definition()["model"]["merges"]
    ordinary = set(pre_tokenizers.ByteLevel.alphabet())
    ordinary.update(left + right for left, right in merges)
    shared = ordinary.intersection(special)
    if shared:
        raise InputError(
            f"{trained.name} would also use the special token {min(shared)!r} for ordinary text. "
            "Choose a spelling such as <|name|>."
        )
