"""The cache of finished work. An entry is one zip file whose comment is its checksum."""

import hashlib
import io
import os
import zipfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from harness.base import progress
from harness.base.files import cache_folder, write_atomically
from harness.base.option import byte_count
from harness.errors import InputError, StorageError

Files = Mapping[str, bytes]

DEFAULT_LIMIT = 1_000_000_000
# HARNESS_CACHE may name a folder with other things in it, so our files are known by their names.
WORK = "work/" + "[0-9a-f]" * 16 + ".zip"
DOWNLOADS = "sources/" + "[0-9a-f]" * 64
_CHECKSUM_BYTES = 64


def size_limit() -> int:
    """Return the most bytes of finished work to keep, which HARNESS_CACHE_LIMIT sets."""
    setting = os.environ.get("HARNESS_CACHE_LIMIT")
    if not setting:
        return DEFAULT_LIMIT
    with suppress(InputError, ValueError):
        limit = byte_count(setting)
        if limit >= 0:
            return limit
    raise InputError(f"HARNESS_CACHE_LIMIT is {setting!r}. Set it to bytes, such as 500M or 2G.")


def cached_files(pattern: str) -> dict[Path, int]:
    """Return the sizes of the cache's `WORK` or `DOWNLOADS`, the one longest unused first."""
    return file_sizes(cache_folder().glob(pattern))


def file_sizes(paths: Iterable[Path]) -> dict[Path, int]:
    """Return the size of each file that still exists, the oldest first."""
    found = []
    for path in paths:
        with suppress(OSError):  # Another run may be removing it.
            status = path.stat()
            found.append((status.st_mtime_ns, path, status.st_size))
    return {path: size for _, path, size in sorted(found)}


def read_entry(path: Path) -> Files | None:
    """Return the files of an entry, or None if it is missing or damaged."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    # The zip's own checksums cover neither its names nor its index.
    if _checksum(path, content) != content[-_CHECKSUM_BYTES:]:
        progress.announce(f"The cache entry {path} is damaged, so its work is done again.")
        return None
    with suppress(OSError):
        os.utime(path)
    with zipfile.ZipFile(io.BytesIO(content)) as entry:
        return {name: entry.read(name) for name in entry.namelist()}


def write_entry(path: Path, files: Files) -> None:
    """Write files as one entry. Raises StorageError if the folder cannot be written."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as entry:
        for name, content in files.items():
            entry.writestr(name, content)
        entry.comment = bytes(_CHECKSUM_BYTES)
    buffer.seek(-_CHECKSUM_BYTES, os.SEEK_END)
    buffer.write(_checksum(path, buffer.getvalue()))
    write_atomically(path, buffer.getvalue())


def _checksum(path: Path, content: bytes) -> bytes:
    checksum = hashlib.sha256(path.stem.encode())
    checksum.update(memoryview(content)[:-_CHECKSUM_BYTES])
    return checksum.hexdigest().encode()


class Cache:
    """Stores sets of files by key. When it is not `enabled`, it stores and finds nothing."""

    def __init__(self, enabled: bool) -> None:
        self._folder = cache_folder() / "work" if enabled else None
        self._limit = size_limit()

    def has(self, key: str) -> bool:
        """Say whether there is an entry under `key`, without reading it."""
        return self._folder is not None and os.path.exists(self._folder / f"{key}.zip")

    def get(self, key: str) -> Files | None:
        """Return the files stored under `key`, or None if there are none or they are damaged."""
        if self._folder is None:
            return None
        return read_entry(self._folder / f"{key}.zip")

    def put(self, key: str, files: Files) -> None:
        """Store `files` under `key`. A cache that cannot be written says so and turns off."""
        if self._folder is None:
            return
        try:
            write_entry(self._folder / f"{key}.zip", files)
        except StorageError as error:
            progress.announce(f"{error} Going on without the cache.")
            self._folder = None
        else:
            self._trim()

    def get_or_make(self, key: str, make: Callable[[], Files]) -> Files:
        """Return the files under `key`, after making and storing them if there are none."""
        files = self.get(key)
        if files is None:
            files = make()
            self.put(key, files)
        return files

    def _trim(self) -> None:
        """Remove the entries that were unused longest, until the rest are within the limit."""
        sizes = cached_files(WORK)
        excess = sum(sizes.values()) - self._limit
        for path, size in sizes.items():
            if excess <= 0:
                break
            excess -= size
            with suppress(OSError):
                path.unlink()
