"""tiktoken's named encodings, fetched with a timeout and without harm to its cache."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import tiktoken
import tiktoken.load
import tiktoken.registry

from harness.base.download import fetch, read_if_intact
from harness.catalog.production import tiktoken_cache_path
from harness.errors import UnavailableError

from .rank_file import RankTable, published_ranks

ONE_RANK_FILE = ("r50k_base", "cl100k_base", "o200k_base", "o200k_harmony")
_reader_lock = threading.Lock()


class _FileNeeded(Exception):
    """Stops a constructor at its first file, and carries that file's address and hash."""


def _construct(name: str, read: Callable[[str, str], bytes]) -> dict[str, Any]:
    """Run tiktoken's constructor for an encoding, reading its files with `read`.

    tiktoken has no setting for this, so its own reader is replaced during the call.
    """
    tiktoken.list_encoding_names()
    constructors: Any = tiktoken.registry.ENCODING_CONSTRUCTORS
    loader: Any = tiktoken.load
    with _reader_lock:
        own = loader.read_file_cached

        def read_file_cached(url: str, sha256: str | None = None) -> Any:
            return read(url, sha256) if sha256 else own(url)

        loader.read_file_cached = read_file_cached
        try:
            return dict(constructors[name]())
        finally:
            loader.read_file_cached = own


def _read(name: str, url: str, sha256: str) -> bytes:
    cached = read_if_intact(tiktoken_cache_path(url), sha256)
    try:
        return cached or fetch(url, sha256)
    except UnavailableError as error:
        raise UnavailableError(
            f"The encoding {name} is not cached, and harness {error}. Go online once, or set "
            "TIKTOKEN_CACHE_DIR."
        ) from error


def fetch_encoding(name: str) -> None:
    """Download an encoding's first file, without taking the time to parse it."""

    def stop(url: str, sha256: str) -> bytes:
        raise _FileNeeded(url, sha256)

    try:
        _construct(name, stop)
    except _FileNeeded as needed:
        _read(name, *needed.args)


def named_table(name: str) -> RankTable:
    """Load one of tiktoken's own encodings, such as `o200k_base`."""
    rank_files = []

    def read(url: str, sha256: str) -> bytes:
        if name not in ONE_RANK_FILE:
            return _read(name, url, sha256)
        # tiktoken's own parser is slow, so it is given an empty file.
        rank_files.append(_read(name, url, sha256))
        return b""

    parts = _construct(name, read)
    table = RankTable(parts["mergeable_ranks"], parts["pat_str"], parts["special_tokens"])
    if not rank_files:
        return table
    return replace(table, ranks=published_ranks(rank_files[0]), published=rank_files[0])
