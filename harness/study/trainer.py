"""Training any spec on the same train text, in a worker, with the cache."""

import hashlib
from collections.abc import Sequence
from functools import partial

from harness.abilities import Limits
from harness.base import progress
from harness.base.digest import digest_of
from harness.base.text import split_at_special
from harness.catalog.kinds import adapter
from harness.corpus.document import ReadLog
from harness.corpus.training_text import training_texts
from harness.errors import InputError
from harness.protocol import Spec
from harness.study.dataset import Dataset
from harness.study.executor import Executor
from harness.study.steering import Steering, needs_steering
from harness.workers import tasks
from harness.workers.cache import entry_key
from harness.workers.handle import Handle


class Trainer:
    """Trains any spec on the same train text, in a worker, unless the result is cached."""

    def __init__(
        self, executor: Executor, dataset: Dataset, special: Sequence[str], added: Sequence[str]
    ) -> None:
        """All of `special` are reserved, in order. Those in `added` end up as added tokens."""
        self._executor = executor
        self.special = tuple(special)
        self._added = tuple(added)
        shards = dataset.parts["train"]
        documents = [document for shard in shards for document in shard.documents(ReadLog())]
        if added:  # Encoding splits text at them, so no token should be learned from them.
            documents = [
                document._replace(text=between)
                for document in documents
                for between in split_at_special(document.text, added)[0::2]
                if between
            ]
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
        self.steering = steering
        self.texts.aligned = steering.versions
        self.notes += steering.notes

    def train(self, spec: Spec, size: int) -> Handle:
        """Train a tokenizer of at most `size` tokens."""
        executor = self._executor
        text = [self.hash, self._groups_hash, *self._added]
        if needs_steering(spec):
            if self.steering.refusal:
                raise InputError(f"balance=parity {self.steering.refusal}")
            text.append(digest_of(self.steering.versions))
        key = entry_key(spec.kind, "trained", dict(spec.options), text, size, self.special)
        files = executor.cache.get(key)
        if files is None:
            task = partial(
                tasks.train, spec, self.texts, size, self.special, self._added, executor.scratch
            )
            with progress.task(f"Training {spec.text}"):
                urgency = 2 if adapter(spec.kind).slow_trainer else 1
                files = executor.local.submit(task, spec.text, urgency).result()
            executor.cache.put(key, files)
        return Handle(spec, files)

    def limits(self, spec: Spec) -> Limits | None:
        """Find the smallest vocabulary that a spec can be trained to, if its adapter says."""
        task = partial(tasks.limits, spec, self.texts, self.special)
        return self._executor.local.submit(task, spec.text).result()
