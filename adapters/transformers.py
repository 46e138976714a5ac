"""What `AutoTokenizer` gives, which may differ from the tokenizer.json as it is written."""

import os
from pathlib import Path
from typing import ClassVar

from harness.errors import InputError
from harness.protocol import Adapter, Options
from harness.spec import Spec

from .common import read_json
from .hf_tokenizer import HfTokenizer
from .hub import hub_folder, is_repository

_VOCABULARIES = (
    "tokenizer.json",
    "vocab.json",
    "vocab.txt",
    "spiece.model",
    "tokenizer.model",
    "sentencepiece.bpe.model",
    "sentencepiece.model",
    "spm.model",
)
# The last one fetched marks the folder as complete.
_COMPANIONS = (
    "merges.txt",
    "added_tokens.json",
    "special_tokens_map.json",
    "config.json",
    "tokenizer_config.json",
)


class TransformersAdapter(Adapter):
    summary = "loads a hub name or a model folder as AutoTokenizer does"
    libraries = ("transformers", "tokenizers")
    load_options: ClassVar[Options] = {"revision": None}
    precedence = 90

    def recognises(self, path: Path) -> bool:
        return any((path / name).exists() for name in ("config.json", "tokenizer_config.json"))

    def fetch(self, spec: Spec) -> Spec:
        return spec.saved_in(_locate(spec))

    def load(self, spec: Spec) -> HfTokenizer:
        folder = _locate(spec)
        os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
        os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
        from transformers import AutoTokenizer

        try:
            loaded = AutoTokenizer.from_pretrained(
                str(folder), trust_remote_code=False, local_files_only=True
            )
        except Exception as error:
            cause = " ".join(str(error).split())[:300]
            raise InputError(
                f"AutoTokenizer cannot load {spec.source} ({cause}). Try hf:{spec.source}."
            ) from error
        if not hasattr(loaded, "backend_tokenizer"):
            raise InputError(
                f"{spec.source} has only a Python tokenizer, {type(loaded).__name__}, which is "
                "not supported. Load its .model file with sentencepiece:PATH."
            )
        tokenizer = HfTokenizer(spec.text, loaded.backend_tokenizer)
        # With its files missing or of another family, a class starts from an empty vocabulary.
        if tokenizer.vocab_size <= len(tokenizer.special_tokens) + 1:
            raise InputError(
                f"AutoTokenizer found no vocabulary in {spec.source} for "
                f"{type(loaded).__name__}. Copy the model's tokenizer files there."
            )
        return tokenizer


def _locate(spec: Spec) -> Path:
    source = str(spec.source)
    folder = Path(source)
    if is_repository(source):
        folder = hub_folder(source, (*_VOCABULARIES, *_COMPANIONS), spec.options.get("revision"))
    elif not folder.is_dir():
        raise InputError(f"{source} is a file. Give its folder, or load it with hf:{source}.")
    if not any((folder / name).is_file() for name in _VOCABULARIES):
        raise InputError(
            f"{source} holds no tokenizer files (none of {', '.join(_VOCABULARIES[:5])}). "
            "Copy them there from the model."
        )
    config = folder / "tokenizer_config.json"
    if config.exists() and read_json(config).get("auto_map"):
        raise InputError(
            f"{source} asks to run its own tokenizer code, which is never done. "
            f"If it has a tokenizer.json, load that with hf:{source}."
        )
    return folder
