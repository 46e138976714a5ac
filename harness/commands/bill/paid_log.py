"""The first pass over a log, which reads its usage and tokenizes nothing."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from harness.base import progress
from harness.base.digest import digest_of
from harness.base.files import writing
from harness.commands.bill.options import BillOptions
from harness.commands.bill.paid import Paid, PaidTotals, fields_among
from harness.commands.bill.per_request import call_line
from harness.corpus.document import ReadLog, Skipped
from harness.corpus.formats.detect import format_by_name
from harness.corpus.formats.whole_records import whole_records
from harness.corpus.io.find import InputFile
from harness.corpus.io.head import LeftOutError
from harness.corpus.io.reading import Reading
from harness.corpus.memory import CONVERSATIONS
from harness.corpus.sources import CorpusSources
from harness.errors import InputError
from harness.usage.closing import charges_of
from harness.usage.layout import heads_usage
from harness.usage.ledger import Ledger
from harness.usage.log import CallLog

_NO_USAGE = "These files have no usage, and so are not in what was paid"


@dataclass(frozen=True)
class PaidLog:
    """What a log says was paid, and what happened as it was read."""

    paid: Paid
    notes: list[str]
    skipped: tuple[Skipped, ...]
    bad_records: int
    calls: Path
    """A scratch file with each call's line for `--per-request`, if that was asked for."""

    @property
    def hash(self) -> str:
        """Stands for the calls, whichever files they are in."""
        return digest_of([(m.model, m.input_tokens, m.output_tokens) for m in self.paid.models])


def read_paid(options: BillOptions, sources: CorpusSources) -> PaidLog | None:
    """Price the calls of a log by their own usage. The result is None if it has no usage."""
    waiting, lines = sources.scratch / "calls.waiting", sources.scratch / "calls.lines"
    with (
        writing(waiting),
        waiting.open("w+b") as spool,
        lines.open("w", encoding="ascii") as listed,
    ):
        reader = _Reader(options, Ledger(spool))
        reader.read(sources)
        if not reader.ledger.with_usage:
            _refuse_grouping(options, sources)
            return None
        if reader.errors:
            raise reader.errors[0]
        paid = _add_up(options, reader, listed)
    if not paid:
        raise no_call_in_period(options, sources.name)
    for name in fields_among(options.by):
        if not any(group.key for group in paid.groups if group.by == name):
            raise InputError(
                f"No call in {sources.name} has the field {name!r}. Give --by day, month, model or "
                "a dotted path in the record, such as metadata.user."
            )
    notes = [*sources.notes, *reader.log.notes(), *_date_notes(reader.ledger)]
    return PaidLog(paid, notes, tuple(sorted(reader.skipped)), reader.log.bad_records, lines)


def no_call_in_period(options: BillOptions, log: str) -> InputError:
    """Make the error for a period in which nothing happened."""
    given = [f"--{name} {day}" for name in ("since", "until") if (day := getattr(options, name))]
    return InputError(
        f"No call in {log} has a time within {' and '.join(given)}. Run without "
        f"{'them' if given[1:] else 'it'} to see the period that the log covers."
    )


def _refuse_grouping(options: BillOptions, sources: CorpusSources) -> None:
    if options.by:
        raise InputError(
            f"--by groups what was paid, but {sources.name} has no usage. Leave it out, or give a "
            "log with each call's model and token counts."
        )


def _add_up(options: BillOptions, reader: "_Reader", listed: IO[str]) -> Paid | None:
    totals = PaidTotals(options.period, options.by)
    for charge in charges_of(reader.ledger, options.common_pricing().when):
        if totals.enter(charge) and options.per_request:
            listed.write(call_line(charge, totals.keys_of(charge)))
    is_all_read = not (reader.log.bad_records or any(file.is_failure for file in reader.skipped))
    return totals.result(reader.ledger.repeats, is_all_read)


def _date_notes(ledger: Ledger) -> Iterator[str]:
    if ledger.has_unclear_dates:
        first, second = ("day", "month") if ledger.has_day_first else ("month", "day")
        yield (
            f"The log's dates do not show whether the day or the month comes first. They were read "
            f"as {first}/{second}/year; if that is wrong, write them as 2026-01-31."
        )


class _Reader:
    """Enters the calls of each file in a ledger."""

    def __init__(self, options: BillOptions, ledger: Ledger) -> None:
        self._options, self._read_options = options, options.read_options()
        self.ledger = ledger
        self.log = ReadLog()
        self.skipped: list[Skipped] = []
        self.errors: list[InputError] = []
        """Where no file has usage, the pass over the text says these in its own words."""

    def read(self, sources: CorpusSources) -> None:
        if self._options.conversations is not None:
            self._enter(CONVERSATIONS, enumerate(map(json.loads, self._options.conversations)))
            return
        opened = sources.opened(self._read_options)
        self.skipped += opened.skipped
        self.log.add(opened.log)
        with progress.task("Reading", sum(file.size for file in opened.files)) as advance:
            for file in opened.files:
                self._read_file(file)
                advance(file.size)

    def _read_file(self, file: InputFile) -> None:
        reading, before = Reading(file, self._read_options, self.log), self.ledger.with_usage
        try:
            self._enter(file.name, whole_records(reading, heads_usage))
        except LeftOutError as reason:
            self.skipped.append(Skipped(file.name, str(reason)))
        except InputError as error:
            is_a_log = self.ledger.with_usage > before or format_by_name(file.name) == "jsonl"
            if is_a_log or file.named:
                self.errors.append(error)
            else:
                cause = str(error).removeprefix(file.name).lstrip(",: ")
                self.skipped.append(Skipped(file.name, cause))
        else:
            if self.ledger.with_usage == before:
                self.log.note(_NO_USAGE, file.name)

    def _enter(self, path: str, records: Iterable[tuple[int, Any]]) -> None:
        calls = CallLog(path, fields_among(self._options.by))
        for line, record in records:
            for entry in calls.read(record, line):
                self.ledger.enter(entry)
        for entry in calls.remaining():
            self.ledger.enter(entry)
