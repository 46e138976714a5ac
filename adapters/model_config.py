"""Reading a model's window and chat template from the configs that come with its tokenizer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness.catalog.production import entry_of
from harness.errors import InputError
from harness.protocol import ModelConfig, Spec

from .common import read_file, read_json
from .hub import optional_hub_file

_WINDOW_KEYS = ("max_position_embeddings", "n_positions", "max_seq_len", "seq_length", "n_ctx")
# A tokenizer's file of any other name may have nothing to do with the configs beside it.
_USUAL_NAMES = ("tokenizer.json", "tokenizer.model", "tiktoken.model", "tekken.json")
# transformers writes a huge number for "no limit".
_LARGEST_WINDOW = 100_000_000


def local_config(spec: Spec) -> ModelConfig:
    """Read the configs of a production tokenizer, of a folder, or beside a file."""
    if entry := entry_of(spec):
        files = {file.name: file for file in entry.files}
        return _read_config(lambda name: files[name].path() if name in files else None)
    path = Path(str(spec.source))
    return config_in(path.parent if path.name in _USUAL_NAMES else path)


def config_in(folder: Path) -> ModelConfig:
    """Read the configs in a folder. Any of them may be absent."""
    return _read_config(lambda name: folder / name if (folder / name).is_file() else None)


def hub_config(repository: str, commit: str) -> ModelConfig:
    """Download and read the configs of a hub repository."""
    return _read_config(lambda name: optional_hub_file(repository, name, commit))


def _read_config(find: Callable[[str], Path | None]) -> ModelConfig:
    model, tokenizer = (
        read_json(path) if (path := find(name)) else {}
        for name in ("config.json", "tokenizer_config.json")
    )
    listed = tokenizer.get("chat_template") or []
    try:
        if isinstance(listed, str):
            listed = [{"name": "default", "template": listed}]
        templates = {one["name"]: str(one["template"]) for one in listed}
        if path := find("chat_template.jinja"):
            templates["default"] = read_file(path).decode("utf-8-sig")
    except (KeyError, TypeError, UnicodeDecodeError) as error:
        damaged = find("chat_template.jinja") or find("tokenizer_config.json")
        raise InputError(f"The chat template in {damaged} is damaged. Save it again.") from error
    tokens = {
        name: token.get("content") if isinstance(token, dict) else token
        for name, token in tokenizer.items()
        if name.endswith("_token")
    }
    named = {name: token for name, token in tokens.items() if isinstance(token, str)}
    window = _window(model, tokenizer.get("model_max_length"))
    return ModelConfig(window, templates, named, tokenizer)


def _window(model: dict[str, Any], tokenizer_limit: object) -> int | None:
    # A model that also reads images keeps its text settings apart.
    if isinstance(model.get("text_config"), dict):
        model = model | model["text_config"]
    stated = [*map(model.get, _WINDOW_KEYS), tokenizer_limit]
    # Some tools write 4096.0 or "4096".
    written = (str(size).removesuffix(".0") for size in stated)
    sizes = [int(size) for size in written if size.isdecimal() and 0 < int(size) < _LARGEST_WINDOW]
    if not sizes:
        return None
    # RoBERTa's config counts two positions that no token can take.
    return sizes[-1] if sizes[-1] == sizes[0] - 2 else sizes[0]
