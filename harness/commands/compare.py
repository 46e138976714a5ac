"""Train or load each tokenizer on one split, and measure it on held-out text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from harness.base import progress
from harness.base.option import option
from harness.catalog.prices import Tariff
from harness.commands.report.pricing import offered
from harness.commands.report.recipes import like_for_like, recipe_of
from harness.commands.report.result import Report, Timing, report_of
from harness.corpus.document import ReadLog
from harness.errors import HarnessError
from harness.study.candidates import (
    DEFAULT_PRETRAINED,
    DEFAULT_TRAINED,
    candidates,
    stopped_short,
)
from harness.study.engines import BulkRequest
from harness.study.measuring import Measured, Measuring
from harness.study.offers import offer_of, with_distinct_labels
from harness.study.option_groups import HeldOutRequest, PremiumRequest, SizedRequest
from harness.study.priced_request import today
from harness.study.ranking import rank
from harness.study.request import job
from harness.study.study import TrainingStudy
from harness.workers import tasks

_MOST_TIMED_BYTES = 20_000_000


@dataclass(frozen=True, kw_only=True)
class CompareRequest(BulkRequest, PremiumRequest, HeldOutRequest, SizedRequest):
    command = "compare"
    counts_money = True
    always_recorded = "vocab_size special parallel languages reference seed on max_train_bytes"

    speed: bool = option(False, "Also time training and encoding.", recorded=False)


@job(CompareRequest)
def compare(request: CompareRequest) -> Report:
    """Train or load tokenizers on one split of a corpus, and compare them on held-out text.

    A spec without a source, such as `hf`, is trained on the train part. One with a source, such
    as `tiktoken:o200k_base`, is loaded. With no tokenizers, every trainer and three pretrained
    tokenizers are compared. A tokenizer that loses text never wins, however few its tokens.

        report = harness.compare("zh_wiki", ["local", "sentencepiece"], vocab_size=16_000)
        print(report.cheapest_lossless, report.tokenizers[0].total.tokens_per_char)

    Returns:
        A `Report` with one row for each tokenizer. One that cannot be had or run is a row with
        an `error`, not an exception.
    """
    specs = candidates(request.tokenizers or [*DEFAULT_TRAINED, *DEFAULT_PRETRAINED])
    wanted = with_distinct_labels([offer_of(one, Tariff(today())) for one in specs])
    chosen = [one.candidate for one in wanted]
    with TrainingStudy.open(request, chosen) as study:
        size = request.vocab_size or study.default_size()
        measured = Measuring(study, request.seed, size).rows(chosen)
        timings = _time_each(study, size, measured) if request.speed else ()
    measured = [offered(*pair, always_lengths=False) for pair in zip(measured, wanted, strict=True)]
    rows = [
        replace(one.row, recipe=recipe_of(own.spec))
        for one, own in zip(measured, chosen, strict=True)
    ]
    notes = [note for one in wanted for note in one.notes]
    notes += [
        stopped_short(row.spec, size, row.vocab_size)
        for row in rows
        if row.requested_size and row.vocab_size and row.vocab_size < size
    ]
    trained_at = size if any(one.spec.trained for one in chosen) else None
    rankings, named = rank(measured, request.seed), bool(request.tokenizers)
    report = report_of(study, rows, rankings, named, notes, vocab_size=trained_at)
    winner = next((r for r in rows if r.spec == report.cheapest_lossless and r.recipe), None)
    alike = like_for_like(winner, rows) if winner else []
    command = request.command_line({**report.settings, "tokenizers": alike}) if alike else None
    return replace(report, like_for_like=command, timings=timings)


def _time_each(
    study: TrainingStudy, vocab_size: int, measured: Sequence[Measured]
) -> tuple[Timing, ...]:
    """Time one tokenizer at a time, in a worker that has all the cores, with nothing cached."""
    trainer = study.trainer
    texts: list[str] = []
    size = 0
    for shard in study.dataset.parts[study.part]:
        for document in shard.documents(ReadLog()) if size < _MOST_TIMED_BYTES else ():
            texts.append(document.text)
            size += len(document.text.encode())
    alone = study.bench.own_pool(1)
    timings = []
    for handle in (one.handle for one in measured if one.handle):
        spec = handle.spec
        training = partial(tasks.training_seconds, spec, trainer.texts, vocab_size, trainer.special)
        try:
            with progress.task(f"Timing {spec.text}"):
                trained = alone.submit(training, spec.text).result() if spec.trained else None
                encoded = alone.submit(partial(tasks.encoding_seconds, handle, texts), spec.text)
                timings.append(Timing(spec.text, trained, size / encoded.result()))
        except HarnessError as error:
            progress.announce(f"{spec.text} could not be timed. {error}")
            timings.append(Timing(spec.text, None, None))
    return tuple(timings)
