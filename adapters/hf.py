"""Hugging Face tokenizers: a ByteLevel BPE to train, or any tokenizer.json as it is written."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, cast

import tokenizers
from tokenizers import decoders, models, pre_tokenizers, trainers

from harness.errors import InputError
from harness.protocol import Adapter, Limits, Options, Tokenizer
from harness.spec import Spec

from .common import head, looks_like, read_file, too_small, wrong_file
from .hf_tokenizer import HfTokenizer
from .hub import WELL_KNOWN, hub_file, is_repository

_LARGEST_SAFE_REQUEST = 20_000_000


class HfAdapter(Adapter):
    summary = "Hugging Face ByteLevel BPE; loads a hub name, a folder or a tokenizer.json"
    libraries = ("tokenizers",)
    load_options: ClassVar[Options] = {"revision": None}
    slow_trainer = True
    precedence = 20

    def names(self) -> Sequence[str]:
        return WELL_KNOWN

    def recognises(self, path: Path) -> bool:
        if path.is_dir():
            return (path / "tokenizer.json").is_file()
        start = head(path).lstrip()
        return looks_like(path, "hf") or (start.startswith(b"{") and b'"model"' in start)

    def fetch(self, spec: Spec) -> Spec:
        return spec.saved_in(_locate(spec))

    def load(self, spec: Spec) -> HfTokenizer:
        path = _locate(spec)
        content = read_file(path).removeprefix(b"\xef\xbb\xbf")
        try:
            backend = tokenizers.Tokenizer.from_buffer(content)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A Rust panic is no Exception.
            raise wrong_file(path, "a tokenizer.json", "hf", error) from error
        if not backend.get_vocab_size():
            raise wrong_file(path, "a tokenizer.json", "hf", "its vocabulary is empty")
        return HfTokenizer(spec.text, backend)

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
        backend = tokenizers.Tokenizer(models.BPE())
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        backend.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            vocab_size=min(vocab_size, reachable, _LARGEST_SAFE_REQUEST),
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            special_tokens=list(special),
            show_progress=False,
        )
        backend.train_from_iterator(texts, trainer)
        trained = HfTokenizer(spec.text, backend)
        if special:
            _refuse_shared_ids(trained, special)
        return trained

    def can_cut(self, spec: Spec) -> bool:
        return True

    def cut(self, trained: Tokenizer, vocab_size: int) -> HfTokenizer:
        definition = cast(HfTokenizer, trained).definition()
        model = definition["model"]
        model["vocab"] = {token: id for token, id in model["vocab"].items() if id < vocab_size}
        model["merges"] = [pair for pair in model["merges"] if "".join(pair) in model["vocab"]]
        return HfTokenizer(trained.name, tokenizers.Tokenizer.from_str(json.dumps(definition)))


def _locate(spec: Spec) -> Path:
    source = str(spec.source)
    if is_repository(source):
        return hub_file(source, "tokenizer.json", spec.options.get("revision"))
    path = Path(source)
    if path.is_dir() and not (path := path / "tokenizer.json").exists():
        raise InputError(
            f"{source} holds no tokenizer.json. For other tokenizer files, try "
            f"transformers:{source} or sentencepiece:{source}."
        )
    return path


def _refuse_shared_ids(trained: HfTokenizer, special: Sequence[str]) -> None:
    """The library gives a learned token the id of a special token with the same spelling."""
    merges = trained.definition()["model"]["merges"]
    ordinary = {*pre_tokenizers.ByteLevel.alphabet(), *("".join(pair) for pair in merges)}
    if shared := ordinary.intersection(special):
        raise InputError(
            f"{trained.name} would also use the special token {min(shared)!r} for ordinary text. "
            "Choose a spelling such as <|name|>."
        )
