"""Writing that leaves a whole file or none, and where the cache lives."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from harness.errors import InputError, StorageError

SCRATCH_PREFIX = ".harness.tmp-"
STAGING_PREFIX = ".harness-"
"""For a scratch folder inside another, such as the one that `--out` names."""
PARTIAL_FILES = ".*." + "[0-9a-f]" * 8 + ".partial"
"""Matches the files that `atomic_file` has not finished."""


def as_path(given: object, argument: str) -> str:
    """Take a Python caller's path as a string, and refuse any other type by the argument's name."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{argument} must be a path, not {type(given).__name__}.")
    return str(os.fspath(given))


def file_name_notes(text: str) -> list[str]:
    """Point to `--file`, if a text that was typed is a file's name."""
    note = f"{text} is taken as written. To read that file, use --file."
    return [note] if os.path.isfile(text) else []


def cache_folder() -> Path:
    chosen = os.environ.get("HARNESS_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else own_cache_folder()


def own_cache_folder() -> Path:
    """The user's own cache. Unlike the one that HARNESS_CACHE names, nobody else writes to it."""
    import platformdirs

    return platformdirs.user_cache_path("tokenizer-harness")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write `path` into an error that says what to do."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            cause = "the disk is full. Free some space, or write elsewhere"
        else:
            cause = f"{error.strerror or error}. Write elsewhere"
        raise StorageError(
            f"Cannot write {path}: {cause} (--out moves output, HARNESS_CACHE the cache, "
            "TMPDIR scratch files)."
        ) from error


def require_writable(folder: Path) -> None:
    """Find out before any work whether files can be written in `folder`, which need not exist."""
    with writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the name `path` only once it is complete."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as stream:
                yield stream
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, content: str | bytes) -> None:
    with atomic_file(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def scratch_folder(inside: Path | None = None) -> Iterator[Path]:
    """A private folder that is removed afterwards, whatever happens."""
    with writing(inside or Path("a temporary folder")):
        if inside:
            inside.mkdir(parents=True, exist_ok=True)
        prefix = STAGING_PREFIX if inside else SCRATCH_PREFIX
        folder = Path(tempfile.mkdtemp(prefix=prefix, dir=inside))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def replace_files(folder: Path, files: Mapping[str, bytes], stale: Iterable[str] = ()) -> None:
    """Write files that belong together. None is replaced until all have been written."""
    with scratch_folder(folder) as staging, writing(folder):
        for number, content in enumerate(files.values()):
            (staging / str(number)).write_bytes(content)
        for number, name in enumerate(files):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / str(number)).replace(folder / name)
        for name in set(stale) - set(files):
            (folder / name).unlink(missing_ok=True)
