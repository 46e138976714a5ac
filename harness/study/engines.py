"""Deciding whether a faster engine counts a row, falling back to the library, and saying which."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from harness.base.figures import listed
from harness.base.option import option
from harness.measure.bulk import EngineDiffers
from harness.study.request import Request
from harness.study.workbench import Workbench
from harness.workers import tasks
from harness.workers.handle import Handle

T = TypeVar("T")

BULK_BYTES = 2_000_000
"""Below this much text, loading an engine takes longer than it saves."""


@dataclass(frozen=True, kw_only=True)
class BulkRequest(Request):
    """A command that may count large text with a faster engine."""

    engine: str = option(
        "auto",
        "With library, large text too is counted by each tokenizer's own library, more slowly.",
        choices=("auto", "library"),
        recorded=False,
    )


class Engines:
    """Runs the bulk counting of a study, and remembers which engine counted each row."""

    def __init__(self, bench: Workbench, request: Request) -> None:
        self._bench = bench
        self.allowed = isinstance(request, BulkRequest) and request.engine == "auto"
        self.used: dict[str, tuple[str, bool]] = {}
        """By row: the engine's name, and whether it agreed with the library."""

    def count(self, handle: Handle, size: int, work: Callable[[Handle], T]) -> T:
        """Run `work`, which counts `size` bytes of text with the handle that it is given.

        If the engine differs from the library, `work` runs again from the start, with the library.
        """
        if not self.allowed or size < BULK_BYTES or handle.tokenizer is not None:
            return work(handle)
        bench, bulk = self._bench, replace(handle, bulk=True)
        naming = bench.local.submit(partial(tasks.engine_name, bulk), handle.spec.text)
        try:
            result, agreed = work(bulk), True
        except EngineDiffers:
            result, agreed = work(handle), False
        if name := naming.result():
            self.used[handle.spec.text] = name, agreed
        return result

    def notes(self, what: str) -> list[str]:
        """Say which engine counted `what`, such as "the train part", for which rows."""
        rows = defaultdict(list)
        for row, (name, agreed) in sorted(self.used.items()):
            rows[name, agreed].append(row)
        return [
            f"{name} counted {what} for {listed(specs)}. Each one's own library checked a sample; "
            "--engine library has it count everything."
            if agreed
            else f"{name} differed from the library of {listed(specs)} on a sample, so the "
            f"library counted all of {what}."
            for (name, agreed), specs in rows.items()
        ]
