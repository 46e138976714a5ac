"""What `AutoTokenizer` gives, which may differ from the tokenizer.json as it is written."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from harness.abilities import ModelConfig
from harness.catalog.kinds import adapter
from harness.errors import InputError
from harness.protocol import Adapter, Spec, SpecOptions

from .chat_templates import HUB_TEMPLATE_FILES
from .common import optional_json
from .hf.adapter import HfAdapter
from .hf.hub import hub_folder, is_repository
from .hf.tokenizer import HfTokenizer
from .model_config import config_in, needs_own_code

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
    *HUB_TEMPLATE_FILES,
    "config.json",
    "generation_config.json",
    "sentence_bert_config.json",
    "tokenizer_config.json",
)


class TransformersAdapter(Adapter):
    """The `transformers` kind: loads a model's folder or hub name, and never runs its code."""

    summary = "loads a hub name or a model folder as AutoTokenizer does"
    libraries = ("transformers", "tokenizers")
    load_options: ClassVar[SpecOptions] = {"revision": None}
    precedence = 90
    engine_gain = HfAdapter.engine_gain

    def recognises(self, path: Path) -> bool:
        return any((path / name).exists() for name in ("config.json", "tokenizer_config.json"))

    def fetch(self, spec: Spec) -> Spec:
        folder = _locate(spec)
        if is_repository(str(spec.source)):
            return replace(spec, options={"revision": folder.name})
        return spec

    def model_config(self, spec: Spec) -> ModelConfig:
        return config_in(_locate(spec))

    def load(self, spec: Spec) -> HfTokenizer:
        loaded = auto_tokenizer(spec)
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


def auto_tokenizer(spec: Spec) -> Any:
    """Open a spec's folder or hub name with `AutoTokenizer`, which may run none of its code."""
    folder = _locate(spec)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
    from transformers import AutoTokenizer

    # For a repository with a config.json, AutoTokenizer chooses some classes by the hub name.
    by_name = is_repository(str(spec.source)) and (folder / "config.json").exists()
    source = spec.source if by_name else str(folder)
    commit = folder.name if by_name else None
    try:
        return AutoTokenizer.from_pretrained(
            source, revision=commit, trust_remote_code=False, local_files_only=True
        )
    except Exception as error:
        cause = " ".join(str(error).split())[:300]
        advice = "Copy all of the model's tokenizer files there."
        if adapter("hf").recognises(folder):
            advice = f"Try hf:{spec.source}."
        raise InputError(f"AutoTokenizer cannot load {spec.source} ({cause}). {advice}") from error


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
    if needs_own_code(optional_json(folder / "tokenizer_config.json")):
        raise InputError(
            f"{source} asks to run its own tokenizer code, which is never done. "
            f"If it has a tokenizer.json, load that with hf:{source}."
        )
    return folder
