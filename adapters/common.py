"""What the built-in adapters share."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.errors import InputError, SizeError
from harness.protocol import Limits
from harness.registry import missing_path
from harness.spec import Spec

LARGEST_FILE = 512 << 20
_SIGNS = (
    (rb"version https://git-lfs", "a Git LFS pointer: run `git lfs pull` for the real file"),
    (rb"(?i)\s*<(!doctype|html)", "a web page: download the raw file"),
    (rb"\x80[\x02-\x05]|PK\x03\x04", "a pickle or an archive, which is never opened"),
    (rb'(?s)\s*\{.{0,80}"harness-local-bpe"', "a local BPE: load it with local:PATH"),
    (rb'(?s)\s*\{.*"added_tokens"\s*:\s*\[', "a tokenizer.json: load it with hf:PATH"),
    (rb"[A-Za-z0-9+/]+=* \d+\r?\n", "a tiktoken rank file: load it with tiktoken:PATH"),
    (rb"(?s)\n.\n.{1,40}\x15", "a SentencePiece model: load it with sentencepiece:PATH"),
)


def head(path: Path, size: int = 4096) -> bytes:
    """The start of a file, or nothing if it cannot be read."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as stream:
            return stream.read(size).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return b""


def looks_like(path: Path, kind: str) -> bool:
    return (_identify(path) or "").endswith(f" {kind}:PATH")


def _identify(path: Path) -> str | None:
    start = head(path)
    return next((what for sign, what in _SIGNS if re.match(sign, start)), None)


def wrong_file(path: Path, expected: str, kind: str, cause: object) -> InputError:
    what = _identify(path)
    if what and not looks_like(path, kind):
        return InputError(f"{path} is not {expected}. It is {what}.")
    return InputError(
        f"{path} is not {expected}, or it is damaged or cut off ({cause}). "
        "Save or download it again."
    )


def files_like(path: Path, kind: str) -> list[Path]:
    """The file itself, or those directly in a folder, that a kind would load."""
    candidates = sorted(path.glob("*")) if path.is_dir() else [path]
    return [candidate for candidate in candidates if looks_like(candidate, kind)]


def one_file(source: str, kind: str, expected: str) -> Path:
    path = Path(source)
    if not path.exists():
        raise missing_path(source)
    if not path.is_dir():
        return path
    found = files_like(path, kind)
    if len(found) != 1:
        held = ", ".join(file.name for file in found) or "none"
        raise InputError(f"{path} should hold {expected}, and holds {held}. Name the file itself.")
    return found[0]


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is too large to be a tokenizer. Name the tokenizer's file.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_file(path))
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged or cut off ({error}). Save it again.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} should hold a JSON object. Save it again.")
    return content


def too_small(spec: Spec, vocab_size: int, limits: Limits) -> SizeError:
    return SizeError(
        f"{spec.text} needs a vocabulary size of at least {limits.minimum:,} on this text "
        f"({limits.explanation}), and {vocab_size:,} is below that minimum. "
        "Raise --vocab-size; `harness probe` gives the whole range."
    )


def unknown_id(name: str, id: int, vocab_size: int) -> InputError:
    return InputError(
        f"The id {id} is out of range for {name}, which has {vocab_size:,} tokens. "
        "Decode with the tokenizer that made the ids."
    )


def check_ids(name: str, ids: Sequence[int], vocab_size: int) -> None:
    for extreme in (min(ids, default=0), max(ids, default=0)):
        if not 0 <= extreme < vocab_size:
            raise unknown_id(name, extreme, vocab_size)
