"""A production tokenizer on the local BPE's kernels: the `Engine` of the built-in adapters."""

import json
from collections.abc import Collection
from typing import Any

import numpy as np

from harness.base.work_cache import Files
from harness.bpe.fast.chunks import MAX_BYTES
from harness.bpe.fast.composing import composed
from harness.bpe.fast.vocabulary import Vocabulary, as_files, from_files
from harness.bpe.fast.workspace import Workspaces

LONGEST_RUN = 100_000
"""tiktoken crashes on a run of about a million spaces, and a row must end alike with either."""


class CompiledEngine:
    """Encodes with a compiled vocabulary. Threads can share it."""

    name = "harness"

    def __init__(
        self, vocabulary: Vocabulary, reserved: Collection[str] = (), longest_run: int = LONGEST_RUN
    ) -> None:
        self.vocabulary = vocabulary
        self.reserved = reserved
        self.longest_run = longest_run
        self._workspaces = Workspaces(vocabulary)

    def files(self) -> Files:
        """Give the files that `from_files` reads."""
        traits = json.dumps([list(self.reserved), self.longest_run])
        return {"traits.json": traits.encode(), **as_files(self.vocabulary)}

    @classmethod
    def from_files(cls, files: Files) -> "CompiledEngine | None":
        """Load an engine, or return None if its tables are not valid."""
        vocabulary = from_files(files)
        return cls(vocabulary, *json.loads(files["traits.json"])) if vocabulary else None

    def normalize(self, joined: bytes) -> bytes:
        """Rewrite texts as the tokenizer's library does before it splits them."""
        nfc = self.vocabulary.nfc
        return composed(joined, nfc) if len(nfc) else joined

    def roundtrip(self, joined: bytes, decode: bool = True) -> tuple[Any, Any, bytes]:
        """Encode and decode texts that are joined by NUL, as `Engine` describes."""
        text = joined.replace(b"\0", b"")
        nuls = np.flatnonzero(np.frombuffer(joined, np.uint8) == 0)
        text_ends = np.append(nuls - np.arange(len(nuls)), len(text))
        if len(text) > MAX_BYTES:  # Texts that do not come back go to the library.
            return np.empty(0, np.int64), np.zeros_like(text_ends), bytes(len(nuls))
        with self._workspaces.one_for(len(joined) + 1) as workspace:
            workspace.chunk.split(text, text_ends)
            ids, id_ends = workspace.encode(len(text_ends))
            decode = decode or workspace.has_dropped
        tokens = self.vocabulary.tokens
        decoded = joined
        if decode and tokens.decode(ids, len(text)) != text:
            each = np.split(ids, id_ends[:-1])
            decoded = b"\0".join(tokens.decode(own, len(text)) for own in each)
        return ids.astype(np.int64), np.diff(id_ends.astype(np.int64), prepend=0), decoded

    def encode(self, joined: bytes) -> tuple[Any, Any, bytes]:
        """Do as `roundtrip` does, but decode only if the kernels dropped some of the text."""
        return self.roundtrip(joined, decode=False)
