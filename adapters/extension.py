"""Adding merges to any byte-level BPE, in the form of a tokenizer.json."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import tokenizers

from harness.base.files import scratch_folder, write_atomically
from harness.bpe.fast.method_trainer import learn_from_words
from harness.bpe.methods.extending import new_merges, runs_in_scripts
from harness.bpe.methods.grouped_text import Groups
from harness.bpe.methods.scripts import script_name
from harness.bpe.model import FewestModel
from harness.catalog.kinds import adapter
from harness.errors import HarnessError, InputError, RunError
from harness.protocol import ModelConfig, ReadsConfig, Spec, Tokenizer

from .byte_alphabet import from_stand_ins, to_stand_ins
from .common import read_json
from .gguf_tokenizer import GgufTokenizer
from .hf_export import as_hf, ranks_as_hf
from .hf_tokenizer import HfTokenizer
from .local import LocalTokenizer
from .tiktoken_tokenizer import TiktokenTokenizer
from .transformers import auto_tokenizer

SPELLINGS_NAME = "new_tokens.json"
# These name a model's own class or files, from which AutoTokenizer would rebuild the old tokenizer.
_NOT_COPIED = ("tokenizer_class", "auto_map", "name_or_path", "backend", "is_local")


def extended_files(
    spec: Spec,
    groups: Groups,
    scripts: Sequence[str],
    wanted: int,
    checks: Sequence[str],
    base: Tokenizer,
) -> tuple[dict[str, bytes], list[int], int]:
    """Extend `base`, which `spec` names, and check the result on the texts in `checks`.

    Returns:
        The folder's files by name, the new ids and the new vocabulary size.
    """
    converted = _as_byte_level_bpe(base)
    if converted.encode_batch(checks) != base.encode_batch(checks):
        raise RunError(
            f"{spec.text} gives other ids as a tokenizer.json, so it cannot be extended."
        )
    result, spellings = _extended(converted, groups, scripts, wanted)
    if not spellings:
        names = " or ".join(map(script_name, scripts)) or "any script"
        raise InputError(
            f"There is nothing to add: the train text has no word in {names} that {spec.text} "
            "cuts in two. Check --corpus and --script."
        )
    listing = {"format": "harness-new-tokens", "version": 1, "new_tokens": spellings}
    with scratch_folder() as folder:
        result.save(folder)
        config = read_json(folder / "tokenizer_config.json") | _config_of(spec, converted)
        write_atomically(folder / "tokenizer_config.json", json.dumps(config, indent=2) + "\n")
        write_atomically(folder / SPELLINGS_NAME, json.dumps(listing) + "\n")
        old = {id: base.token_bytes(id) for id in converted.special_tokens.values()}
        expected = result.vocab_size, old, result.encode_batch(checks)
        for kind in ("hf", "transformers"):
            loaded = adapter(kind).load(Spec(kind, kind, str(folder)))
            specials = {id: loaded.token_bytes(id) for id in old}
            if (loaded.vocab_size, specials, loaded.encode_batch(checks)) != expected:
                raise RunError(f"The extension gives other ids in {kind}, so nothing was saved.")
        files = {path.name: path.read_bytes() for path in sorted(folder.iterdir())}
    return files, list(spellings), result.vocab_size


def _config_of(spec: Spec, base: HfTokenizer) -> dict[str, Any]:
    """Carry over the base's tokenizer_config.json, its tokens' roles and its chat templates."""
    reader = adapter(spec.kind)
    given = reader.model_config(spec) if isinstance(reader, ReadsConfig) else ModelConfig()
    roles = {}
    if spec.kind in ("hf", "transformers") and not spec.catalogued:
        # Roles can also come from special_tokens_map.json, or from the defaults of a class.
        with suppress(HarnessError):
            roles = auto_tokenizer(spec).special_tokens_map
    known = {added["content"] for added in base.definition()["added_tokens"]}
    config: dict[str, Any] = {
        role: str(token) for role, token in roles.items() if str(token) in known
    }
    config |= {**given.named_tokens, **given.tokenizer_config}
    if templates := given.chat_templates:
        named = [{"name": name, "template": source} for name, source in templates.items()]
        config["chat_template"] = templates["default"] if list(templates) == ["default"] else named
    return {k: v for k, v in config.items() if k not in _NOT_COPIED and not k.endswith("_file")}


def _as_byte_level_bpe(base: Tokenizer) -> HfTokenizer:
    """Bring a tokenizer to the form that can be extended, or raise InputError."""
    found: Tokenizer | None = base
    if isinstance(base, TiktokenTokenizer):
        found = ranks_as_hf(base.name, base.table)
    elif isinstance(base, GgufTokenizer):
        found = base.as_hf()
    elif isinstance(base, LocalTokenizer) and not isinstance(base.model, FewestModel):
        found = as_hf(base.name, base.model) if base.unk_id is None else None
    if isinstance(found, HfTokenizer) and found.pre_tokens("a") is not None:
        model = found.definition()["model"]
        if not (model["continuing_subword_prefix"] or model["end_of_word_suffix"]):
            return found
    raise InputError(
        f"{base.name} is not a plain byte-level BPE, and only those can be extended. Qwen's, "
        "Llama 3's, SmolLM2's and GPT-2's are; SentencePiece, Unigram and WordPiece models are not."
    )


def _extended(
    base: HfTokenizer, groups: Groups, scripts: Collection[str], wanted: int
) -> tuple[HfTokenizer, dict[int, list[int]]]:
    """Add at most `wanted` tokens in these scripts, and list the old ids that spell each."""
    definition = base.definition()
    backend = tokenizers.Tokenizer.from_str(json.dumps(definition))
    vocabulary: dict[str, int] = definition["model"]["vocab"]
    # The library numbers an added token that is not in the vocabulary from the vocabulary's end,
    # so the new tokens would move it.
    vocabulary |= {added["content"]: added["id"] for added in definition["added_tokens"]}
    tokens = [b""] * (max(vocabulary.values()) + 1)
    for spelling, id in vocabulary.items():
        tokens[id] = from_stand_ins(spelling)

    @cache
    def runs_of(word: str) -> list[list[int]]:
        ids = [token.id for token in backend.model.tokenize(word)]
        return [run for run in runs_in_scripts(ids, tokens, scripts) if len(run) > 1]

    def runs(texts: Sequence[str]) -> list[list[int]]:
        split = (backend.pre_tokenizer.pre_tokenize_str(base.normalize(text)) for text in texts)
        return [run for words in split for word, _ in words for run in runs_of(word)]

    spellings: dict[int, list[int]] = {}
    for pair in new_merges(list(map(runs, groups)), tokens, wanted, learn_from_words):
        left, right = (to_stand_ins(tokens[id]) for id in pair)
        definition["model"]["merges"].append([left, right])
        vocabulary[left + right] = len(tokens)
        spellings[len(tokens)] = [old for id in pair for old in spellings.get(id, [id])]
        tokens.append(from_stand_ins(left + right))
    result = tokenizers.Tokenizer.from_str(json.dumps(definition))
    return HfTokenizer(base.name, result), spellings
