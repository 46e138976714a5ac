"""Finished work, kept by everything that decided it. An entry is one checksummed zip file."""

import hashlib
import inspect
import io
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import harness
from harness import progress
from harness.errors import StorageError
from harness.files import cache_folder, write_atomically
from harness.hashing import digest_of
from harness.registry import adapter, library_versions
from harness.version import VERSION

Files = Mapping[str, bytes]


@cache
def _code_digest(kind: str) -> str:
    """The version number alone would miss a change in an editable install."""
    own = Path(harness.__file__).parent.rglob("*.py")
    adapters = Path(inspect.getfile(type(adapter(kind)))).parent.glob("*.py")
    return hashlib.sha256(
        b"".join(path.read_bytes() for path in sorted({*own, *adapters}))
    ).hexdigest()


def entry_key(kind: str, *inputs: object) -> str:
    return digest_of(kind, library_versions(kind), VERSION, _code_digest(kind), *inputs)


class Cache:
    def __init__(self, enabled: bool) -> None:
        self._folder = cache_folder() / "work" if enabled else None

    def get(self, key: str) -> Files | None:
        if self._folder is None:
            return None
        path = self._folder / f"{key}.zip"
        try:
            content = path.read_bytes()
        except OSError:
            return None
        # The zip's own checksums cover neither its names nor its index.
        archive, checksum = content[:-32], content[-32:]
        if hashlib.sha256(key.encode() + archive).digest() != checksum:
            progress.announce(f"The cache entry {path} is damaged, so its work is done again.")
            return None
        with zipfile.ZipFile(io.BytesIO(archive)) as entry:
            return {name: entry.read(name) for name in entry.namelist()}

    def put(self, key: str, files: Files) -> None:
        if self._folder is None:
            return
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as entry:
            for name, content in files.items():
                entry.writestr(name, content)
        archive = buffer.getvalue()
        try:
            checksum = hashlib.sha256(key.encode() + archive).digest()
            write_atomically(self._folder / f"{key}.zip", archive + checksum)
        except StorageError as error:
            progress.announce(f"{error} Going on without the cache.")
            self._folder = None


def read_folder(folder: Path) -> dict[str, bytes]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_folder(folder: Path, files: Files) -> None:
    for name, content in files.items():
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise StorageError(f"A stored file is named {name!r}. Delete {cache_folder()}.")
        write_atomically(folder / name, content)
