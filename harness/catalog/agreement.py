"""Checking that a trained tokenizer and the exports beside it are still one tokenizer."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from harness.base.text import AWKWARD_TEXT
from harness.catalog.foreign import wrapped
from harness.errors import InputError
from harness.protocol import Adapter, BaseTokenizer, Spec

RECORD_NAME = "training.json"
_FILES = {
    "local": "local-bpe.json",
    "sentencepiece": "tokenizer.model",
    "hf": "tokenizer.json",
    "tiktoken": "tokenizer.tiktoken",
}


def require_agreement(folder: Path, adapters: Mapping[str, Adapter]) -> None:
    """Raise InputError if the files in a folder that `train` wrote are different tokenizers.

    A bare folder loads only one of them, so a change to another would otherwise go unseen.
    """

    def load(kind: str) -> BaseTokenizer:
        return wrapped(adapters[kind].load(Spec(str(folder), kind, str(folder))))

    present = [kind for kind, name in _FILES.items() if (folder / name).is_file()]
    # In other people's folders, a tokenizer.json often has tokens that the .model lacks.
    is_ours = "local" in present or (folder / RECORD_NAME).is_file()
    if len(present) < 2 or not is_ours:
        return
    if _as_trained(folder, [_FILES[kind] for kind in present]):
        return
    own, *exports = present
    # tokenizers does not normalise quite as SentencePiece does, so only their tokens are compared.
    facts_of = _tokens if own == "sentencepiece" else _behaviour
    expected = facts_of(load(own))
    for kind in exports:
        try:
            agrees = facts_of(load(kind)) == expected
        except InputError:
            agrees = False
        if not agrees:
            raise InputError(
                f"{_FILES[kind]} and {_FILES[own]} in {folder} are no longer the same tokenizer: "
                f"one of them was changed. Choose with {kind}:{folder} or {own}:{folder}, or "
                "remove the one that is out of date."
            )


def was_saved_as(folder: Path, kind: str) -> bool:
    """Say whether a folder is one that the harness wrote, and holds this kind's file."""
    names = (RECORD_NAME, _FILES.get(kind))
    return all(name and os.path.isfile(folder / name) for name in names)


def checksums(files: Mapping[str, bytes]) -> dict[str, str]:
    """Give the SHA-256 of each file, for the record that `train` saves beside them."""
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def _as_trained(folder: Path, names: list[str]) -> bool:
    """Files that `train` has already checked need not be loaded, which takes seconds."""
    try:
        recorded = json.loads((folder / RECORD_NAME).read_bytes())["sha256"]
        # Editing the chat template is no change to the tokenizer.
        wanted = {*names, *recorded} - {"tokenizer_config.json"}
        found = checksums({name: (folder / Path(name).name).read_bytes() for name in wanted})
        return found.items() <= dict(recorded).items()
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _tokens(tokenizer: BaseTokenizer) -> dict[int, bytes]:
    return {id: tokenizer.token_bytes(id) for id in sorted(tokenizer.token_ids())}


def _behaviour(tokenizer: BaseTokenizer) -> tuple[object, ...]:
    """The tokens, and the ids of texts that hold them all, which a changed merge would alter."""
    tokens = _tokens(tokenizer)
    texts = [token.decode(errors="ignore") for token in tokens.values()]
    return tokens, tokenizer.encode_batch([AWKWARD_TEXT, "".join(texts[-2000:]), *texts])
