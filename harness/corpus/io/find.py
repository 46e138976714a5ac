"""From what the user named to a list of files, and a reason for each one left out."""

import fnmatch
import os
import re
import shutil
import stat
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import IO, BinaryIO

from harness.base.files import writing
from harness.corpus.document import Skipped
from harness.corpus.io.exclude import Exclusions
from harness.corpus.io.gitignore import GitIgnore
from harness.corpus.io.read_options import CorpusPath, ReadOptions
from harness.errors import InputError, did_you_mean

STDIN_NAME = "<stdin>"
EXCLUDED = "it matches --exclude"
IGNORED = "git ignores it"
_WILDCARD = re.compile(r"[*?[]")
# These mean something else in another process, even when they lead to a regular file.
_DESCRIPTOR = re.compile(r"/dev/stdin|/dev/fd/\d+|/proc/self/fd/\d+")

Identity = tuple[int, int]


@dataclass(frozen=True)
class InputFile:
    """A file to read."""

    path: str
    """Absolute, for any process to open."""
    name: str
    """As the user would write it."""
    size: int
    language: str | None = None
    named: bool = True
    """Whether the user named this very file, and not a folder or glob that holds it."""
    member: int | None = None
    """For a file inside the zip at `path`: its position among the zip's entries."""
    extracted_as: str | None = None
    """For the text of a document, or a sheet of one: the format in which it was written out."""

    @contextmanager
    def open(self, buffering: int = -1) -> Iterator[IO[bytes]]:
        """Open the file's bytes. Any fault, a damaged zip's too, is an OSError."""
        if self.member is None:
            with open(self.path, "rb", buffering) as stream:
                yield stream
            return
        try:
            archive = open_zip(self.path)
            with archive.open(archive.infolist()[self.member]) as member:
                yield member
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise OSError(f"the zip is damaged ({error})") from error


