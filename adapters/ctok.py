"""Claude's token counts, as the package ctok rebuilds them."""

import json
import re
import sys
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from harness.base.files import write_atomically
from harness.base.shell import shell_command
from harness.base.text import require_unicode
from harness.errors import InputError, UnavailableError
from harness.protocol import Adapter, Spec, TokenCounter

from .common import read_json

_CTOK_VERSIONS = {"claude-3": "3.0", "claude-4.7": "4.7"}
_FILE_NAME = "ctok.json"
_FILE_VERSION = 1
_FRAME_TOKEN = "⟨pad⟩"
_ESCAPED_BYTE = re.compile("⟨0x([0-9A-F]{2})⟩".encode())


class ClaudeCounter(TokenCounter):
    """Counts as one generation of Claude does, leaving out the frame of the message."""

    def __init__(self, name: str, generation: str) -> None:
        self.name = name
        self.generation = generation

    def count(self, text: str) -> int:
        return len(self._tokens(text))

    def possible_cut(self, text: str) -> list[bytes]:
        """Return ctok's tokens, with its marks for the ends of words and for capitals."""
        return list(map(_bytes_of, self._tokens(text)))

    def _tokens(self, text: str) -> list[str]:
        import ctok

        require_unicode(text)
        # For no text at all, ctok gives a token that belongs to the frame.
        tokens = ctok.tokenize(text, _CTOK_VERSIONS[self.generation]) if text else []
        return [token for token in tokens if token != _FRAME_TOKEN]

    def save(self, folder: str | Path) -> None:
        """Write the generation's name. The vocabulary stays in ctok."""
        content = {"version": _FILE_VERSION, "generation": self.generation}
        write_atomically(Path(folder, _FILE_NAME), json.dumps(content) + "\n")


class CtokAdapter(Adapter):
    """The `ctok` kind, which is behind the names `claude-3` and `claude-4.7`."""

    summary = "Claude's counts, unofficially rebuilt; it has no ids"
    libraries = ("ctok",)
    slow_encoder = True
    notice = (
        "Claude's counts come from ctok, by Sander Land. It is unofficial: Anthropic publishes no "
        "tokenizer."
    )

    def names(self) -> Sequence[str]:
        return list(_CTOK_VERSIONS)

    def recognises(self, path: Path) -> bool:
        return (path / _FILE_NAME).is_file()

    def fetch(self, spec: Spec) -> Spec:
        if not find_spec("ctok"):
            install = [sys.executable, "-m", "pip", "install", "--ignore-requires-python", "ctok"]
            raise UnavailableError(
                "Claude's counts need the package ctok. It asks for Python 3.12, but runs on 3.11 "
                f"too. Install it with: {shell_command(install)}"
            )
        return spec

    def load(self, spec: Spec) -> ClaudeCounter:
        return ClaudeCounter(spec.text, self.fingerprint(self.fetch(spec)))

    def fingerprint(self, spec: Spec) -> str:
        source = str(spec.source)
        return source if source in _CTOK_VERSIONS else _saved_in(source)


@lru_cache(20_000)
def _bytes_of(token: str) -> bytes:
    return _ESCAPED_BYTE.sub(lambda escape: bytes([int(escape[1], 16)]), token.encode())


def _saved_in(folder: str) -> str:
    names = " or ".join(_CTOK_VERSIONS)
    path = Path(folder, _FILE_NAME)
    if not path.is_file():
        raise UnavailableError(f"ctok has no tokenizer {folder}. Give {names}.")
    saved = read_json(path)
    if saved.get("version") != _FILE_VERSION or str(saved.get("generation")) not in _CTOK_VERSIONS:
        raise InputError(f"{path} is damaged, or a newer tokenizer-harness wrote it. Give {names}.")
    return str(saved["generation"])
