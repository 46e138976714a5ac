"""How every command on a corpus begins and ends: read the text, and record how to repeat it."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

from harness.base.hashing import digest_of
from harness.catalog.kinds import version_of
from harness.corpus.gather import Gathered, fetch_named, gather
from harness.corpus.memory import gather_texts
from harness.corpus.parallel import Parallel
from harness.corpus.training_text import default_size
from harness.errors import InputError
from harness.protocol import RowOptions
from harness.study.aligned import Aligned, choose_lines, find_parallel
from harness.study.candidates import Candidate, credits, remarks, versions
from harness.study.dataset import split_corpus, whole_corpus
from harness.study.engines import Engines
from harness.study.option_groups import (
    HeldOutRequest,
    PremiumRequest,
    SplitRequest,
    TrainingRequest,
)
from harness.study.request import Request
from harness.study.steering import find_steering, needs_steering
from harness.study.training import Trainer
from harness.study.workbench import Workbench, workbench

_SIGNED = {"seed": "seed", "on": "on", "split": "split", "vocab_size": "size"}


def _may_be_text(name: str) -> bool:
    like_a_name = name.isascii() and " " not in name
    return not (like_a_name or os.path.exists(name) or re.search(r"\.\w{1,7}$|/$", name))


class Study:
    """A corpus that has been read whole, with the workers to measure tokenizers on it.

    with Study.open(request, candidates(request.tokenizers)) as study:
        ...
    return MyResult(**study.record(fingerprints), complete=True)
    """

    part = "all"
    """The part of the dataset that figures come from."""
    trainer: Trainer | None = None
    aligned = Aligned()

    def __init__(self, request: Request, chosen: Sequence[Candidate], bench: Workbench) -> None:
        self.request, self.chosen, self.bench = request, chosen, bench
        self.engines = Engines(bench, request)
        self._read()

    @classmethod
    @contextmanager
    def open(cls, request: Request, chosen: Sequence[Candidate]) -> Iterator[Self]:
        """Read the corpus. The workers and scratch files last until the block ends."""
        for one in () if request.counts_money else chosen:
            if replace(one.spec.row, label=None) != RowOptions():
                raise InputError(
                    f"{one.spec.text}: `harness {request.command}` counts no money, so of a row's "
                    "options it takes only label=. Leave the others out."
                )
        with workbench(request) as bench:
            bench.connect(versions(chosen))
            bench.rows_kept_here = {one.spec.text for one in chosen if one.is_object}
            yield cls(request, chosen, bench)

    def _read(self) -> None:
        request, bench = self.request, self.bench
        gathered = self._gather()
        self.dataset = whole_corpus(bench, gathered, len(self.chosen))
        if isinstance(request, PremiumRequest):
            self.aligned = choose_lines(find_parallel(bench, request), self.dataset, self.part, ())

    def _gather(self, aligned: Parallel | None = None) -> Gathered:
        request = self.request
        if request.texts is not None:
            return gather_texts(request.texts, self.bench.read_options)
        try:
            return gather(request.corpus, request.languages, self.bench.scratch, aligned)
        except InputError as error:
            if not any(map(_may_be_text, request.corpus)):
                raise
            raise InputError(f"{error} In Python, pass strings to measure as texts=.") from error

    def record(self, inputs: object, notes: Iterable[str] = (), **resolved: Any) -> dict[str, Any]:
        """Give the fields that every `CorpusResult` has, all but `complete`.

        Args:
            inputs: Whatever decided the figures besides the settings and the corpus, such as the
                tokenizers' fingerprints. The signature hashes it.
            notes: What the command has to say, after the notes on reading and training.
            resolved: Settings whose default was worked out from the corpus.
        """
        kind, summary = self.request.command, self.dataset.summary
        settings = self.request.settings() | resolved
        libraries = versions(self.chosen) | dict(summary.extractors)
        if settings.get("models") or any(one.spec.row.model for one in self.chosen):
            libraries["genai-prices"] = version_of("genai-prices")
        signed = {
            "corpus": summary.hash,
            **{short: settings.get(name) for name, short in _SIGNED.items()},
            "setup": digest_of({k: v for k, v in settings.items() if k != "corpus"}, inputs)[:8],
            **libraries,
        }
        training = self.trainer.notes if self.trainer else []
        notes = [*self.dataset.notes, *training, *self.aligned.notes, *notes, *remarks(self.chosen)]
        notes += self.engines.notes("the train part" if self.trainer else "the text")
        return {
            "kind": kind,
            "signature": "|".join(
                [kind, *(f"{k}:{v}" for k, v in signed.items() if v is not None)]
            ),
            "command": self.request.command_line(settings),
            "settings": settings,
            "versions": libraries,
            "corpus": summary,
            "notes": tuple(dict.fromkeys(notes)),
            "tokenizer_credits": credits(self.chosen),
        }


class TrainingStudy(Study):
    """A study whose corpus is split, with one train text that every trainer is given."""

    request: TrainingRequest
    trainer: Trainer

    def _read(self) -> None:
        request, bench = self.request, self.bench
        # A missing corpus ends the run at once, before any wait for the aligned text.
        fetch_named(request.corpus, request.languages)
        steered = any(needs_steering(one.spec) for one in self.chosen)
        wants_aligned = steered or isinstance(request, PremiumRequest)
        parallel = find_parallel(bench, request) if wants_aligned else Aligned()
        found = parallel if isinstance(parallel, Parallel) else None
        gathered = self._gather(found)
        split = not (isinstance(request, SplitRequest) and request.split == "none")
        rows, most_bytes = len(self.chosen), request.max_train_bytes
        self.dataset = split_corpus(
            bench, gathered, rows, request.seed, most_bytes, split, request.mix
        )
        if isinstance(request, HeldOutRequest):
            self.part = request.on
            self.dataset.require_held_out(self.part)
        self.trainer = Trainer(bench, self.dataset, request.reserved())
        trainer = self.trainer
        if steered:
            trainer.steer(find_steering(bench, request, parallel, self.dataset, trainer.texts))
        if isinstance(request, PremiumRequest):
            self.aligned = choose_lines(
                parallel, self.dataset, self.part, trainer.documents, trainer.steering.used
            )

    def default_size(self) -> int:
        """A named corpus's own vocabulary size, or else one that suits the train text."""
        return self.dataset.catalog_size or default_size(self.trainer.texts)
