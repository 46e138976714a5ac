"""Each trainer at several vocabulary sizes. A BPE is trained once, and cut."""

import math
import operator
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from typing import Unpack

import numpy as np

from harness.api import stopped_short
from harness.corpus.gather import gather
from harness.errors import HarnessError, InputError, SizeError
from harness.jobs.budget import Budget
from harness.jobs.candidates import DEFAULT_TRAINERS, Candidate, candidates, status_of, versions
from harness.jobs.dataset import Dataset, split_corpus
from harness.jobs.measuring import by_language, for_shards, handle_of, start_measuring
from harness.jobs.options import (
    DEFAULT_SEED,
    DEFAULT_TRAIN_BYTES,
    Names,
    Options,
    as_list,
    comma_list,
    one_of,
)
from harness.jobs.record import record
from harness.jobs.sweep_results import Curve, Point, Series, Sweep
from harness.jobs.trainer import Trainer
from harness.jobs.workbench import Workbench, workbench
from harness.measure.metrics import metrics_of
from harness.measure.tally import total_of
from harness.protocol import Cuts
from harness.registry import adapter
from harness.run import tasks
from harness.run.handle import Handle
from harness.spec import Spec
from harness.training import check_request

_LARGEST_DEFAULT = 64_000
_DEFAULT_STEPS = 8


def sweep(
    corpus: Names = "sample",
    tokenizers: Names | None = None,
    *,
    vocab_sizes: int | Iterable[int] | None = None,
    dim: int | None = None,
    body_params: int | None = None,
    untied: bool = False,
    max_embedding_share: float | None = None,
    special: Sequence[str] = (),
    languages: str | Iterable[str] | None = None,
    seed: int = DEFAULT_SEED,
    on: str = "val",
    max_train_bytes: int = DEFAULT_TRAIN_BYTES,
    **options: Unpack[Options],
) -> Sweep:
    one_of("--on", on, "val", "test")
    given = (
        vocab_sizes if isinstance(vocab_sizes, Iterable) else [vocab_sizes] if vocab_sizes else []
    )
    sizes = sorted(set(map(operator.index, given)))
    check_request(min(sizes, default=None), special)
    budget = Budget(dim, body_params, untied, max_embedding_share)
    corpus, named, languages = (
        as_list(corpus) or ["sample"],
        as_list(tokenizers),
        comma_list(languages),
    )
    chosen = candidates(named or DEFAULT_TRAINERS)
    with workbench(options) as bench:
        bench.connect(versions(chosen))
        gathered = gather(corpus, languages, bench.scratch)
        dataset = split_corpus(bench, gathered, len(chosen), seed, max_train_bytes)
        parts = tuple(dict.fromkeys(("train", "val", on)))
        for part in parts:
            dataset.require_held_out(part)
        bench.staff(dataset.size(*parts) * (len(sizes) or _DEFAULT_STEPS), len(chosen))
        sweeping = _Sweeping(bench, dataset, Trainer(bench, dataset, special), parts, seed, budget)
        sizes = sizes or sweeping.spread(chosen)
        points = sum(len(sizes) if one.spec.trained else 1 for one in chosen)
        with bench.showing("Measuring", dataset.size(*parts) * points):
            series = bench.each_row(partial(sweeping.series, sizes), chosen)
    settings = {
        "corpus": corpus,
        "tokenizers": named,
        "vocab_sizes": sizes,
        **vars(budget),
        "special": list(special),
        "languages": languages,
        "seed": seed,
        "on": on,
        "max_train_bytes": max_train_bytes,
        **bench.reading,
    }
    trainer = sweeping.trainer
    return Sweep(
        **record(
            "sweep",
            settings,
            dataset,
            chosen,
            trainer.notes,
            [trainer.hash, *sorted(sweeping.fingerprints)],
        ),
        complete=not (named and any(one.error for one in series))
        and any(point.vocab_size for one in series for point in one.points),
        recommended=budget.recommend(series),
        rule=budget.rule,
        tokenizers=tuple(series),
    )


