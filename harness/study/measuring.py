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
from harness.measure.audit import Audit
from harness.measure.loss import loss_report
from harness.measure.metrics import metrics_of
from harness.measure.premium import Premium, gini, premium_of
from harness.measure.tally import Tally, total_of
from harness.study.candidates import Candidate, status_of
from harness.study.rows import Row, TrainFigures
from harness.study.study import Study
from harness.study.workbench import ShardResults, Workbench
from harness.workers import tasks
from harness.workers.cache import entry_key
from harness.workers.handle import Handle
from harness.workers.tasks import Description


@dataclass(frozen=True)
class Measured:
    row: Row
    total: Tally | None = None
    languages: Mapping[str, Tally] | None = None
    handle: Handle | None = None


def handle_of(bench: Workbench, one: Candidate) -> Handle:
    return Handle(one.fetched(), scratch=bench.scratch, tokenizer=one.tokenizer)


def for_shards(bench: Workbench, handle: Handle) -> Handle:
    """Pack the tokenizer's files with the handle for a cluster, whose workers lack them."""
    if not bench.cluster or handle.tokenizer is not None:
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
        tally.join_sections()
    return dict(sorted(tallies.items()))


class Measuring:
    """Trains or loads each tokenizer of a study, and measures it."""

    def __init__(
        self, study: Study, seed: int, vocab_size: int = 0, allow_special: bool = False
    ) -> None:
        self.bench, self.dataset, self.part = study.bench, study.dataset, study.part
        self.aligned, self.trainer = study.aligned, study.trainer
        self.engines = study.engines
        self.seed, self.vocab_size, self.allow_special = seed, vocab_size, allow_special

    def rows(self, chosen: Sequence[Candidate]) -> list[Measured]:
        size = self.dataset.size(self.part, *(["train"] if self.trainer else []))
        size += sum(shard.size for shard in self._separate_aligned())
        self.bench.start_workers(size, len(chosen))
        with self.bench.showing("Measuring", size * len(chosen)):
            return self.bench.each_row(self._row_or_failure, chosen)

    def _separate_aligned(self) -> Sequence[Shard]:
        """The aligned shards, unless they are the very text that is measured anyway."""
        measured = self.dataset.sources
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
            return self._measure(
                row, replace(handle_of(self.bench, one), allow_special=self.allow_special)
            )
        except HarnessError as error:
            return Measured(replace(row, status=status_of(error), error=str(error)))

    def _measure(self, row: Row, handle: Handle) -> Measured:
        bench, aligned, trainer = self.bench, self.aligned.summary, self.trainer
        travelling = for_shards(bench, handle)
        shown = self.aligned.example, self.aligned.excerpt
        describing = bench.beside(partial(bench.ask, tasks.describe, handle, *shown))
        # What does not depend on the measured text is cached, by the tokenizer's own files.
        start = partial(self._cached, handle.spec.kind, describing)
        audit = start(["audit"], partial(bench.ask, tasks.audit_of, handle))
        train = premiums = None
        if trainer:
            train = start([trainer.hash, self.engines.allowed], partial(self._train, travelling))
        if aligned and self._separate_aligned():
            work = partial(self._aligned, travelling)
            premiums = start([aligned.name, aligned.hash, self.seed], work)
        # Held-out figures always come from the tokenizer's own library.
        bulk_bytes = 0 if trainer else self.dataset.size(self.part)
        languages = self.engines.count(travelling, bulk_bytes, partial(self._tallies, describing))
        description = describing.result()
        if train and (used := train.result().pop("engine")):
            self.engines.used[row.spec] = tuple(used)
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
            excerpt=description.excerpt,
            special_texts=dict(sorted(total.special_texts.items())),
        )
        return Measured(row, total, languages, handle)

    def _tallies(self, describing: Future[Description], handle: Handle) -> dict[str, Tally]:
        with closing(start_measuring(self.bench, handle, self.dataset.parts[self.part])) as results:
            describing.result()  # A tokenizer that cannot be loaded fails here, and only once.
            return by_language(results)

    def _cached(
        self,
        kind: str,
        describing: Future[Description],
        inputs: list[object],
        work: Callable[[], object],
    ) -> Future[dict[str, Any]]:
        def figures() -> dict[str, Any]:
            fingerprint = describing.result().fingerprint
            if not kind:
                # An object has no files, so nothing proves that it is the same one as last time.
                return dict(json.loads(json.dumps(work(), default=asdict)))
            key = entry_key(kind, "figures", fingerprint, inputs)
            if (entry := self.bench.cache.get(key)) is None:
                entry = {"figures.json": json.dumps(work(), default=asdict).encode()}
                self.bench.cache.put(key, entry)
            return dict(json.loads(entry["figures.json"]))

        return self.bench.beside(figures)

    def _aligned(self, handle: Handle) -> dict[str, Premium]:
        results = start_measuring(self.bench, handle, self.aligned.shards, words=False)
        return self._premium(by_language(results))

    def _train(self, handle: Handle) -> dict[str, Any]:
        figures = self.engines.count(handle, self.dataset.size("train"), self._count_train)
        return asdict(figures) | {"engine": self.engines.used.get(handle.spec.text)}

    def _count_train(self, handle: Handle) -> TrainFigures:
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
