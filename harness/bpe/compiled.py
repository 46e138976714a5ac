"""A production tokenizer on the local BPE's kernels: the `Engine` of the built-in adapters."""

import json
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.base.work_cache import Files
from harness.bpe.fast.chunks import capacity_for
from harness.bpe.fast.vocabulary import Vocabulary, as_files, from_files
from harness.bpe.fast.workspace import Workspaces

LONGEST_RUN = 100_000
"""tiktoken crashes on a run of about a million spaces, and a row must end alike with either."""


class CompiledEngine:
    """Encodes with a compiled vocabulary. Threads can share it.

    With `composes`, text is brought to NFC first.
    """

    name = "harness"
    is_shared = True

    def __init__(
        self,
        vocabulary: Vocabulary,
        reserved: Sequence[str] = (),
        longest_run: int = LONGEST_RUN,
        composes: bool = False,
    ) -> None:
        self.vocabulary = vocabulary
        self.reserved = reserved
        self.longest_run = longest_run
        self.normalize = _in_nfc if composes else None
        self._workspaces = Workspaces(vocabulary)

    def files(self) -> Files:
        """Give the files that `from_files` reads."""
        traits = json.dumps([self.reserved, self.longest_run, bool(self.normalize)])
        return {"traits.json": traits.encode(), **as_files(self.vocabulary)}

    @classmethod
    def from_files(cls, files: Files) -> "CompiledEngine | None":
        """Load an engine, or return None if its tables are not valid."""
        vocabulary = from_files(files)
        return cls(vocabulary, *json.loads(files["traits.json"])) if vocabulary else None

    def roundtrip(self, joined: bytes) -> tuple[Any, Any, bytes]:
        """Encode and decode texts that are joined by NUL, as `Engine` describes."""
        # Each NUL is a document of its own, and so takes one id.
        nuls = np.flatnonzero(np.frombuffer(joined, np.uint8) == 0)
        document_ends = np.append(np.add.outer(nuls, (0, 1)), len(joined))
        with self._workspaces.one_for(capacity_for([joined]) + len(document_ends)) as workspace:
            workspace.chunk.split(joined, document_ends)
            ids, id_ends = workspace.encode(len(document_ends))
        decoded = self.vocabulary.tokens.decode(ids, len(joined))
        lengths = np.diff(id_ends, prepend=0)[0::2]
        return np.delete(ids, id_ends[0:-1:2]).astype(np.int64), lengths.astype(np.int64), decoded


def _in_nfc(text: str) -> str:
    """Normalise as `tokenizers` does. It knows fewer marks than Python, and is far slower."""
    if unicodedata.is_normalized("NFC", text):
        return text
    if "\n" in text:
        return "\n".join(map(_in_nfc, text.split("\n")))
    from tokenizers import normalizers

    return str(normalizers.NFC().normalize_str(text))
