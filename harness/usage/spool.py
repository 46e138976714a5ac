"""Rows of plain values that wait in a scratch file, so that memory need not hold them."""

import marshal
import os
from collections.abc import Iterator
from typing import IO, Any

_BATCH = 1000


class Spool:
    """Takes rows, and gives them back in their order."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._batch: list[tuple[Any, ...]] = []

    def add(self, row: tuple[Any, ...]) -> None:
        self._batch.append(row)
        if len(self._batch) >= _BATCH:
            self.flush()

    def flush(self) -> None:
        # As one string of bytes, a batch is read back with one call to the file.
        marshal.dump(marshal.dumps(self._batch), self._file)
        self._batch = []

    def rows(self) -> Iterator[tuple[Any, ...]]:
        end = self._file.seek(0, os.SEEK_END)
        self._file.seek(0)
        while self._file.tell() < end:
            yield from marshal.loads(marshal.load(self._file))
        yield from self._batch
