"""A rank table behind the Tokenizer protocol."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import tiktoken

from harness.abilities import Engine
from harness.base.text import require_unicode
from harness.bpe.patterns import described
from harness.bpe.replay import last_split
from harness.errors import RunError
from harness.protocol import BaseTokenizer

from ..common import checked_batch, unknown_id
from .rank_file import RankTable, write_table

_WORTH_AN_ARRAY = 200
_NEVER_CRASHES = 500_000


class TiktokenTokenizer(BaseTokenizer):
    """Runs a rank table with tiktoken."""

    def __init__(self, name: str, table: RankTable) -> None:
        self.name = name
        self.table = table
        self.special_tokens = table.special
        # n_vocab would count the unused ids too.
        self.vocab_size = len(table.ranks) + len(set(table.special.values()))

    @cached_property
    def _encoding(self) -> tiktoken.Encoding:
        """Built on first use: a table that is only saved or shrunk never needs it."""
        table = self.table
        return tiktoken.Encoding(
            self.name,
            pat_str=table.pattern,
            mergeable_ranks=table.ranks,
            special_tokens=table.special,
        )

    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        require_unicode(text)
        return self._encode_valid(text, allow_special)

    def _encode_valid(self, text: str, allow_special: bool = False) -> list[int]:
        longest = self.table.longest_run
        if longest and len(text) > longest:
            parts = _split_long_runs(text, longest)
            return [id for part in parts for id in self._encode(part, allow_special)]
        return self._encode(text, allow_special)

    def _encode(self, text: str, allow_special: bool) -> list[int]:
        try:
            if allow_special:
                return self._encoding.encode(text, allowed_special="all")
            return self._encoding.encode_ordinary(text)
        except (KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException as error:  # A Rust panic is no Exception.
            raise RunError(
                f"tiktoken crashed ({error}), as it does on a run of about a million spaces. "
                "Shorten the run, or use another tokenizer."
            ) from error

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        # The library's batch call is slower than this on short texts.
        return [self._encode_valid(text) for text in checked_batch(texts)]

    def encode_flat(self, texts: Sequence[str]) -> tuple[Any, Any]:
        import numpy as np

        from harness.base.arrays import lengths_of

        # Skipping the lists saves a fifth of the time, unless the texts are short.
        lengths = lengths_of(texts)
        may_have_long_run = (lengths > (self.table.longest_run or _NEVER_CRASHES)).any()
        if may_have_long_run or lengths.sum() <= _WORTH_AN_ARRAY * len(texts):
            return super().encode_flat(texts)
        encode = partial(self._encoding.encode_to_numpy, disallowed_special=())
        arrays = list(map(encode, checked_batch(texts)))
        return np.concatenate(arrays, dtype=np.int64), lengths_of(arrays)

    def engine(self) -> Engine | None:
        from ..engines import engine_for_ranks

        return engine_for_ranks(self.table)

    def decode(self, ids: Sequence[int]) -> str:
        try:
            return self._encoding.decode(ids)
        except (KeyError, OverflowError):
            unknown = min(set(ids).difference(self.token_ids()))
            raise unknown_id(self.name, unknown, self.vocab_size) from None

    def token_bytes(self, id: int) -> bytes:
        try:
            return self._encoding.decode_single_token_bytes(id)
        except (KeyError, OverflowError):
            raise unknown_id(self.name, id, self.vocab_size) from None

    def token_ids(self) -> Iterable[int]:
        return {*self.table.ranks.values(), *self.table.special.values()}

    def pre_tokens(self, text: str) -> list[bytes] | None:
        import regex

        # Version 1 reads `&&` in a character class as tiktoken does.
        flags = regex.V1 if "&&" in self.table.pattern else 0
        return [match[0].encode() for match in regex.finditer(self.table.pattern, text, flags)]

    def pipeline(self) -> Mapping[str, str]:
        return {"pattern": described(self.table.pattern), "normalize": "none"}

    def merge_rank(self, left: bytes, right: bytes) -> int | None:
        return self.table.ranks.get(left + right)

    def merges(self) -> list[tuple[int, int, int]] | None:
        ranks = self.table.ranks
        found = []
        for token in sorted((token for token in ranks if len(token) > 1), key=ranks.__getitem__):
            parts = last_split([bytes([byte]) for byte in token], ranks)
            left, right = (ranks[part] for part in parts) if parts else (-1, -1)
            found.append((left, right, ranks[token]))
        return found

    def save(self, folder: str | Path) -> None:
        write_table(self.table, Path(folder))


def _split_long_runs(text: str, longest: int) -> list[str]:
    """Split a text inside each run of spaces, or of other characters, that is too long.

    >>> _split_long_runs("a bbbbb c", 2)
    ['a bb', 'bb', 'b c']
    """
    runs = re.finditer(rf"(?<!\S)\S{{{longest},}}|(?<!\s)\s{{{longest},}}", text)
    boundaries = [0]
    for run in runs:
        boundaries += range(run.start() + longest, run.end(), longest)
    boundaries.append(len(text))
    return [text[start:end] for start, end in pairwise(boundaries)]
