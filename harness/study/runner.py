"""The runner: it trains or loads each tokenizer of a study, and measures it on the same text."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from harness.corpus.document import Shard
from harness.errors import HarnessError, InputError, StorageError
from harness.measure.audit import Audit
from harness.measure.premium import Premium, premium_of
from harness.measure.tally import Tally, by_language, total_of
from harness.study.examples import example_of, excerpt_of
from harness.study.executor import Executor
from harness.study.savings import saving_note
from harness.study.study import Study
from harness.workers import tasks
from harness.workers.cache import entry_key
from harness.workers.handle import Handle
from harness.workers.tasks import Description

_LOADING_BYTES = 200_000


@dataclass(frozen=True)
class TrainFigures:
    """Tokens per character on the train text, in all and by language."""

    tokens: int
    chars: int
    tokens_per_char: float
    languages: Mapping[str, float]


@dataclass(frozen=True)
class Measurement:
    """All that was found of one tokenizer. `report/rows.py` makes a row of it."""

    handle: Handle
    description: Description
    languages: Mapping[str, Tally]
    total: Tally
    audit: Audit | None
    train: TrainFigures | None
    premium: Mapping[str, Premium]


class Runner:
    """Measures the tokenizers of a study side by side. Trainers are asked for `vocab_size`."""

    def __init__(
        self,
        study: Study,
        seed: int,
        vocab_size: int = 0,
        allow_special: bool = False,
        excerpts: bool = False,
    ) -> None:
        self.study = study
        self.executor = study.executor
        self.dataset = study.dataset
        self.seed = seed
        self.vocab_size = vocab_size
        self.allow_special = allow_special
        self._excerpt = excerpt_of(self.dataset, study.part) if excerpts else {}
        self._example = example_of(self.dataset, study.part)
        self.saving: list[str] = []
        """After a run: the note on what a rewrite of the text would save, if there is one."""

    def run(self) -> dict[str, Measurement | HarnessError]:
        """Measure every tokenizer. One that is not available or fails gives its error."""
        handles = self.study.handles
        size = self.dataset.size(self.study.part)
        if self.study.trainer:
            size += self.dataset.size("train")
        size += sum(shard.size for shard in self._separate_aligned())
        # On a short text, most of the time goes to loading the production vocabularies.
        loading = _LOADING_BYTES * sum(handle.spec.catalogued for handle in handles)
        self.executor.start_workers(size + loading, len(handles))
        # It starts first, since a worker keeps only the tokenizer that it used last.
        note = partial(saving_note, self.executor, handles, self.dataset.passages)
        saving = self.executor.submit(note)
        with self.executor.progress("Measuring", size * len(handles)):
            results = self.executor.for_each(self._train_and_measure, handles)
        self.saving = saving.result()
        return {handle.name: result for handle, result in zip(handles, results, strict=True)}

    def _train_and_measure(self, handle: Handle) -> Measurement | HarnessError:
        try:
            if handle.spec.trained and self.study.trainer:
                return self._measure(self.study.trainer.train(handle.spec, self.vocab_size))
            return self._measure(replace(handle.fetched(), allow_special=self.allow_special))
        except StorageError:
            raise  # A full disk is no fault of one tokenizer, so it ends the run.
        except HarnessError as error:
            return error

    def _measure(self, handle: Handle) -> Measurement:
        executor = self.executor
        aligned = self.study.aligned.summary
        trainer = self.study.trainer
        describe = partial(tasks.describe, cached=self.study.options.cache)
        call = partial(executor.call, describe, handle, self._example, self._excerpt)
        describing = executor.submit(call)

        # What does not depend on the measured text runs beside it, and is cached.
        cached = partial(self._cached, handle, describing)
        audit = cached(["audit"], partial(executor.call, tasks.audit_of))
        train = premiums = None
        if trainer:
            train = cached([trainer.hash, executor.fast_engine], self._train_figures)
        if aligned and self._separate_aligned():
            premiums = cached([aligned.name, aligned.hash, self.seed], self._aligned_premium)

        def tally(counting: Handle) -> dict[str, Tally]:
            shards = self.dataset.parts[self.study.part]
            with closing(executor.map(Handle.measure, shards, counting)) as results:
                describing.result()  # A tokenizer that cannot be loaded fails here, and only once.
                return by_language(results)

        if trainer:  # Held-out figures always come from the tokenizer's own library.
            languages = tally(handle)
        else:
            languages = executor.with_engine(tally, handle, self.dataset.size("all"))
        total = total_of(languages.values())
        if not total.sums["chars"]:
            raise InputError("The corpus changed while it was being read. Run again.")
        agreed = train.result().pop("engine_agreed") if train else None
        if agreed is not None:
            executor.engine_agreed[handle.name] = agreed
        if premiums:
            premium = {tag: Premium(**fields) for tag, fields in premiums.result().items()}
        else:
            premium = self._premium(languages)
        return Measurement(
            handle,
            describing.result(),
            languages,
            total,
            Audit(**audit.result()) if total.has_ids else None,
            TrainFigures(**train.result()) if train else None,
            premium,
        )

    def _cached(
        self,
        handle: Handle,
        describing: Future[Description],
        inputs: list[object],
        work: Callable[[Handle], object],
    ) -> Future[dict[str, Any]]:
        """Start `work`, unless the cache has its result for these inputs and this tokenizer."""

        def as_json() -> bytes:
            return json.dumps(work(handle) or {}, default=asdict).encode()

        def figures() -> dict[str, Any]:
            description = describing.result()
            if not description.has_files:
                return dict(json.loads(as_json()))
            key = entry_key(handle.spec.kind, "figures", description.fingerprint, inputs)
            entry = self.executor.cache.get_or_make(key, lambda: {"figures.json": as_json()})
            return dict(json.loads(entry["figures.json"]))

        return self.executor.submit(figures)

    def _train_figures(self, handle: Handle) -> dict[str, Any]:
        count = partial(count_by_language, self.executor, self.dataset.parts["train"])
        sums = self.executor.with_engine(count, handle, self.dataset.size("train"))
        tags = sorted({tag for tag, _ in sums})
        tokens = sum(sums[tag, "tokens"] for tag in tags)
        chars = sum(sums[tag, "chars"] for tag in tags)
        by_tag = {tag: sums[tag, "tokens"] / sums[tag, "chars"] for tag in tags}
        figures = TrainFigures(tokens, chars, tokens / chars, by_tag)
        return asdict(figures) | {"engine_agreed": self.executor.engine_agreed.get(handle.name)}

    def _separate_aligned(self) -> Sequence[Shard]:
        """The aligned shards, unless they are the very text that is measured anyway."""
        measured = self.dataset.planned
        shards = self.study.aligned.shards
        same = self.study.part == "all" and len(measured) == len(shards)
        return () if same and all(shard in measured for shard in shards) else shards

    def _aligned_premium(self, handle: Handle) -> dict[str, Premium]:
        tallies = self.executor.map(Handle.count_aligned, self.study.aligned.shards, handle)
        return self._premium(by_language(tallies))

    def _premium(self, tallies: Mapping[str, Tally]) -> dict[str, Premium]:
        summary = self.study.aligned.summary
        if not summary:
            return {}
        reference = tallies[summary.reference]
        return {tag: premium_of(tallies[tag], reference, self.seed) for tag in summary.languages}


def tally_by_language(
    executor: Executor, shards: Sequence[Shard], handle: Handle
) -> dict[str, Tally]:
    """Tally some shards by language, without the figures about words."""
    return by_language(executor.map(partial(Handle.measure, words=False), shards, handle))


def count_by_language(
    executor: Executor, shards: Sequence[Shard], handle: Handle
) -> Counter[tuple[str, str]]:
    """Count only the `tokens` and `chars` of some shards, by language, which is much quicker."""
    sums: Counter[tuple[str, str]] = Counter()
    for counts in executor.map(Handle.count, shards, handle):
        sums.update(counts)
    return sums
