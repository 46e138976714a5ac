"""Reading and writing tiktoken's rank files: a base64 token and its rank on each line.

tiktoken's own reader is not used: it caches by path, and accepts tables that crash its encoder.
"""

import binascii
import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.base.files import write_atomically
from harness.base.text import show_bytes
from harness.bpe.model import Model
from harness.bpe.patterns import PATTERNS, WHOLE_TEXT, expression
from harness.catalog.production import entry_with_hash, production_tokenizers
from harness.errors import InputError, did_you_mean

from ..common import read_file, read_json, wrong_file

EXPECTED = "a tiktoken rank file"
_FORMAT = "harness-tiktoken"
_VERSION = 1
_EMPTY_TOKEN = b"="
_PATTERN_BY_HASH = {
    "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930": "gpt2",
    "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069": "gpt2",
    "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7": "cl100k",
    "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d": "o200k",
}


@dataclass(frozen=True)
class RankTable:
    """All that tiktoken needs: each token's rank, the split pattern and the special tokens."""

    ranks: dict[bytes, int]
    pattern: str
    special: dict[str, int] = field(default_factory=dict)
    longest_run: int | None = None
    """Meta's and Moonshot's code splits a longer run of spaces, or of other characters, first."""
    published: bytes | None = field(default=None, repr=False, compare=False)
    """The file that the ranks came from, if it is known to be what `content` would write."""

    @cached_property
    def content(self) -> bytes:
        """The table as a rank file."""
        if self.published:
            return self.published
        lines = []
        for token in sorted(self.ranks, key=self.ranks.__getitem__):
            encoded = binascii.b2a_base64(token, newline=False) or _EMPTY_TOKEN
            lines.append(b"%s %d\n" % (encoded, self.ranks[token]))
        return b"".join(lines)


def published_ranks(content: bytes) -> dict[bytes, int]:
    """Read a rank file that is known by its hash to be valid, in a third of the usual time."""
    fields = content.split()
    tokens = map(binascii.a2b_base64, fields[0::2])
    ranks = map(int, fields[1::2])
    return dict(zip(tokens, ranks, strict=True))


def pattern_text(name_or_pattern: str) -> str:
    """Return the regular expression for a pattern's name. An expression is returned as it is."""
    entry = production_tokenizers().get(name_or_pattern)
    if entry and entry.pattern:
        name_or_pattern = entry.pattern
    if name_or_pattern in PATTERNS:
        return PATTERNS[name_or_pattern] or WHOLE_TEXT
    if not name_or_pattern or name_or_pattern.replace("-", "_").isidentifier():
        raise InputError(
            f"There is no pattern {name_or_pattern!r}.{did_you_mean(name_or_pattern, PATTERNS)} "
            f"Give {', '.join(PATTERNS)} or a regular expression."
        )
    return name_or_pattern


def table_of(model: Model) -> RankTable:
    """Convert a byte-level local BPE into a rank table with the same ids."""
    special = {token: id for id, token in enumerate(model.settings.special)}
    ranks: dict[bytes, int] = {}
    for id in range(len(special), model.vocab_size):
        token = model.token_bytes(id)
        if token in ranks:
            raise InputError(
                f"Two merges make the token {show_bytes(token)!r}, which only the local format "
                "can hold. Remove one."
            )
        ranks[token] = id
    pattern = expression(model.settings.pattern, model.settings.digits)
    return RankTable(ranks, pattern or WHOLE_TEXT, special)


def write_table(table: RankTable, folder: Path) -> None:
    """Write `tokenizer.tiktoken`, and a JSON file beside it with the pattern and special tokens."""
    content = table.content
    companion = {
        "format": _FORMAT,
        "version": _VERSION,
        "sha256": hashlib.sha256(content).hexdigest(),
        "pattern": table.pattern,
        "special_tokens": table.special,
    }
    if table.longest_run:
        companion["longest_run"] = table.longest_run
    write_atomically(folder / "tokenizer.tiktoken", content)
    write_atomically(folder / "tokenizer.tiktoken.json", json.dumps(companion, indent=2) + "\n")


