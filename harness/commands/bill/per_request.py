"""The file of `--per-request`: a line for each request and row, with what its call was paid."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from harness.base.files import atomic_file
from harness.catalog.usage_rates import INPUT, OUTPUT
from harness.commands.bill.paid import BY_MODEL, as_text
from harness.output.spreadsheet import csv_line
from harness.usage.pricing import Charge

COLUMNS = ("path", "line", "label", "input_tokens", "output_tokens", "dollars")
_PAID_COLUMNS = ("time", "model", "paid_dollars")
_OWN_LABEL = "logged"


class RequestLine(NamedTuple):
    """One request under one row."""

    path: str
    line: int
    label: str
    input_tokens: int | None
    output_tokens: int | None
    dollars: float | None
    logged: Sequence[int] | None = None
    """The input and output in its own usage, by which its call is found."""

    @property
    def cells(self) -> Sequence[Any]:
        return self[: len(COLUMNS)]


class _CallLine(NamedTuple):
    path: str
    line: int
    input_tokens: int
    output_tokens: int
    time: str
    model: str
    dollars: float | None
    keys: list[str | None]

    @property
    def cells(self) -> list[Any]:
        return [self.time, self.model, self.dollars, *self.keys]


def scratch_line(values: Sequence[Any]) -> str:
    """Write a line as it waits in a scratch file."""
    return f"{json.dumps(values)}\n"


def call_line(charge: Charge, keys: Mapping[str, str | None]) -> str:
    """Write a call's line for the scratch file, with its keys in the groupings of `--by`."""
    call, dollars = charge.call, charge.dollars
    line = _CallLine(
        call.path,
        call.line,
        call.counts.get(INPUT, 0),
        call.counts.get(OUTPUT, 0),
        call.time,
        as_text(charge.model),
        dollars and round(dollars, 12),
        [key and as_text(key) for name, key in keys.items() if name != BY_MODEL],
    )
    return scratch_line(line)


def write_requests(
    target: Path, parts: Sequence[Path], calls: Path | None, by: Sequence[str]
) -> None:
    """Write the lines of the rows' scratch files, or with no rows those of the calls alone."""
    requests = (RequestLine(*values) for part in parts for values in _read(part))
    more = [*_PAID_COLUMNS, *(name for name in by if name != BY_MODEL)] if calls else []
    lines: Iterable[Sequence[Any]]
    if not calls:
        lines = (request.cells for request in requests)
    elif parts:
        lines = _joined(requests, [_CallLine(*values) for values in _read(calls)], len(more))
    else:
        lines = (_alone(_CallLine(*values)) for values in _read(calls))
    with atomic_file(target) as stream:
        stream.write(csv_line([*COLUMNS, *more]).encode())
        for cells in lines:
            stream.write(csv_line(cells).encode())


def _read(scratch: Path) -> Iterator[list[Any]]:
    with scratch.open(encoding="ascii") as lines:
        yield from map(json.loads, lines)


def _alone(call: _CallLine) -> list[Any]:
    counts = [call.input_tokens, call.output_tokens, call.dollars]
    return [call.path, call.line, _OWN_LABEL, *counts, *call.cells]


def _joined(
    requests: Iterable[RequestLine], calls: Sequence[_CallLine], width: int
) -> Iterator[list[Any]]:
    """Each call stands once under each label, so that its paid dollars add up to the total."""
    waiting: dict[str, dict[tuple[Any, ...], deque[_CallLine]]] = {}
    for request in requests:
        if request.label not in waiting:
            waiting[request.label] = _by_usage(calls)
        alike = waiting[request.label].get((request.path, *(request.logged or ())))
        yield [*request.cells, *(alike.popleft().cells if alike else [None] * width)]
    for label, unmatched in waiting.items():
        for call in (call for alike in unmatched.values() for call in alike):
            yield [call.path, call.line, label, None, None, None, *call.cells]


def _by_usage(calls: Iterable[_CallLine]) -> dict[tuple[Any, ...], deque[_CallLine]]:
    found: dict[tuple[Any, ...], deque[_CallLine]] = defaultdict(deque)
    for call in calls:
        found[call.path, call.input_tokens, call.output_tokens].append(call)
    return dict(found)