def open_zip(path: str) -> zipfile.ZipFile:
    """Open a zip, or return it if it is open: reading its index for each member would be slow."""
    status = os.stat(path)
    return _open_zip(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _open_zip(path: str, *version: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


@dataclass(frozen=True)
class FileList:
    """The files that some paths stand for, and those that were passed over."""

    files: tuple[InputFile, ...]
    skipped: tuple[Skipped, ...]
    exclusions: Exclusions = field(default_factory=Exclusions)
    """These apply to the members of a zip too."""


def find_files(
    sources: Iterable[CorpusPath],
    scratch: Path,
    options: ReadOptions | None = None,
    gitignore: bool = False,
) -> FileList:
    """Every file of `sources` once, in their order and then by name. Pipes go to `scratch`.

    The `options` say what to exclude. With `gitignore`, folders and globs follow `.gitignore`.
    """
    exclusions = Exclusions(options.exclude if options else ())
    search = _Search(scratch, exclusions, gitignore)
    for source in sources:
        search.add(source)
    return FileList(tuple(search.files.values()), tuple(dict.fromkeys(search.skipped)), exclusions)


def names_several(path: str) -> bool:
    """Say whether a path is a folder or a glob."""
    is_glob = bool(_WILDCARD.search(path)) and not os.path.lexists(path)
    return is_glob or os.path.isdir(os.path.expanduser(path))


def unreadable(error: OSError) -> str:
    """Return the reason to list for a file that could not be opened."""
    return f"unreadable: {error.strerror or error}"


class _Search:
    def __init__(self, scratch: Path, exclusions: Exclusions, gitignore: bool) -> None:
        self.scratch = scratch
        self._exclusions = exclusions
        self._follows_git = gitignore
        self.files: dict[Identity | str, InputFile] = {}
        self.skipped: list[Skipped] = []
        self._language: str | None = None
        self._folders: dict[Identity, str] = {}
        self._start = ""
        self._here = os.getcwd()
        self._git: GitIgnore | None = None

    def add(self, source: CorpusPath) -> None:
        self._language = source.language
        self._folders = {}
        path = source.path if os.path.lexists(source.path) else os.path.expanduser(source.path)
        if path == "-":
            self._add_pipe(path, STDIN_NAME)
        elif os.path.isdir(path):
            self._start_in(path)
            self._add_path(path, named=True)
        elif os.path.lexists(path):
            if self._exclusions.excludes(path):
                self._skip(path, EXCLUDED)
            else:
                self._add_path(path, named=True)
        elif _WILDCARD.search(path):
            self._add_glob(path)
        else:
            raise _not_found_error(path)

    def _start_in(self, folder: str) -> None:
        """The user asked for this folder, so no rule leaves out it or those that hold it."""
        self._start = folder
        self._git = GitIgnore(folder) if self._follows_git else None

    def _admits(self, path: str, hidden_too: bool = False) -> bool:
        """Say whether to take an entry of a folder. If not, it is listed with the reason."""
        is_excluded = self._exclusions.excludes(path, self._start)
        if os.path.basename(path).startswith(".") and not hidden_too:
            self._skip(path, "hidden")
        elif is_excluded:
            self._skip(path, EXCLUDED)
        elif self._git and self._git.ignores(path):
            self._skip(path, IGNORED)
        else:
            return True
        return False

    def _add_glob(self, pattern: str) -> None:
        before = len(self.skipped)
        self._start_in(os.path.dirname(_WILDCARD.split(pattern)[0]))
        root = Path(pattern).anchor
        parts = Path(pattern).relative_to(root).parts
        found = set(self._matches(root, parts, frozenset()))
        # The order of files decides ties in training, so it must not depend on the separator.
        matches = sorted(found, key=lambda match: match.replace(os.sep, "/"))
        if not matches and len(self.skipped) == before:
            raise InputError(
                f"No file matches {shown(pattern)}. `*` stays within one folder; "
                "`**/` looks in the folders below too."
            )
        for match in matches:
            self._add_path(match, named=False)

    def _matches(self, at: str, parts: tuple[str, ...], above: frozenset[str]) -> Iterator[str]:
        """Unlike the glob module, this says what it passes over, and stops at a looping link."""
        if not parts or parts == ("**",):
            yield at or "."
            return
        if not os.path.isdir(at or "."):
            return
        part, rest = parts[0], parts[1:]
        literal = os.path.join(at, part)
        if not _WILDCARD.search(part) or (rest and os.path.lexists(literal)):
            is_asked_for = Path(self._start).is_relative_to(literal)
            if not os.path.lexists(literal):
                return
            if is_asked_for or self._admits(literal, hidden_too=True):
                yield from self._matches(literal, rest, above)
            return
        if part == "**":
            real = os.path.realpath(at)
            if real in above:
                self._skip(at, "a looping link")
                return
            yield from self._matches(at, rest, above)
            rest = parts
            above = above | {real}
        for name in self._list(at):
            path = os.path.join(at, name)
            if not _fits(name, part) or (rest and not os.path.isdir(path)):
                continue
            if self._admits(path, hidden_too=part.startswith(".")):
                yield from self._matches(path, rest, above)

    def _add_path(self, path: str, named: bool) -> None:
        # A stack, so that no depth of folders can exhaust Python's own.
        waiting = [path]
        while waiting:
            entries = self._visit(waiting.pop(), named)
            waiting.extend(reversed(entries))
            named = False

    def _visit(self, path: str, named: bool) -> list[str]:
        """Take a file, or return what a folder holds."""
        try:
            status = os.stat(path)
        except OSError as error:
            self._skip(path, _why_stat_failed(path, error))
            return []
        identity = (status.st_dev, status.st_ino)
        if stat.S_ISDIR(status.st_mode):
            return self._enter(path, identity)
        if named and (stat.S_ISFIFO(status.st_mode) or _DESCRIPTOR.fullmatch(path)):
            self._add_pipe("-" if path == "/dev/stdin" else path, shown(path))
        elif not stat.S_ISREG(status.st_mode):
            self._skip(path, "not a regular file")
        else:
            # Some network file systems give every file the number 0.
            key = identity if status.st_ino else os.path.realpath(path)
            if self._is_new(key, path):
                absolute = os.path.join(self._here, path)
                size = status.st_size
                self.files[key] = InputFile(absolute, shown(path), size, self._language, named)
        return []

    def _enter(self, folder: str, identity: Identity) -> list[str]:
        _, inode = identity
        first = self._folders.get(identity)
        if inode and first is not None:
            looping = Path(first) in Path(folder).parents
            self._skip(folder, "a looping link" if looping else f"a repeat of {shown(first)}")
            return []
        self._folders[identity] = folder
        start = "" if folder == "." else folder
        paths = [os.path.join(start, name) for name in self._list(folder)]
        return [path for path in paths if self._admits(path)]

    def _list(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(folder or "."))
        except OSError as error:
            self._skip(folder, unreadable(error))
            return []

    def _is_new(self, key: Identity | str, path: str) -> bool:
        first = self.files.get(key)
        if first is None:
            return True
        self._skip(path, f"a repeat of {first.name}, which is read once")
        self.files[key] = replace(first, language=first.language or self._language)
        return False

    def _add_pipe(self, path: str, name: str) -> None:
        """A pipe can be read only once, and by one process, so keep a copy."""
        if not self._is_new(path, name):
            return
        if path != "-":
            try:
                with open(path, "rb") as pipe:
                    copy = self._spool(pipe)
            except OSError as error:
                raise InputError(f"{name} is {unreadable(error)}.") from error
        elif sys.stdin is None:
            raise InputError("Standard input is closed. Pipe text in, or name a file.")
        else:
            copy = self._spool(sys.stdin.buffer)
        self.files[path] = InputFile(copy, name, os.path.getsize(copy), self._language)

    def _spool(self, pipe: BinaryIO) -> str:
        with writing(self.scratch):
            self.scratch.mkdir(parents=True, exist_ok=True)
            descriptor, copy = tempfile.mkstemp(prefix="piped-", dir=self.scratch)
            with open(descriptor, "wb") as stream:
                shutil.copyfileobj(pipe, stream)
        return os.path.abspath(copy)

    def _skip(self, path: str, reason: str) -> None:
        self.skipped.append(Skipped(shown(path), reason))


def _fits(name: str, pattern: str) -> bool:
    """Match as a shell does, but with the extensions in any letter case."""

    def lower_extensions(text: str) -> str:
        stem, dot, extensions = text.partition(".")
        return stem + dot + extensions.lower()

    if fnmatch.fnmatchcase(name, pattern):
        return True
    return fnmatch.fnmatchcase(lower_extensions(name), lower_extensions(pattern))


def shown(path: str) -> str:
    """Return a name that is safe to print, even if the file system's is not UTF-8."""
    if path.isprintable():
        return path
    text = os.fsencode(path).decode(errors="backslashreplace")
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda control: f"\\x{ord(control[0]):02x}", text)


def _why_stat_failed(path: str, error: OSError) -> str:
    if not os.path.islink(path) or isinstance(error, PermissionError):
        return unreadable(error)
    return "a broken link" if isinstance(error, FileNotFoundError) else "a looping link"


def _not_found_error(path: str) -> InputError:
    wrong = Path(path)
    while wrong.parent != wrong and not os.path.lexists(wrong.parent):
        wrong = wrong.parent
    try:
        suggestion = did_you_mean(wrong.name, os.listdir(wrong.parent))
    except (OSError, ValueError):
        suggestion = ""
    if suggestion and wrong.parent != Path():
        suggestion = suggestion.replace("mean ", f"mean {os.path.join(wrong.parent, '')}", 1)
    advice = suggestion or ' Name a file, a folder, a glob, or "-" for standard input.'
    return InputError(shown(f"There is no file or folder {path or repr(path)}.{advice}"))
