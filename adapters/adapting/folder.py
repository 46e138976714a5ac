"""The folder of a changed tokenizer: its configs, and the check in the real libraries."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from harness.abilities import ModelConfig
from harness.base.files import scratch_folder, write_atomically
from harness.catalog.kinds import adapter
from harness.corpus.document import Document
from harness.errors import HarnessError, RunError
from harness.measure.exports import first_difference
from harness.protocol import Spec

from ..common import read_json
from ..hf.editing import starting_with
from ..sentencepiece.editing import named_tokens
from ..sentencepiece.tokenizer import SentencePieceTokenizer
from ..transformers import auto_tokenizer
from .editable import Editable

_CONFIG_NAME = "tokenizer_config.json"
# These name a model's own class or files, from which AutoTokenizer would rebuild the old tokenizer.
_NOT_COPIED = ("tokenizer_class", "auto_map", "name_or_path", "backend", "is_local")
# That class also gives these their defaults. BERT's asks for token_type_ids.
_FROM_THE_CLASS = ("model_input_names", "padding_side")


def inherited_config(spec: Spec, base: Editable) -> dict[str, Any]:
    """Carry over the base's tokenizer_config.json, its tokens' roles and its chat templates."""
    given = adapter(spec.kind).model_config(spec)
    config = _unwritten_settings(spec, base)
    config |= {**given.named_tokens, **given.tokenizer_config, **_chat_template(given)}
    # Only a tokenizer.json says for itself what goes around a text.
    if spec.kind not in ("hf", "transformers"):
        config["add_bos_token"] = given.adds_bos
    if not config.get("bos_token"):  # Under some names, llama.cpp would add token 11 as one.
        config["add_bos_token"] = False
    return {
        key: value
        for key, value in config.items()
        if key not in _NOT_COPIED and not key.endswith("_file")
    }


def _unwritten_settings(spec: Spec, base: Editable) -> dict[str, Any]:
    """Find the settings that the base has, though its tokenizer_config.json may not state them."""
    settings: dict[str, Any] = {}
    if isinstance(base.tokenizer, SentencePieceTokenizer):
        settings |= named_tokens(base.tokenizer)
        if not base.tokenizer.normalize("a").startswith(" "):
            settings["add_prefix_space"] = False  # llama.cpp would add one.
    elif spec.kind in ("hf", "transformers") and not spec.catalogued:
        with suppress(HarnessError):
            auto = auto_tokenizer(spec)
            settings |= {name: getattr(auto, name) for name in _FROM_THE_CLASS}
            for role, token in auto.special_tokens_map.items():
                if str(token) in base.ids:
                    settings[role] = str(token)
    return settings


def _chat_template(given: ModelConfig) -> dict[str, Any]:
    templates = given.chat_templates
    if list(templates) == ["default"]:
        return {"chat_template": templates["default"]}
    named = [{"name": name, "template": source} for name, source in templates.items()]
    return {"chat_template": named} if named else {}


def checked_files(
    result: Editable, config: Mapping[str, Any], checks: Sequence[Document]
) -> dict[str, bytes]:
    """Write the tokenizer with this config, and load it in each library. Return the files.

    Raises:
        RunError: A library gives other ids for one of the documents in `checks`.
    """
    as_hf = result.as_hf
    bos = spelling_of(config.get("bos_token"))
    has_framing = as_hf.framing() != ([], [])
    if config.get("add_bos_token") and bos in as_hf.special_tokens and not has_framing:
        as_hf = starting_with(as_hf, bos)
    kinds = ["hf", "transformers"]
    with scratch_folder() as folder:
        if isinstance(result.tokenizer, SentencePieceTokenizer):
            result.tokenizer.save(folder)
            kinds.append("sentencepiece")
        as_hf.save(folder)
        written = read_json(folder / _CONFIG_NAME) | dict(config)
        if "vocab_size" in written:
            written["vocab_size"] = as_hf.vocab_size
        write_atomically(folder / _CONFIG_NAME, json.dumps(written, indent=2) + "\n")
        difference = first_difference(as_hf, folder, kinds, checks)
        if difference:
            raise RunError(f"The new tokenizer gives {difference}, so nothing was saved.")
        return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def spelling_of(token: object) -> str:
    """A config gives a token as its text, or as a dict of its settings."""
    return str(token.get("content") if isinstance(token, dict) else token)
