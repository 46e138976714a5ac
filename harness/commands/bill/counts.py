"""Counting a log once for each tokenizer, in all the formats that its models have."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import astuple, dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.base.digest import digest_of
from harness.catalog.models import HostedModel
from harness.chat.replay import Replay
from harness.chat.request_format import RequestFormat
from harness.commands.bill.options import BillOptions
from harness.commands.bill.replayed import Findings, LogFacts, Place, Replayed, Table, table_of
from harness.commands.bill.task import BillTask, SentTexts
from harness.corpus.document import Document
from harness.corpus.passages import SAMPLE_CHARACTERS, Passage
from harness.corpus.sources import CorpusSources
from harness.errors import HarnessError, InputError
from harness.measure.tally import Tally, total_of
from harness.study.runner import tally_by_language
from harness.study.savings import saving_note
from harness.study.study import Study
from harness.workers import tasks
from harness.workers.handle import Handle


class Way(NamedTuple):
    """One way to count a log: a tokenizer, in the format of a model or else in its own."""

    handle: Handle
    model: HostedModel | None


@dataclass(frozen=True)
class LogCount:
    """A log's requests, counted in one way."""

    format: RequestFormat
    places: Table
    counts: NDArray[np.int64]
    """By request, whether `--keep-turns` applies, and `COUNTS`."""
    facts: LogFacts
    findings: Findings
    fingerprint: str
    roundtrip: Tally | None
    """None for a tokenizer that only counts."""


Counted = dict[Way, LogCount | HarnessError]


@dataclass(frozen=True)
class CountedText:
    """A log's text in each way that was asked for, or the reason why its tokenizer failed."""

    study: Study | None
    """None if the log has usage, and no text that can be read."""
    counted: Counted
    system: str | None
    notes: Sequence[str]
    caveats: Sequence[str] = ()

    def count(self, way: Way) -> LogCount | None:
        found = self.counted.get(way)
        return found if isinstance(found, LogCount) else None

    @cached_property
    def any_count(self) -> LogCount | None:
        counts = (found for found in self.counted.values() if isinstance(found, LogCount))
        return next(counts, None)

    @property
    def places(self) -> Table:
        return self.any_count.places if self.any_count else table_of([], Place)

    @property
    def facts(self) -> LogFacts:
        return self.any_count.facts if self.any_count else LogFacts()


def count_text(
    options: BillOptions, sources: CorpusSources, ways: Sequence[Way], has_usage: bool
) -> CountedText:
    """Read the text of a log, and count it in each way."""
    system, notes = options.system_prompt()
    groups = _by_tokenizer(ways)
    handles = [group[0].handle for group in groups]
    found = sources if options.conversations is None else None
    with ExitStack() as closing:
        try:
            opening = Study.open(options, handles, engine=options.engine, sources=found)
            study = closing.enter_context(opening)
        except InputError as error:
            if not has_usage:
                raise
            return CountedText(None, {}, system, notes, [f"No text was read. {error}"])
        saving = study.executor.submit(partial(_saving_note, study, system, str(options.system)))
        counted = _LogCounter(study, options, system, has_usage).count(groups)
        return CountedText(study, counted, system, [*saving.result(), *notes])


def _saving_note(study: Study, system: str | None, system_path: str) -> list[str]:
    """Say what a rewrite would save in the log or, failing that, in the system prompt."""
    note_on = partial(saving_note, study.executor, study.handles)
    prompt = [Passage(system_path, system[:SAMPLE_CHARACTERS])] if system else []
    return note_on(study.dataset.passages) or note_on(prompt)


def _by_tokenizer(ways: Iterable[Way]) -> list[list[Way]]:
    """Group the ways that share a tokenizer, so that it reads the log once for all of them."""
    groups: dict[str, list[Way]] = {}
    for way in dict.fromkeys(ways):
        groups.setdefault(way.handle.name, []).append(way)
    return list(groups.values())


@dataclass(frozen=True)
class _LogCounter:
    study: Study
    options: BillOptions
    system: str | None
    has_usage: bool

    def count(self, groups: Sequence[Sequence[Way]]) -> Counted:
        """Count the log in each way, or say why that tokenizer failed."""
        executor = self.study.executor
        size = self.study.dataset.size("all")
        with executor.progress("Replaying", 2 * size * len(groups)):
            results = executor.for_each(self._count_or_fail, groups)
        return {way: found for result in results for way, found in result.items()}

    def _count_or_fail(self, ways: Sequence[Way]) -> Counted:
        try:
            return self._count(ways)
        except HarnessError as error:
            return dict.fromkeys(ways, error)

    def _count(self, ways: Sequence[Way]) -> Counted:
        executor = self.study.executor
        options = self.options
        typed = ways[0].handle
        handle = typed.fetched()
        day = options.common_pricing().day
        describing = executor.submit(partial(executor.call, tasks.describe, handle))
        formats = [RequestFormat.of(typed.spec, way.model, day) for way in ways]
        keys = [format.key() for format in formats]
        distinct = dict(zip(keys, formats, strict=True))
        task = BillTask(
            formats=list(distinct.values()),
            replay=Replay(options.once, options.last_only),
            system=self.system,
            keep_turns=options.keep_turns,
            has_usage=self.has_usage,
        )

        def count_all(counting: Handle) -> tuple[Replayed, Tally | None]:
            shards = self.study.dataset.parts["all"]
            replayed = Replayed.joined(executor.map(task.count, shards, counting))
            has_ids = describing.result().vocab_size is not None
            tally = self._roundtrip(counting) if has_ids else None
            return replayed, tally

        replayed, tally = executor.with_engine(count_all, handle, self.study.dataset.size("all"))
        found: Counted = {}
        for way, format, key in zip(ways, formats, keys, strict=True):
            at = list(distinct).index(key)
            found[way] = LogCount(
                format=format,
                places=replayed.places,
                counts=replayed.counts[:, at],
                facts=replayed.facts,
                findings=replayed.findings[at],
                fingerprint=digest_of(describing.result().fingerprint, astuple(format.chat)),
                roundtrip=tally,
            )
        return found

    def _roundtrip(self, handle: Handle) -> Tally:
        """Roundtrip each text once. A tokenizer that turns text into unks would look cheap."""
        first, *others = self.study.dataset.parts["all"]
        also = [Document(self.system, "und", str(self.options.system))] if self.system else []
        shards = [SentTexts(first, also), *map(SentTexts, others)]
        return total_of(tally_by_language(self.study.executor, shards, handle).values())
