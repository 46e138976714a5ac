"""Train or load each tokenizer on one split, and measure it on held-out text."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from harness.base import progress
from harness.base.job import job
from harness.base.option import option
from harness.corpus.document import ReadLog
from harness.errors import HarnessError
from harness.report.effects import unexplained
from harness.report.ranking import by_tokens
from harness.report.recipes import like_for_like
from harness.report.result import Report, Timing, report_of
from harness.study.hosted import refuse_patterns
from harness.study.option_groups import (
    SizedOptions,
    WindowOptions,
    engine_option,
    excerpts_option,
    on_option,
)
from harness.study.priced import distinct_handles, priced_tokenizers, with_example_prices
from harness.study.runner import Measurement, Runner
from harness.study.study import Study, TrainingStudy
from harness.study.tokenizers import DEFAULT_PRETRAINED, DEFAULT_TRAINED
from harness.workers import tasks

_MOST_TIMED_BYTES = 20_000_000
_NOTHING_TRAINED = (
    "Nothing was trained, yet only the {} part was measured, which is about a tenth of the text. "
    "`harness cost` measures all of it."
)


@dataclass(frozen=True, kw_only=True)
class CompareOptions(WindowOptions, SizedOptions):
    command = "compare"
    positional = ("corpus", "tokenizers")

    on: str = on_option()
    engine: str = engine_option()
    excerpts: bool = excerpts_option()
    speed: bool = option(False, "Also time training and encoding.", recorded=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_patterns(self.models, self.command)


@job(CompareOptions)
def compare(options: CompareOptions) -> Report:
    """Train or load tokenizers on one split of a corpus, and compare them on held-out text.

    A spec without a source, such as `hf`, is trained on the train part. One with a source, such
    as `tiktoken:o200k_base`, is loaded, and so is a model's. With neither tokenizers nor models,
    every trainer and four production tokenizers are compared. A tokenizer that loses text never
    wins, however few its tokens.

        report = harness.compare("zh_wiki", ["local", "sentencepiece"], vocab_size=16_000)
        print(report.cheapest_lossless, report.tokenizers[0].total.tokens_per_char)

    Returns:
        A `Report` with one row for each tokenizer. One that is not available or fails is a row with
        an `error`, not an exception.
    """
    wanted = priced_tokenizers(options, [*DEFAULT_TRAINED, *DEFAULT_PRETRAINED], own_windows=False)
    if options.tokenizers:
        wanted = with_example_prices(wanted, options)
    handles = distinct_handles(wanted)
    with Study.for_training(
        options, handles, on=options.on, premium=True, engine=options.engine
    ) as study:
        size = options.vocab_size or study.default_size()
        runner = Runner(study, options.seed, size, excerpts=options.excerpts)
        measured = runner.run()
        timings = _time_each(study, size, measured.values()) if options.speed else ()
    trained_at = size if any(handle.spec.trained for handle in handles) else None
    report = report_of(runner, measured, wanted, vocab_size=trained_at)
    notes = report.notes
    if not trained_at:
        notes = (_NOTHING_TRAINED.format(options.on), *notes)
    command = _like_for_like_command(options, report)
    return replace(report, like_for_like=command, timings=timings, notes=notes)


def _like_for_like_command(options: CompareOptions, report: Report) -> str | None:
    """Give the command that trains others with the winner's settings, if the run left that open."""
    rows = [row for row in report.tokenizers if row.recipe and row.can_win]
    if not rows:
        return None
    winner = min(rows, key=by_tokens)
    alike = like_for_like(winner, unexplained(winner, rows, report.effects))
    if not alike:
        return None
    return options.command_line({**report.settings, "tokenizers": alike, "models": None})


def _time_each(
    study: TrainingStudy, vocab_size: int, measured: Iterable[Measurement | HarnessError]
) -> tuple[Timing, ...]:
    """Time one tokenizer at a time, in a worker that has all the cores, with nothing cached."""
    trainer = study.trainer
    texts: list[str] = []
    size = 0
    for shard in study.dataset.parts[study.part]:
        if size >= _MOST_TIMED_BYTES:
            break
        for document in shard.documents(ReadLog()):
            texts.append(document.text)
            size += len(document.text.encode())
    alone = study.executor.new_pool(1)
    timings = []
    for found in measured:
        if isinstance(found, HarnessError):
            continue
        handle = replace(found.handle, scratch=study.executor.scratch)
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
