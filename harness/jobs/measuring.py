"""One tokenizer over a dataset: the work of one row of `compare` or `cost`."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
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
    one.wait_for_files()
    return Handle(one.spec, scratch=bench.scratch)


def for_shards(bench: Workbench, handle: Handle) -> Handle:
    """A cluster's workers have none of this machine's files, so theirs travel with the task."""
    if not bench.cluster:
        return handle
    files = bench.local.submit(partial(tasks.files_of, handle), handle.spec.text).result()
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
            model=one.tariff.model if one.tariff else None,
            requested_size=self.vocab_size if one.spec.trained else None,
        )
        try:
            if one.spec.trained and self.trainer:
                return self._measure(row, self.trainer.train(one.spec, self.vocab_size))
            return self._measure(row, handle_of(self.bench, one))
        except HarnessError as error:
            return Measured(replace(row, status=status_of(error), error=str(error)))

    def _measure(self, row: Row, handle: Handle) -> Measured:
        bench, separate = self.bench, self._separate_aligned()
        travelling = for_shards(bench, handle)
        describing = bench.local.submit(
            partial(tasks.describe, handle, self.aligned.example), row.spec
        )
        with (
            closing(start_measuring(bench, travelling, self.dataset.parts[self.part])) as measured,
            closing(start_measuring(bench, travelling, separate, words=False)) as translated,
        ):
            description = describing.result()
            remembered = partial(self._remembered, handle, description.fingerprint)
            audit = remembered("audit", lambda: self._audit(handle))
            train = self.trainer and remembered(self.trainer.hash, lambda: self._train(travelling))
            languages = by_language(measured)
            aligned = by_language(translated) if separate else languages
        total = total_of(languages.values())
        if not total.sums["chars"]:
            raise InputError("The corpus changed while it was being read. Run again.")
        size, premium = description.vocab_size, self._premium(aligned)
        figures = metrics_of(total, size, self.seed)
        ratios = [one.ratio for one in premium.values() if one.ratio and one.lossless]
        row = replace(
            row,
            vocab_size=size,
            fingerprint=description.fingerprint,
            lossless=figures.lossless,
            total=figures,
            languages={tag: metrics_of(tally, size, self.seed) for tag, tally in languages.items()},
            train=TrainFigures(**train) if train else None,
            premium=premium,
            gini=gini(ratios) if len(ratios) == len(premium) > 1 else None,
            loss=None if figures.lossless else loss_report(total.loss),
            audit=Audit(**audit),
            example=description.example,
        )
        return Measured(row, total, languages, handle)

    def _remembered(
        self, handle: Handle, fingerprint: str, what: str, work: Callable[[], Any]
    ) -> dict[str, Any]:
        key = entry_key(handle.spec.kind, "figures", fingerprint, what)
        if (entry := self.bench.cache.get(key)) is None:
            entry = {"figures.json": json.dumps(asdict(work())).encode()}
            self.bench.cache.put(key, entry)
        return dict(json.loads(entry["figures.json"]))

    def _audit(self, handle: Handle) -> Audit:
        return self.bench.local.submit(partial(tasks.audit_of, handle), handle.spec.text).result()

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