class _Sweeping:
    def __init__(
        self,
        bench: Workbench,
        dataset: Dataset,
        trainer: Trainer,
        parts: Sequence[str],
        seed: int,
        budget: Budget,
    ) -> None:
        self.bench, self.dataset, self.trainer = bench, dataset, trainer
        self.parts, self.seed, self.budget = parts, seed, budget
        self.fingerprints: list[str] = []
        self._largest: dict[str, tuple[Handle, int]] = {}

    def spread(self, chosen: Sequence[Candidate]) -> list[int]:
        """Round sizes, evenly spaced by ratio over the range that all trainers can reach."""
        ranges = [found for found in self.bench.each_row(self._reach, chosen) if found]
        low = max((low for low, _ in ranges), default=0)
        high = min((high for _, high in ranges), default=0)
        if low > high:
            low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
        if not ranges:
            return []
        steps = np.geomspace(low, high, _DEFAULT_STEPS).tolist()
        rounded = {round(step, 1 - int(math.log10(step))) for step in steps}
        inside = {int(size) for size in rounded if low <= size <= high}
        return sorted(inside if len(inside) >= _DEFAULT_STEPS // 2 else {round(s) for s in steps})

    def _reach(self, one: Candidate) -> tuple[int, int] | None:
        # A trainer that fails here fails again in its own row, which says why.
        with suppress(HarnessError):
            if one.spec.trained and (limits := self.trainer.limits(one.spec)):
                self._largest[one.spec.text] = self._train(one.spec, _LARGEST_DEFAULT)
                return limits.minimum, self._largest[one.spec.text][1]
        return None

    def series(self, sizes: Sequence[int], one: Candidate) -> Series:
        spec = one.spec
        series = Series(spec=spec.text, origin=spec.origin)
        try:
            if spec.trained:
                return self._trained(series, spec, sizes)
            handle = handle_of(self.bench, one)
            found = self.bench.ask(tasks.describe, handle, {})
            self.fingerprints.append(found.fingerprint)
            size = found.vocab_size
            return replace(series, points=(self._point(size, size, handle),))
        except HarnessError as error:
            return replace(series, status=status_of(error), error=str(error))

    def _trained(self, series: Series, spec: Spec, sizes: Sequence[int]) -> Series:
        limits, cutter = self.trainer.limits(spec), adapter(spec.kind)
        if not sizes:
            self._train(spec, _LARGEST_DEFAULT)
            raise InputError(f"{spec.text} does not report its limits. Give --vocab-sizes.")
        can_cut = limits and isinstance(cutter, Cuts) and cutter.can_cut(spec)
        points, largest = [], self._largest.get(spec.text)
        for size in sizes:
            try:
                if limits and size < limits.minimum:
                    raise SizeError(f"Its minimum is {limits.minimum:,} ({limits.explanation}).")
                if can_cut:
                    largest = largest or self._train(spec, max(sizes))
                    reached = min(size, largest[1])
                    handle = replace(largest[0], cut_to=reached if reached < largest[1] else None)
                else:
                    handle, reached = self._train(spec, size)
            except SizeError as error:
                points.append(Point(requested=size, status="below minimum", note=str(error)))
            else:
                points.append(self._point(size, reached, handle))
        curve = self._curve(handle, points[-1]) if can_cut and points[-1].vocab_size else None
        return replace(series, points=tuple(points), curve=curve)

    def _train(self, spec: Spec, size: int) -> tuple[Handle, int]:
        handle = self.trainer.train(spec, size)
        return handle, self.bench.ask(tasks.size_of, handle)

    def _point(self, requested: int, size: int, handle: Handle) -> Point:
        handle = for_shards(self.bench, handle)
        with ExitStack() as stack:
            started = {
                part: stack.enter_context(
                    closing(start_measuring(self.bench, handle, self.dataset.parts[part]))
                )
                for part in self.parts
            }
            tallies = {part: by_language(results) for part, results in started.items()}
        figures = partial(metrics_of, vocab_size=size, seed=self.seed)
        totals = {part: figures(total_of(tallies[part].values())) for part in self.parts}
        train, held_out = totals["train"], totals[self.parts[-1]]
        point = Point(
            requested=requested,
            status="ok" if size >= requested else "above maximum",
            note=None if size >= requested else stopped_short(handle.spec.text, requested, size),
            vocab_size=size,
            train=train,
            val=totals["val"],
            test=totals.get("test"),
            languages={
                tag: {part: figures(found[tag]) for part, found in tallies.items() if tag in found}
                for tag in sorted({tag for found in tallies.values() for tag in found})
            },
            gap=held_out.tokens_per_char / train.tokens_per_char - 1 if train.tokens else None,
            unseen_share=1 - held_out.vocabulary_use,
        )
        return self.budget.applied(point, self.parts[-1])

    def _curve(self, handle: Handle, last: Point) -> Curve | None:
        """Each time that a merge fires saves one token, so undoing merges adds their counts."""
        row = handle.spec.text
        if not self.bench.ask(tasks.counts_merges, handle):
            return None
        task, tokens = partial(tasks.merge_counts, for_shards(self.bench, handle)), {}
        for part in self.parts:
            fired = np.sum(
                list(self.bench.over_shards(task, self.dataset.parts[part], row)), axis=0
            )
            undone = np.append(np.cumsum(fired[::-1])[::-1], 0)
            if figures := last.part(part):
                tokens[part] = tuple((figures.tokens + undone).tolist())
        return Curve((last.vocab_size or 0) - len(fired), tokens)
