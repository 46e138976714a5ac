"""One tokenizer over a dataset: the work of one row of `compare` or `cost`."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from harness.corpus.document import Shard
from harness.errors import HarnessError, InputError
from harness.jobs.aligned import Aligned
from harness.jobs.candidates import Candidate, status_of
from harness.jobs.dataset import Dataset
from harness.jobs.report import Row, TrainFigures
from harness.jobs.trainer import Trainer
from harness.jobs.workbench import ShardResults, Workbench
from harness.measure.audit import Audit
from harness.measure.metrics import Premium, gini, loss_report, metrics_of, premium_of
from harness.measure.tally import Tally, total_of
from harness.run import tasks
from harness.run.cache import entry_key
from harness.run.handle import Handle


@dataclass(frozen=True)
class Measured:
    row: Row
    total: Tally | None = None
    languages: Mapping[str, Tally] | None = None
    handle: Handle | None = None


def handle_of(bench: Workbench, one: Candidate) -> Handle:
    return Handle(one.fetched(), scratch=bench.scratch)


def for_shards(bench: Workbench, handle: Handle) -> Handle:
    """A cluster's workers have none of this machine's files, so theirs travel with the task."""
    if not bench.cluster:
        return handle
    files = bench.ask(tasks.files_of, handle)
    return replace(handle, files=files, scratch=None)


def start_measuring(
    bench: Workbench, handle: Handle, shards: Sequence[Shard], words: bool = True
) -> ShardResults[dict[str, Tally]]:
    return bench.over_shards(partial(tasks.measure, handle, words), shards, handle.spec.text)


def by_language(results: Iterable[Mapping[str, Tally]]) -> dict[str, Tally]:
    tallies: dict[str, Tally] = defaultdict(Tally)
    for result in results:
        for language, tally in result.items():
            tallies[language].add(tally)
    for tally in tallies.values():
        tally.join_pieces()
    return dict(sorted(tallies.items()))


@dataclass(frozen=True)
class Measuring:
    bench: Workbench
    dataset: Dataset
    part: str
    aligned: Aligned
    seed: int
    trainer: Trainer | None = None
    vocab_size: int = 0

    def rows(self, chosen: Sequence[Candidate]) -> list[Measured]:
        size = self.dataset.size(self.part, *(["train"] if self.trainer else []))
        size += sum(shard.size for shard in self._separate_aligned())
        self.bench.staff(size, len(chosen))
        with self.bench.showing("Measuring", size * len(chosen)):
            return self.bench.each_row(self._row_or_failure, chosen)

    def _separate_aligned(self) -> Sequence[Shard]:
        """Nothing, where the aligned text is the very text that is measured anyway."""
        measured = self.dataset.parts[self.part]
        shards = self.aligned.shards
        same = self.part == "all" and len(measured) == len(shards)
        return () if same and all(shard in measured for shard in shards) else shards

    def _row_or_failure(self, one: Candidate) -> Measured:
        row = Row(
            spec=one.spec.text,
            origin=one.spec.origin,
            requested_size=self.vocab_size if one.spec.trained else None,
        )
        try:
            if one.spec.trained and self.trainer:
                return self._measure(row, self.trainer.train(one.spec, self.vocab_size))
            return self._measure(row, handle_of(self.bench, one))
        except HarnessError as error:
            return Measured(replace(row, status=status_of(error), error=str(error)))

    def _measure(self, row: Row, handle: Handle) -> Measured:
        bench, aligned, trainer = self.bench, self.aligned.summary, self.trainer
        travelling = for_shards(bench, handle)
        task = partial(tasks.describe, handle, self.aligned.example)
        describing = bench.local.submit(task, row.spec)
        with closing(start_measuring(bench, travelling, self.dataset.parts[self.part])) as measured:
            description = describing.result()
            # What does not depend on the measured text is cached, by the tokenizer's own files.
            start = partial(self._remembered, handle.spec.kind, description.fingerprint)
            audit = start(["audit"], partial(bench.ask, tasks.audit_of, handle))
            train = start([trainer.hash], partial(self._train, travelling)) if trainer else None
            premiums = None
            if aligned and self._separate_aligned():
                work = partial(self._aligned, travelling)
                premiums = start([aligned.name, aligned.hash, self.seed], work)
            languages = by_language(measured)
        total = total_of(languages.values())
        if not total.sums["chars"]:
            raise InputError("The corpus changed while it was being read. Run again.")
        size = description.vocab_size
        if premiums:
            premium = {tag: Premium(**fields) for tag, fields in premiums.result().items()}
        else:
            premium = self._premium(languages)
        figures = metrics_of(total, size, self.seed)
        ratios = [one.ratio for one in premium.values() if one.ratio and one.lossless]
        row = replace(
            row,
            vocab_size=size,
            fingerprint=description.fingerprint,
            lossless=figures.lossless,
            total=figures,
            languages={tag: metrics_of(tally, size, self.seed) for tag, tally in languages.items()},
            train=TrainFigures(**train.result()) if train else None,
            premium=premium,
            gini=gini(ratios) if len(ratios) == len(premium) > 1 else None,
            loss=None if figures.lossless else loss_report(total.loss),
            audit=Audit(**audit.result()),
            example=description.example,
        )
        return Measured(row, total, languages, handle)

    def _remembered(
        self, kind: str, fingerprint: str, inputs: list[object], work: Callable[[], object]
    ) -> Future[dict[str, Any]]:
        def figures() -> dict[str, Any]:
            key = entry_key(kind, "figures", fingerprint, inputs)
            if (entry := self.bench.cache.get(key)) is None:
                entry = {"figures.json": json.dumps(work(), default=asdict).encode()}
                self.bench.cache.put(key, entry)
            return dict(json.loads(entry["figures.json"]))

        return self.bench.beside(figures)

    def _aligned(self, handle: Handle) -> dict[str, Premium]:
        results = start_measuring(self.bench, handle, self.aligned.shards, words=False)
        return self._premium(by_language(results))

    def _train(self, handle: Handle) -> TrainFigures:
        sums: Counter[tuple[str, str]] = Counter()
        task = partial(tasks.count, handle)
        for result in self.bench.over_shards(task, self.dataset.parts["train"], handle.spec.text):
            sums.update(result)
        tags = sorted({tag for tag, _ in sums})
        tokens, chars = (sum(sums[tag, name] for tag in tags) for name in ("tokens", "chars"))
        by_tag = {tag: sums[tag, "tokens"] / sums[tag, "chars"] for tag in tags}
        return TrainFigures(tokens, chars, tokens / chars, by_tag)

    def _premium(self, tallies: Mapping[str, Tally]) -> dict[str, Premium]:
        if not (summary := self.aligned.summary):
            return {}
        reference = tallies[summary.reference]
        return {tag: premium_of(tallies[tag], reference, self.seed) for tag in summary.languages}
