"""What the built-in adapters share: finding and reading files, and their common errors."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from harness.abilities import Limits
from harness.base.text import require_unicode
from harness.catalog.production import production_tokenizers
from harness.catalog.specs import missing_path
from harness.errors import InputError, SizeError
from harness.protocol import Spec

LARGEST_FILE = 512 << 20


class _FileType(NamedTuple):
    """A type of file that people give as a tokenizer, known by how it starts."""

    start: bytes
    description: str
    kind: str | None = None
    """The kind that loads it, or None if it is no tokenizer."""


_FILE_TYPES = (
    _FileType(
        rb"version https://git-lfs", "a Git LFS pointer: run `git lfs pull` for the real file"
    ),
    _FileType(rb"(?i)\s*<(!doctype|html)", "a web page: download the raw file"),
    _FileType(rb"\x80[\x02-\x05]|PK\x03\x04", "a pickle or an archive, which is never opened"),
    _FileType(rb'(?s)\s*\{.{0,80}"harness-local-bpe"', "a local BPE", "local"),
    _FileType(rb'(?s)\s*\{.*"added_tokens"\s*:\s*\[', "a tokenizer.json", "hf"),
    _FileType(rb'(?s)\s*\{.*"(default_vocab_size|token_bytes)"\s*:', "a Tekken file", "tiktoken"),
    _FileType(rb"GGUF", "a GGUF file", "gguf"),
    _FileType(rb"[A-Za-z0-9+/]+=* \d+\r?\n", "a tiktoken rank file", "tiktoken"),
    # Most models start with a piece. Gemma 4's has its settings first.
    _FileType(rb"(?s)([\x12\x1a].*)?\n.\n.{1,40}\x15", "a SentencePiece model", "sentencepiece"),
)


def head(path: Path, size: int = 4096) -> bytes:
    """Return the first bytes of a file, or none if it cannot be read."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as stream:
            return stream.read(size).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return b""


def looks_like(path: Path, kind: str) -> bool:
    """Say whether a file starts as the files of that kind do. Its name plays no part."""
    found = _file_type(path)
    return found is not None and found.kind == kind


def _file_type(path: Path) -> _FileType | None:
    start = head(path)
    return next((known for known in _FILE_TYPES if re.match(known.start, start)), None)


def wrong_file(path: Path, expected: str, kind: str, cause: object) -> InputError:
    """Make the error for a file that `kind` cannot load. It says what the file is, if known."""
    found = _file_type(path)
    if found and found.kind != kind:
        advice = f": load it with {found.kind}:PATH" if found.kind else ""
        return InputError(f"{path} is not {expected}. It is {found.description}{advice}.")
    return InputError(
        f"{path} is not {expected}, or it is damaged or cut off ({cause}). "
        "Save or download it again."
    )


def files_like(path: Path, kind: str) -> list[Path]:
    """List the files that a kind would load: the path itself, or those directly in a folder."""
    candidates = sorted(path.glob("*")) if path.is_dir() else [path]
    return [candidate for candidate in candidates if looks_like(candidate, kind)]


def source_of(spec: Spec) -> str:
    """Return a spec's source. A production tokenizer's is its file, downloaded if need be."""
    source = str(spec.source)
    if not spec.catalogued:
        return source
    vocabulary_file = production_tokenizers()[source].files[0]
    return str(vocabulary_file.path())


def one_file(source: str, kind: str, expected: str) -> Path:
    """Return the file that `source` names, or the only file of that kind in its folder."""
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
    """Read a tokenizer's file. One over `LARGEST_FILE` bytes, such as weights, is refused."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is too large to be a tokenizer. Name the tokenizer's file.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def file_hash(path: Path) -> str:
    """Hash a tokenizer's file."""
    return hashlib.sha256(read_file(path)).hexdigest()


def read_json(path: Path) -> dict[str, Any]:
    """Read a file that holds one JSON object."""
    try:
        content = json.loads(read_file(path))
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged or cut off ({error}). Save it again.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} should hold a JSON object. Save it again.")
    return content


def optional_json(path: Path) -> dict[str, Any]:
    """Read a config that a model need not have."""
    return read_json(path) if path.is_file() else {}


def checked_batch(texts: Iterable[str]) -> list[str]:
    """Return a batch of texts as a list. A lone string is refused, not split into characters."""
    if isinstance(texts, str | bytes):
        raise InputError("encode_batch takes a list of texts. For one text, call encode.")
    batch = list(texts)
    for text in batch:
        require_unicode(text)
    return batch


def too_small(spec: Spec, vocab_size: int, limits: Limits) -> SizeError:
    """Make the error for a vocabulary size below the trainer's minimum."""
    return SizeError(
        f"{spec.text} needs a vocabulary size of at least {limits.minimum:,} on this text "
        f"({limits.explanation}), and {vocab_size:,} is below that minimum. "
        "Raise --vocab-size; `harness probe` gives the whole range."
    )


def unknown_id(name: str, id: int, vocab_size: int) -> InputError:
    """Make the error for an id that has no token."""
    return InputError(
        f"The id {id} is out of range for {name}, which has {vocab_size:,} tokens. "
        "Decode with the tokenizer that made the ids."
    )


def check_ids(name: str, ids: Sequence[int], vocab_size: int) -> None:
    """Raise InputError unless every id is from 0 to `vocab_size - 1`."""
    for extreme in (min(ids, default=0), max(ids, default=0)):
        if not 0 <= extreme < vocab_size:
            raise unknown_id(name, extreme, vocab_size)
