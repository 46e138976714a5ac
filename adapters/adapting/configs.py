"""The configs that a changed tokenizer takes over from its base, and the ids in them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from harness.abilities import ModelConfig
from harness.catalog.kinds import adapter
from harness.errors import HarnessError
from harness.protocol import Spec

from ..model_config import tokens_named_in
from ..sentencepiece.editing import named_tokens
from ..sentencepiece.tokenizer import SentencePieceTokenizer
from ..transformers import auto_tokenizer
from .editable import Editable

Configs = dict[str, dict[str, Any]]
"""The content of each config, by its file's name."""

TOKENIZER_CONFIG = "tokenizer_config.json"
JSON_KINDS = ("hf", "transformers")
"""The kinds that read a tokenizer.json. Only that file says for itself what goes around a text."""
_HOLD_IDS = ("_token_id", "suppress_tokens", "_words_ids")
# These name a model's own class or files, from which AutoTokenizer would rebuild the old tokenizer.
_NOT_COPIED = ("tokenizer_class", "auto_map", "name_or_path", "backend", "is_local")
# That class also gives these their defaults. BERT's asks for token_type_ids.
_FROM_THE_CLASS = ("model_input_names", "padding_side")


def inherited_configs(spec: Spec, base: Editable) -> Configs:
    """Carry over the base's settings, its tokens' roles, its chat templates and its stop tokens."""
    given = adapter(spec.kind).model_config(spec)
    configs = {TOKENIZER_CONFIG: _tokenizer_config(spec, base, given)}
    if given.stop_ids:
        stops = {"eos_token_id": list(given.stop_ids)}
        configs["generation_config.json"] = {**stops, **given.generation_config}
    return configs


def _tokenizer_config(spec: Spec, base: Editable, given: ModelConfig) -> dict[str, Any]:
    config = _unwritten_settings(spec, base)
    config |= {**given.named_tokens, **given.tokenizer_config, **_chat_template(given)}
    if spec.kind not in JSON_KINDS:
        config["add_bos_token"] = given.adds_bos
    if base.as_hf.byte_level and not config.get("bos_token"):
        config["add_bos_token"] = False  # Under some names, llama.cpp would add token 11 as one.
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
    elif spec.kind in JSON_KINDS and not spec.catalogued:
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


def named_ids(configs: Configs, base: Editable) -> Iterator[int]:
    """List the tokens that the configs name, by a role or by an id."""
    for config in configs.values():
        roles = tokens_named_in(config).values()
        yield from (base.ids[token] for token in roles if token in base.ids)
        for key, value in config.items():
            if key.endswith(_HOLD_IDS):
                yield from (id for id in _flattened(value) if id in base.tokens)


def _flattened(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [id for entry in value for id in _flattened(entry)]
    return [value]


def renumbered(config: dict[str, Any], kept_ids: Sequence[int]) -> dict[str, Any]:
    """Give a config the ids that its tokens have once only `kept_ids` are left."""
    new_ids = {old: new for new, old in enumerate(kept_ids)}

    def new(value: Any) -> Any:
        return list(map(new, value)) if isinstance(value, list) else new_ids.get(value, value)

    changed = {key: new(value) for key, value in config.items() if key.endswith(_HOLD_IDS)}
    if config.get("added_tokens_decoder"):
        added = {int(id): token for id, token in config["added_tokens_decoder"].items()}
        changed["added_tokens_decoder"] = {new_ids[id]: added[id] for id in added if id in new_ids}
    return config | changed
