"""Training as a job sees it: one text for every trainer, a worker, and the cache."""

import hashlib
from collections.abc import Sequence
from functools import partial

from harness import progress
from harness.corpus.document import ReadLog
from harness.jobs.dataset import Dataset
from harness.jobs.workbench import Workbench
from harness.protocol import KnowsLimits, Limits
from harness.registry import adapter
from harness.run import tasks
from harness.run.cache import entry_key
from harness.run.handle import Handle
from harness.spec import Spec
from harness.training import training_texts


class Trainer:
    def __init__(self, bench: Workbench, dataset: Dataset, special: Sequence[str]) -> None:
        self._bench = bench
        self.special = tuple(special)
        self.documents: list[str] = []
        digest = hashlib.sha256()
        for shard in dataset.parts["train"]:
            for document in shard.documents(ReadLog()):
                self.documents.append(document.text)
                digest.update(
                    document.language.encode() + b"\xff" + document.text.encode() + b"\xff"
                )
        # Unlike the corpus's hash, this one follows the order, on which ties depend.
        self.hash = digest.hexdigest()[:16]
        self.texts, note = training_texts(self.documents)
        self.notes = [note] if note else []

    def train(self, spec: Spec, size: int) -> Handle:
        bench = self._bench
        key = entry_key(spec.kind, "trained", dict(spec.options), self.hash, size, self.special)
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
