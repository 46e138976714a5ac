"""A BPE as the arrays that the kernels read, and those arrays as files."""

from typing import Any, NamedTuple

import numpy as np

from harness.base.work_cache import Files
from harness.bpe.classes import CODE_POINTS
from harness.bpe.fast.alphabet import Alphabet, alphabet_of
from harness.bpe.fast.arrays import Bytes, Int32s, Int64s
from harness.bpe.fast.merge_table import MergeTable, merge_table_of
from harness.bpe.fast.splitter import Splitting, splitting_of
from harness.bpe.fast.tokens import MOST_TOKENS, Tokens, tokens_of
from harness.bpe.model import Model

_ITEM_TYPES: dict[Any, Any] = {Bytes: np.uint8, Int32s: np.int32, Int64s: np.int64}


class Vocabulary(NamedTuple):
    """All that encoding needs. Of two merges, the one with the lower id goes first."""

    splitting: Splitting
    tokens: Tokens
    alphabet: Alphabet
    table: MergeTable
    size: int
    """Every id is below this."""
    is_in_order: int
    """Whether each merge has a higher id than its parts. Only then may a pre-token be long."""
    nfc: Bytes = np.empty(0, np.uint8)
    """The `nfc_table`, if text is brought to NFC first."""

    def is_valid(self) -> bool:
        """Say whether no text can lead the kernels, which check no bounds, outside an array."""
        return (
            self.size == self.tokens.size < MOST_TOKENS
            and len(self.nfc) in (0, CODE_POINTS)
            and self.splitting.is_valid()
            and self.tokens.is_valid()
            and self.alphabet.is_valid(self.size)
            and self.table.is_valid(self.size)
            and self.is_in_order == self.table.is_in_order()
        )


def vocabulary_of(model: Model) -> Vocabulary:
    """Lay out a local BPE, which has checked its own merges. It takes no pre-token whole."""
    return Vocabulary(
        splitting=splitting_of(model.settings),
        tokens=tokens_of(()),
        alphabet=alphabet_of(model),
        table=merge_table_of(model),
        size=model.vocab_size,
        is_in_order=True,
    )


def as_files(value: Any, name: str = "vocabulary") -> dict[str, bytes]:
    """Give each array and each integer a file, with a name such as `vocabulary.table.slots`."""
    if isinstance(value, np.ndarray):
        return {name: value.tobytes()}
    if isinstance(value, int):
        return {name: b"%d" % value}
    files: dict[str, bytes] = {}
    for field, inner in value._asdict().items():
        files |= as_files(inner, f"{name}.{field}")
    return files


def from_files(files: Files) -> Vocabulary | None:
    """Read what `as_files` gave. Return None unless it is valid."""
    try:
        vocabulary: Vocabulary = _read(files, "vocabulary", Vocabulary)
    except (KeyError, ValueError):
        return None
    return vocabulary if vocabulary.is_valid() else None


def _read(files: Files, name: str, kind: Any) -> Any:
    if kind is int:
        return int(files[name])
    if kind in _ITEM_TYPES:
        return np.frombuffer(files[name], _ITEM_TYPES[kind])
    fields = kind.__annotations__.items()
    return kind._make(_read(files, f"{name}.{field}", inner) for field, inner in fields)
