"""Training as a job sees it: one text for every trainer, a worker, and the cache."""

import hashlib
from collections.abc import Sequence
from functools import partial

from harness.base import progress
from harness.base.hashing import digest_of
from harness.catalog.kinds import adapter
from harness.corpus.document import ReadLog
from harness.corpus.training_text import training_texts
from harness.errors import InputError
from harness.protocol import KnowsLimits, Limits, Spec
from harness.study.dataset import Dataset
from harness.study.steering import Steering, needs_steering
from harness.study.workbench import Workbench
from harness.workers import tasks
from harness.workers.cache import entry_key
from harness.workers.handle import Handle


class Trainer:
    """Trains any spec on the same train text, in a worker, unless the result is cached."""

    def __init__(self, bench: Workbench, dataset: Dataset, special: Sequence[str]) -> None:
        self._bench = bench
        self.special = tuple(special)
        documents = [d for shard in dataset.parts["train"] for d in shard.documents(ReadLog())]
        self.documents = [document.text for document in documents]
        digest = hashlib.sha256()
        for document in documents:
            digest.update(document.language.encode() + b"\xff" + document.text.encode() + b"\xff")
        # Unlike the corpus's hash, this one follows the order, on which ties depend.
        self.hash = digest.hexdigest()[:16]
        self.texts, note = training_texts(documents)
        self.notes = [note] if note else []
        self.steering = Steering()
        self._groups_hash = digest_of(self.texts.groups)

    def steer(self, steering: Steering) -> None:
        """Give the train text the aligned lines that `balance=parity` reads."""
        self.steering, self.texts.aligned = steering, steering.versions
        self.notes += steering.notes

    def train(self, spec: Spec, size: int) -> Handle:
        bench = self._bench
        text = [self.hash, self._groups_hash]
        if needs_steering(spec):
            if self.steering.refusal:
                raise InputError(f"balance=parity {self.steering.refusal}")
            text.append(digest_of(self.steering.versions))
        key = entry_key(spec.kind, "trained", dict(spec.options), text, size, self.special)
        if (files := bench.cache.get(key)) is None:
            task = partial(tasks.train, spec, self.texts, size, self.special, bench.scratch)
            with progress.task(f"Training {spec.text}"):
                urgency = 1 + adapter(spec.kind).slow_trainer
                files = bench.local.submit(task, spec.text, urgency).result()
            bench.cache.put(key, files)
        return Handle(spec, files, bench.scratch)

    def limits(self, spec: Spec) -> Limits | None:
        if not isinstance(adapter(spec.kind), KnowsLimits):
            return None
        task = partial(tasks.limits, spec, self.texts, self.special)
        return self._bench.local.submit(task, spec.text).result()
