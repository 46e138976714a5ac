"""How every command on a corpus begins and ends: read the text, and record how to repeat it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from harness.corpus.parallel import Parallel
from harness.corpus.sources import CorpusSources, fetch_named
from harness.corpus.training_text import default_size
from harness.errors import InputError, UnavailableError
from harness.protocol import RowOptions
from harness.study.aligned import AlignedLines, choose_lines, find_parallel, no_lines
from harness.study.dataset import Dataset, Split, read_corpus, split_corpus
from harness.study.executor import Executor, engine_notes
from harness.study.option_groups import AlignedOptions, PricedOptions, TrainingOptions
from harness.study.options import CorpusOptions
from harness.study.record import record_of
from harness.study.steering import find_steering, needs_steering
from harness.study.tokenizers import remarks
from harness.study.trainer import Trainer
from harness.workers.handle import Handle


@dataclass(frozen=True)
class Study:
    """A corpus that has been read, with some tokenizers and the executor that runs them.

    with Study.open(options, handles_of(options.tokenizers)) as study:
        ...
    return MyResult(**study.record(fingerprints), complete=True)
    """

    options: CorpusOptions
    handles: Sequence[Handle]
    executor: Executor
    dataset: Dataset
    part: str = "all"
    """The part of the dataset that figures come from."""
    aligned: AlignedLines = field(default_factory=AlignedLines)
    trainer: Trainer | None = None

    @staticmethod
    @contextmanager
    def open(
        options: CorpusOptions,
        handles: Sequence[Handle],
        *,
        split: Split | None = None,
        premium: AlignedOptions | None = None,
        engine: str = "library",
        sources: CorpusSources | None = None,
    ) -> Iterator["Study"]:
        """Read the corpus. The workers and scratch files last until the block ends.

        Args:
            options: The command's options, which name the corpus.
            handles: The tokenizers.
            split: How to split the corpus. Without it, there is one part, `all`.
            premium: The options that name the aligned text, if premiums are wanted.
            engine: With `auto`, a faster engine may count large text.
            sources: The corpus, if it has been found already. A pipe can be opened only once.
        """
        with _executor(options, handles, engine) as executor:
            sources = sources or options.sources(executor.scratch)
            rows = len(handles)
            if split:
                dataset = split_corpus(executor, options, sources, rows, split)
            else:
                dataset = read_corpus(executor, options, sources, rows)
            parallel, aligned = _parallel(premium, executor)
            if parallel:
                aligned = choose_lines(parallel, dataset, "all")
            yield Study(options, handles, executor, dataset, aligned=aligned)

    @staticmethod
    @contextmanager
    def for_training(
        options: TrainingOptions,
        handles: Sequence[Handle],
        *,
        split: bool = True,
        on: str | None = None,
        premium: bool = False,
        engine: str = "library",
    ) -> Iterator["TrainingStudy"]:
        """Do as `open` does, and make the one train text that every trainer is given.

        Without `split`, all the text is trained on. `on` names the held-out part to measure.
        """
        with _executor(options, handles, engine) as executor:
            # A missing corpus ends the run at once, before any wait for the aligned text.
            fetch_named(options.corpus, options.languages)
            steered = any(needs_steering(handle.spec) for handle in handles)
            parallel, aligned = _parallel(options if premium or steered else None, executor)
            sources = options.sources(executor.scratch, parallel)
            how = Split(options.seed, split, options.max_train_bytes, options.mix)
            dataset = split_corpus(executor, options, sources, len(handles), how)
            part = on or "all"
            if on:
                dataset.require_held_out(on)
            trainer = Trainer(executor, dataset, options.reserved(), options.added())
            if steered:
                found = find_steering(options, parallel, dataset, trainer.texts, executor.scratch)
                trainer.steer(found)
            if not premium:
                aligned = AlignedLines()
            elif parallel:
                aligned = choose_lines(
                    parallel, dataset, part, trainer.documents, trainer.steering.used
                )
            yield TrainingStudy(options, handles, executor, dataset, part, aligned, trainer=trainer)

    def record(self, inputs: object, notes: Iterable[str] = (), **resolved: Any) -> dict[str, Any]:
        """Give the fields that every `CorpusResult` has, all but `complete`.

        Args:
            inputs: Whatever decided the figures besides the settings and the corpus, such as the
                tokenizers' fingerprints. The signature hashes it.
            notes: What the command has to say, after the notes on reading and training.
            resolved: Settings whose default was worked out from the corpus.
        """
        training = self.trainer.notes if self.trainer else []
        notes = [
            *self.dataset.notes,
            *training,
            *self.aligned.notes,
            *notes,
            *remarks(self.handles),
        ]
        what = "the train part" if self.trainer else "the text"
        notes += engine_notes(self.executor.engine_agreed, what)
        return record_of(self.options, self.dataset.summary, self.handles, inputs, notes, resolved)


@dataclass(frozen=True)
class TrainingStudy(Study):
    """A study that has a trainer."""

    trainer: Trainer = field(kw_only=True)

    def default_size(self) -> int:
        """A named corpus's own vocabulary size, or else one that suits the train text."""
        return self.dataset.catalog_size or default_size(self.trainer.texts)


def _executor(
    options: CorpusOptions, handles: Sequence[Handle], engine: str
) -> AbstractContextManager[Executor]:
    """Start the executor, after refusing prices that this command would silently ignore."""
    for handle in handles:
        has_prices = replace(handle.spec.row, label=None) != RowOptions()
        if has_prices and not isinstance(options, PricedOptions):
            raise InputError(
                f"{handle.name}: `harness {options.command}` counts no money, so of a row's "
                "options it takes only label=. Leave the others out."
            )
    return Executor.open(handles, options.jobs, engine == "auto", options.cache, options.scheduler)


def _parallel(
    options: AlignedOptions | None, executor: Executor
) -> tuple[Parallel | None, AlignedLines]:
    """Open the aligned text, if it is wanted. The lines are those to use if there is none."""
    if options is None:
        return None, AlignedLines()
    try:
        return find_parallel(options, executor.scratch), AlignedLines()
    except UnavailableError as error:
        return None, no_lines(options, error)
