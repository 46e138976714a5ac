"""A local BPE on disk: versioned JSON, and beside it a vocabulary list for people."""

import json
from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from harness.bpe.model import Model, Settings, readable
from harness.errors import InputError
from harness.files import write_atomically

FILE_NAME = "local-bpe.json"
VOCAB_NAME = "vocab.txt"
FORMAT = "harness-local-bpe"
VERSION = 1

_LONGEST_LISTED = 200


def save(model: Model, folder: str | Path) -> None:
    model.check_table_size()
    # The JSON goes last: a folder that has it is complete.
    write_atomically(Path(folder, VOCAB_NAME), "".join(_vocabulary_lines(model)))
    write_atomically(Path(folder, FILE_NAME), _as_json(model))


def load(path: str | Path) -> Model:
    """Read the JSON file, or the folder that holds it."""
    file = Path(path)
    try:
        if file.is_dir():
            file /= FILE_NAME
        content = file.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from error
    try:
        return _as_model(_parse(content))
    except InputError as error:
        raise InputError(f"Cannot load {file}. {error}") from None


def _as_json(model: Model) -> str:
    members = {
        "format": FORMAT,
        "version": VERSION,
        "settings": asdict(model.settings),
        "characters": model.characters,
    }
    head = "".join(
        f'  "{name}": {json.dumps(value, ensure_ascii=False)},\n' for name, value in members.items()
    )
    merges = ",".join(f"\n    [{left}, {right}]" for left, right in model.merges)
    return f'{{\n{head}  "merges": [{merges}\n  ]\n}}\n'


def _vocabulary_lines(model: Model) -> Iterator[str]:
    base_size = model.base_size
    for id, token in enumerate(model.tokens):
        if len(token) > _LONGEST_LISTED:
            label = f"[{readable(token[:_LONGEST_LISTED])}]... ({len(token):,} bytes)"
        else:
            label = f"[{model.token_label(id)}]"
        origin = "\t{} + {}".format(*model.merges[id - base_size]) if id >= base_size else ""
        yield f"{id}\t{label}{origin}\n"


def _parse(content: bytes) -> dict[str, Any]:
    try:
        document = json.loads(content)
    except RecursionError:
        raise InputError("It is damaged: its JSON is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"It is damaged or cut off: not valid JSON ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'It is not a local BPE file, which has "format": "{FORMAT}".')
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise InputError('It is damaged: "version" must be a whole number, 1 or more.')
    if version > VERSION:
        raise InputError(
            f"It is version {version} of the format, newer than the version {VERSION} that this "
            "release reads. Upgrade tokenizer-harness."
        )
    return document


def _as_model(document: dict[str, Any]) -> Model:
    merges = _list_of(list, document, "merges")
    if not all(len(pair) == 2 and type(pair[0]) is type(pair[1]) is int for pair in merges):
        raise InputError("It is damaged: each merge must be a pair of ids.")
    characters = _list_of(str, document, "characters")
    model = Model(_as_settings(document.get("settings")), tuple(map(tuple, merges)), characters)
    model.check_table_size()
    return model


def _as_settings(members: object) -> Settings:
    names = [field.name for field in fields(Settings)]
    if not isinstance(members, dict) or members.keys() != set(names):
        raise InputError(f'It is damaged: "settings" must hold exactly {", ".join(names)}.')
    for name, value in members.items():
        if name != "special" and isinstance(value, list | dict):
            raise InputError(f'It is damaged: "{name}" must be a single value.')
    return Settings(**{**members, "special": _list_of(str, members, "special")})


def _list_of(kind: type, members: dict[str, Any], name: str) -> tuple[Any, ...]:
    items = members.get(name)
    if not isinstance(items, list) or not all(type(item) is kind for item in items):
        what = "strings" if kind is str else "pairs of ids"
        raise InputError(f'It is damaged: "{name}" must be a list of {what}.')
    return tuple(items)
