"""tiktoken's rank files. Its own reader caches by path, and its encoder panics on a bad table."""

import binascii
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from harness.bpe.model import PATTERNS, Model
from harness.errors import InputError, did_you_mean
from harness.files import write_atomically
from harness.text import show_bytes

from .common import read_file, read_json, wrong_file

EXPECTED = "a tiktoken rank file"
_FORMAT, _VERSION = "harness-tiktoken", 1
_WHOLE_TEXT = r"[\s\S]+"
_PATTERN_BY_HASH = {
    "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930": "gpt2",
    "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069": "gpt2",
    "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7": "cl100k",
    "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d": "o200k",
}


@dataclass(frozen=True)
class RankTable:
    ranks: dict[bytes, int]
    pattern: str
    special: dict[str, int] = field(default_factory=dict)


def pattern_text(name_or_pattern: str) -> str:
    if name_or_pattern in PATTERNS:
        return PATTERNS[name_or_pattern] or _WHOLE_TEXT
    if not name_or_pattern or name_or_pattern.isidentifier():
        raise InputError(
            f"There is no pattern {name_or_pattern!r}.{did_you_mean(name_or_pattern, PATTERNS)} "
            f"Give {', '.join(PATTERNS)} or a regular expression."
        )
    return name_or_pattern


def table_of(model: Model) -> RankTable:
    special = {token: id for id, token in enumerate(model.settings.special)}
    ranks: dict[bytes, int] = {}
    for id in range(len(special), model.vocab_size):
        if ranks.setdefault(token := model.token_bytes(id), id) != id:
            raise InputError(
                f"Two merges make the token {show_bytes(token)!r}, which only the local format "
                "can hold. Remove one."
            )
    return RankTable(ranks, pattern_text(model.settings.pattern), special)


def write_table(table: RankTable, folder: Path) -> None:
    by_rank = sorted(table.ranks, key=table.ranks.__getitem__)
    content = b"".join(
        [b"%s %d\n" % (binascii.b2a_base64(t, newline=False), table.ranks[t]) for t in by_rank]
    )
    companion = {
        "format": _FORMAT,
        "version": _VERSION,
        "sha256": hashlib.sha256(content).hexdigest(),
        "pattern": table.pattern,
        "special_tokens": table.special,
    }
    write_atomically(folder / "tokenizer.tiktoken", content)
    write_atomically(folder / "tokenizer.tiktoken.json", json.dumps(companion, indent=2) + "\n")


def read_table(path: Path, pattern: str | None) -> RankTable:
    content = read_file(path)
    ranks = _parse(path, content)
    # Git on Windows may have changed the line ends.
    digest = hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
    companion = path.with_name(path.name + ".json")
    if companion.exists():
        saved_pattern, special, saved_digest = _read_companion(companion)
        if saved_digest == digest:
            return RankTable(ranks, pattern_text(pattern or saved_pattern), special)
        if not pattern:
            raise InputError(
                f"{path} was changed or cut off since {companion.name} was written. Export it "
                "again, or add ,pattern=... to load it as it is."
            )
    if not (pattern := pattern or _PATTERN_BY_HASH.get(digest)):
        raise InputError(
            f"{path} is a rank file, which does not say how text is split, and counts depend on "
            f"it. Add the pattern: tiktoken:{path},pattern=cl100k (or gpt2, o200k, none, a regex)."
        )
    return RankTable(ranks, pattern_text(pattern))


def _read_companion(path: Path) -> tuple[str, dict[str, int], object]:
    saved = read_json(path)
    version, pattern, special = (saved.get(k) for k in ("version", "pattern", "special_tokens"))
    if isinstance(version, int) and version > _VERSION:
        raise InputError(f"{path} has the newer version {version}. Upgrade tokenizer-harness.")
    if not (
        isinstance(pattern, str)
        and isinstance(special, dict)
        and all(type(id) is int and 0 <= id < 2**31 for id in special.values())
    ):
        raise InputError(f"{path} is damaged. Export the tokenizer again.")
    return pattern, special, saved.get("sha256")


def _parse(path: Path, content: bytes) -> dict[bytes, int]:
    def refuse(cause: str) -> InputError:
        return wrong_file(path, EXPECTED, "tiktoken", cause)

    ranks: dict[bytes, int] = {}
    for number, line in enumerate(content.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        if not line.strip():
            continue
        try:
            encoded, written = line.split()
            token, rank = binascii.a2b_base64(encoded, strict_mode=True), int(written)
        except ValueError:
            raise refuse(f"line {number} is not a base64 token and a rank") from None
        if token in ranks or not 0 <= rank < 2**31:
            raise refuse(f"line {number} repeats a token or has an impossible rank")
        ranks[token] = rank
    if len(set(ranks.values())) < len(ranks):
        raise refuse("a rank is repeated")
    if absent := [byte for byte in range(256) if bytes([byte]) not in ranks]:
        raise refuse(f"the byte 0x{absent[0]:02X} is missing")
    return ranks