def read_table(path: Path, pattern: str | None) -> RankTable:
    """Read a rank file.

    The file does not say how text is split. The pattern is the one given, else the one in the JSON
    file that `write_table` put beside it, else that of a published file with the same hash.
    """
    content = read_file(path)
    plain, digest = as_published(content)
    entry = entry_with_hash(digest)
    ranks = published_ranks(plain) if entry and entry.pattern else _parse(path, content)
    companion = companion_of(path)
    if companion.exists():
        saved = _read_companion(companion)
        if saved.get("sha256") == digest:
            pattern = pattern_text(pattern or saved["pattern"])
            return RankTable(ranks, pattern, saved["special_tokens"], saved.get("longest_run"))
        if not pattern:
            raise InputError(
                f"{path} was changed or cut off since {companion.name} was written. Export it "
                "again, or add ,pattern=... to load it as it is."
            )
    if not pattern and entry and entry.pattern:
        special = entry.special_tokens(first_id=len(ranks))
        return RankTable(ranks, pattern_text(entry.pattern), special, entry.longest_run, plain)
    pattern = pattern or _PATTERN_BY_HASH.get(digest)
    if not pattern:
        raise InputError(
            f"{path} is a rank file, which does not say how text is split, and counts depend on "
            f"it. Add the pattern: tiktoken:{path},pattern=cl100k (or gpt2, o200k, none, a regex)."
        )
    return RankTable(ranks, pattern_text(pattern))


def companion_of(path: Path) -> Path:
    """Name the JSON file that may stand beside a rank file."""
    return path.with_name(path.name + ".json")


def as_published(content: bytes) -> tuple[bytes, str]:
    """Give a rank file's bytes and their hash. Git on Windows may have changed the line ends."""
    plain = content.replace(b"\r\n", b"\n")
    return plain, hashlib.sha256(plain).hexdigest()


def _read_companion(path: Path) -> dict[str, Any]:
    saved = read_json(path)
    version = saved.get("version")
    if isinstance(version, int) and version > _VERSION:
        raise InputError(f"{path} has the newer version {version}. Upgrade tokenizer-harness.")
    special = saved.get("special_tokens")
    longest_run = saved.get("longest_run", 1)
    is_valid = (
        isinstance(saved.get("pattern"), str)
        and isinstance(special, dict)
        and all(type(id) is int and 0 <= id < 2**31 for id in special.values())
        and type(longest_run) is int
        and 0 < longest_run < 2**31
    )
    if not is_valid:
        raise InputError(f"{path} is damaged. Export the tokenizer again.")
    return saved


def _parse(path: Path, content: bytes) -> dict[bytes, int]:
    def refuse(cause: str) -> InputError:
        return wrong_file(path, EXPECTED, "tiktoken", cause)

    ranks: dict[bytes, int] = {}
    for number, line in enumerate(content.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        if not line.strip():
            continue
        try:
            # Whisper's file has an empty token, written "=". Others write it as nothing.
            if line.startswith(b" ") and line.strip().isdigit():
                line = _EMPTY_TOKEN + line
            encoded, written = line.split()
            if encoded == _EMPTY_TOKEN:
                token = b""
            else:
                token = binascii.a2b_base64(encoded, strict_mode=True)
            rank = int(written)
        except ValueError:
            raise refuse(f"line {number} is not a base64 token and a rank") from None
        if token in ranks or not 0 <= rank < 2**31:
            raise refuse(f"line {number} repeats a token or has an impossible rank")
        ranks[token] = rank
    problem = problem_in(ranks)
    if problem:
        raise refuse(problem)
    return ranks


def problem_in(ranks: dict[bytes, int]) -> str | None:
    """Say what in these ranks would crash tiktoken, or None if they are valid."""
    if len(set(ranks.values())) < len(ranks):
        return "a rank is repeated"
    for byte in range(256):
        if bytes([byte]) not in ranks:
            return f"the byte 0x{byte:02X} is missing"
    return None
