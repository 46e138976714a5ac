"""Reading a model's window and chat template from the configs that come with its tokenizer."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.abilities import ModelConfig
from harness.catalog.production import ProductionTokenizer, entry_of
from harness.errors import InputError, UnavailableError
from harness.protocol import Spec

from .chat_templates import HUB_TEMPLATE_NAMES, FindFile, read_templates, template_names_in
from .common import files_like, optional_json, read_json
from .hf.hub import optional_hub_file

_WINDOW_KEYS = ("max_position_embeddings", "n_positions", "max_seq_len", "seq_length", "n_ctx")
# A tokenizer's file of any other name may have nothing to do with the configs beside it.
_USUAL_NAMES = ("tokenizer.json", "tokenizer.model", "tiktoken.model", "tekken.json", "vocab.txt")
# transformers writes a huge number for "no limit".
_LARGEST_WINDOW = 100_000_000


def local_config(spec: Spec) -> ModelConfig:
    """Read the configs of a production tokenizer, of a folder, or beside a file."""
    entry = entry_of(spec)
    if not entry:
        return config_in(config_folder(Path(str(spec.source))))
    files = {file.name: file for file in entry.files}

    def find(name: str) -> Path | None:
        return files[name].path() if name in files else None

    return _with_facts_of(entry, _read_config(find))


def config_of_file(
    spec: Spec, published_as: Callable[[Path], ProductionTokenizer | None]
) -> ModelConfig:
    """Do as `local_config` does, and add the catalogue's facts if the file is a maker's own."""
    config = local_config(spec)
    files = [] if spec.catalogued else files_like(Path(str(spec.source)), spec.kind)
    entry = published_as(files[0]) if files else None
    return _with_facts_of(entry, config) if entry else config


def _with_facts_of(entry: ProductionTokenizer, read: ModelConfig) -> ModelConfig:
    """Add what the catalogue knows of a tokenizer, and its own files do not say."""
    named = {**entry.named_tokens, **read.named_tokens}
    return replace(read, named_tokens=named, adds_bos=read.adds_bos or entry.adds_bos)


def config_folder(path: Path) -> Path:
    """Return the place in which to look for the configs of a tokenizer's file or folder."""
    return path.parent if path.name in _USUAL_NAMES else path


def names_tokenizer_class(folder: Path) -> bool:
    """Say whether the configs tell `AutoTokenizer` which of its own classes to build."""
    tokenizer = optional_json(folder / "tokenizer_config.json")
    if needs_own_code(tokenizer):
        return False
    return "tokenizer_class" in tokenizer or "model_type" in optional_json(folder / "config.json")


def needs_own_code(tokenizer_config: dict[str, Any]) -> bool:
    """Say whether a tokenizer_config.json asks to run the repository's code."""
    own_code = tokenizer_config.get("auto_map")
    # A map may name only a processor. The older form is a list of tokenizer classes.
    if isinstance(own_code, dict):
        return "AutoTokenizer" in own_code
    return bool(own_code)


def config_in(folder: Path) -> ModelConfig:
    """Read the configs in a folder. Any of them may be absent."""

    def find(name: str) -> Path | None:
        path = folder / name
        return path if path.is_file() else None

    return _read_config(find, template_names_in(folder))


def hub_config(repository: str, commit: str) -> ModelConfig:
    """Download and read the configs of a hub repository."""
    return _read_config(lambda name: optional_hub_file(repository, name, commit))


