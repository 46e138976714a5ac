"""tiktoken's named encodings, fetched with a timeout and without harm to its cache."""

import hashlib
import os
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tiktoken
import tiktoken.load
import tiktoken.registry

from harness.download import fetch, read_if_intact
from harness.errors import UnavailableError

from .rank_file import RankTable

_swapping = threading.Lock()


class _Needs(Exception):
    """Stops a constructor at its first file, and carries that file's address and hash."""


def _construct(name: str, read: Callable[[str, str], bytes]) -> dict[str, Any]:
    """tiktoken has no setting for how files are read, so its reader is swapped for the call."""
    tiktoken.list_encoding_names()
    constructors: Any = tiktoken.registry.ENCODING_CONSTRUCTORS
    loader: Any = tiktoken.load
    with _swapping:
        own = loader.read_file_cached
        loader.read_file_cached = lambda url, sha256=None: read(url, sha256) if sha256 else own(url)
        try:
            return dict(constructors[name]())
        finally:
            loader.read_file_cached = own


def _read(url: str, sha256: str) -> bytes:
    folder = (
        os.environ.get("TIKTOKEN_CACHE_DIR")
        or os.environ.get("DATA_GYM_CACHE_DIR")
        or Path(tempfile.gettempdir(), "data-gym-cache")
    )
    cached = read_if_intact(Path(folder, hashlib.sha1(url.encode()).hexdigest()), sha256)
    try:
        return cached or fetch(url, sha256)
    except UnavailableError as error:
        raise UnavailableError(
            f"It is not cached, and {error}. Go online once, or set TIKTOKEN_CACHE_DIR."
        ) from error


def fetch_encoding(name: str) -> None:
    def stop(url: str, sha256: str) -> bytes:
        raise _Needs(url, sha256)

    try:
        _construct(name, stop)
    except _Needs as needed:
        _read(*needed.args)


def named_table(name: str) -> RankTable:
    parts = _construct(name, _read)
    return RankTable(parts["mergeable_ranks"], parts["pat_str"], parts["special_tokens"])
