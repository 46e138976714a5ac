"""Train or load each tokenizer on one split, and measure it on held-out text."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Unpack

from harness import progress
from harness.api import stopped_short
from harness.corpus.document import ReadLog
from harness.corpus.gather import fetch_named, gather
from harness.corpus.parallel import Parallel
from harness.errors import HarnessError
from harness.jobs.aligned import choose_lines, find_parallel
from harness.jobs.candidates import DEFAULT_PRETRAINED, DEFAULT_TRAINED, candidates, versions
from harness.jobs.dataset import split_corpus
from harness.jobs.measuring import Measured, Measuring
from harness.jobs.options import (
    DEFAULT_SEED,
    DEFAULT_TRAIN_BYTES,
    Names,
    Options,
    as_list,
    comma_list,
    one_of,
)
from harness.jobs.ranking import rank
from harness.jobs.record import record
from harness.jobs.report import Report, Timing
from harness.jobs.trainer import Trainer
from harness.jobs.workbench import workbench
from harness.run import tasks
from harness.training import check_request, default_size

_MOST_TIMED_BYTES = 20_000_000


def compare(
    corpus: Names = "sample",
    tokenizers: Names | None = None,
    *,
    vocab_size: int | None = None,
    special: Sequence[str] = (),
    parallel: Names | None = None,
    languages: str | Iterable[str] | None = None,
    reference: str = "en",
    seed: int = DEFAULT_SEED,
    on: str = "val",
    max_train_bytes: int = DEFAULT_TRAIN_BYTES,
    speed: bool = False,
    **options: Unpack[Options],
) -> Report:
    one_of("--on", on, "val", "test")
    check_request(vocab_size, special)
    corpus, named, parallel = as_list(corpus) or ["sample"], as_list(tokenizers), as_list(parallel)
    languages = comma_list(languages)
    chosen = candidates(named or [*DEFAULT_TRAINED, *DEFAULT_PRETRAINED])
    trains = any(one.spec.trained for one in chosen)
    with workbench(options) as bench:
        bench.connect(versions(chosen))
        # A missing corpus ends the run at once, before any wait for the aligned text.
        fetch_named(corpus, languages)
        source = find_parallel(bench, parallel, corpus, languages, reference)
        gathered = gather(
            corpus, languages, bench.scratch, source if isinstance(source, Parallel) else None
        )
        dataset = split_corpus(bench, gathered, len(chosen), seed, max_train_bytes)
        dataset.require_held_out(on)
        trainer = Trainer(bench, dataset, special)
        size = vocab_size or dataset.catalog_size or default_size(trainer.texts)
        aligned = choose_lines(source, dataset, on, trainer.documents)
        measuring = Measuring(bench, dataset, on, aligned, seed, trainer, size)
        measured = measuring.rows(chosen)
        timings = _time_each(measuring, trainer, measured) if speed else ()
    rows = tuple(one.row for one in measured)
    notes = [*trainer.notes, *aligned.notes] + [
        stopped_short(row.spec, size, row.vocab_size)
        for row in rows
        if row.requested_size and row.vocab_size and row.vocab_size < size
    ]
    settings = {
        "corpus": corpus,
        "tokenizers": named,
        "vocab_size": size if trains else None,
        "special": list(special),
        "parallel": parallel,
        "languages": languages,
        "reference": reference,
        "seed": seed,
        "on": on,
        "max_train_bytes": max_train_bytes,
        **bench.reading,
    }
    inputs = [trainer.hash, aligned.summary and aligned.summary.hash, [r.fingerprint for r in rows]]
    cheapest, rankings = rank(measured, seed)
    return Report(
        **record("compare", settings, dataset, chosen, notes, inputs),
        complete=not (named and any(row.error for row in rows))
        and not (parallel and isinstance(source, HarnessError)),
        cheapest_lossless=cheapest,
        rankings=rankings,
        stages={
            "training": "train" if trains else None,
            "figures": on,
            "premium": aligned.summary.name if aligned.summary else None,
        },
        parallel=aligned.summary,
        tokenizers=rows,
        timings=timings,
    )


def _time_each(
    measuring: Measuring, trainer: Trainer, measured: Sequence[Measured]
) -> tuple[Timing, ...]:
    """One at a time, in a worker that has all the cores, with nothing cached."""
    texts: list[str] = []
    size = 0
    for shard in measuring.dataset.parts[measuring.part]:
        for document in shard.documents(ReadLog()) if size < _MOST_TIMED_BYTES else ():
            texts.append(document.text)
            size += len(document.text.encode())
    alone = measuring.bench.own_pool(1)
    timings = []
    for handle in (one.handle for one in measured if one.handle):
        spec = handle.spec
        training = partial(
            tasks.training_seconds, spec, trainer.texts, measuring.vocab_size, trainer.special
        )
        try:
            with progress.task(f"Timing {spec.text}"):
                trained = alone.submit(training, spec.text).result() if spec.trained else None
                encoded = alone.submit(partial(tasks.encoding_seconds, handle, texts), spec.text)
                timings.append(Timing(spec.text, trained, size / encoded.result()))
        except HarnessError as error:
            progress.announce(f"{spec.text} could not be timed. {error}")
            timings.append(Timing(spec.text, None, None))
    return tuple(timings)