def _read_config(find: FindFile, template_names: Sequence[str] = HUB_TEMPLATE_NAMES) -> ModelConfig:
    model = _with_text_settings(_json_or_empty(find("config.json")))
    tokenizer = _json_or_empty(find("tokenizer_config.json"))
    templates = read_templates(find, tokenizer, template_names)
    embedding = _embedding_config(find, generates=bool(templates) or _generates_text(model))
    is_embedding = embedding is not None
    window = _window(model, tokenizer.get("model_max_length"), embedding)
    framing_tokens = 0
    # A chat template writes the model's BOS and EOS itself, and `bill` counts them.
    if window and (is_embedding or not templates):
        framing_tokens = _framing_tokens(find("tokenizer.json"), is_embedding)
    generation = _generation_config(find) if templates else None
    return ModelConfig(
        window=window,
        chat_templates=templates,
        named_tokens=tokens_named_in(tokenizer),
        tokenizer_config=tokenizer,
        framing_tokens=framing_tokens,
        adds_bos=tokenizer.get("add_bos_token") is True,
        embedding_rows=_size(model.get("vocab_size")),
        stop_ids=() if generation is None else _stop_ids(model | generation),
        generation_config=generation or {},
    )


def _json_or_empty(path: Path | None) -> dict[str, Any]:
    return read_json(path) if path else {}


def tokens_named_in(tokenizer_config: dict[str, Any]) -> dict[str, str]:
    """Give the spelling of each token that has a role, such as `eos_token`."""
    named = {}
    for name, token in tokenizer_config.items():
        spelling = token.get("content") if isinstance(token, dict) else token
        if name.endswith("_token") and isinstance(spelling, str):
            named[name] = spelling
    return named


def _with_text_settings(model: dict[str, Any]) -> dict[str, Any]:
    """A model that also reads images keeps its text settings apart."""
    text = model.get("text_config")
    return model | text if isinstance(text, dict) else model


def _generation_config(find: FindFile) -> dict[str, Any] | None:
    try:
        return _json_or_empty(find("generation_config.json"))
    except UnavailableError:
        return None  # A bill does not need it, and must go on working offline.


def _stop_ids(config: dict[str, Any]) -> tuple[int, ...]:
    """Read the ids at which transformers' `generate` stops."""
    stated = config.get("eos_token_id")
    ids = stated if isinstance(stated, list) else [stated]
    return tuple(id for id in ids if isinstance(id, int))


def _generates_text(model: dict[str, Any]) -> bool:
    return bool(re.search("CausalLM|LMHead|Generation", str(model.get("architectures"))))


def _embedding_config(find: FindFile, generates: bool) -> dict[str, Any] | None:
    """Read the settings of sentence-transformers, or return None for any other model."""
    try:
        path = find("sentence_bert_config.json")
    except UnavailableError:
        if not generates:
            raise
        return None  # Such a model hardly ever has the file, and must go on working offline.
    return read_json(path) if path else None


def _framing_tokens(path: Path | None, is_embedding: bool) -> int:
    """Count the tokens that a tokenizer.json adds around a text, without loading its vocabulary."""
    if not path:
        return 2 if is_embedding else 0
    import tokenizers

    empty = {"type": "BPE", "vocab": {}, "merges": []}
    alone = json.dumps({"model": empty, "post_processor": read_json(path).get("post_processor")})
    try:
        return int(tokenizers.Tokenizer.from_str(alone).num_special_tokens_to_add(False))
    except Exception as error:  # The library raises no narrower class.
        raise InputError(f"The post-processor in {path} is damaged. Save it again.") from error


def _window(
    model: dict[str, Any], tokenizer_limit: object, embedding: dict[str, Any] | None
) -> int | None:
    stated = [model.get(key) for key in _WINDOW_KEYS]
    stated.append(tokenizer_limit)
    sizes = [size for size in map(_size, stated) if size is not None]
    if embedding is not None:
        # sentence-transformers truncates at its own limit, or else at the lowest of the others.
        return _size(embedding.get("max_seq_length")) or min(sizes, default=None)
    if not sizes:
        return None
    # RoBERTa's config counts two positions that no token can take.
    return sizes[-1] if sizes[-1] == sizes[0] - 2 else sizes[0]


def _size(stated: object) -> int | None:
    """Read a size from a config. Some tools write 4096.0 or "4096"."""
    written = str(stated).removesuffix(".0")
    if written.isdecimal() and 0 < int(written) < _LARGEST_WINDOW:
        return int(written)
    return None
