"""A model whose requests are counted in the caller's own process, with nothing set up twice."""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from harness.catalog.prices import Pricing, today
from harness.chat.body import Body
from harness.chat.counted import RequestCounter, beyond_text
from harness.chat.request_format import RequestFormat
from harness.commands.count.strings import version_of_spec
from harness.errors import InputError
from harness.measure.counts import CountEncoder
from harness.study.priced import priced_by_name
from harness.study.tokenizers import require_loaded
from harness.workers.handle import Handle
from harness.workers.loaded import Loaded

# This takes a few megabytes, and is twice the messages of the longest conversation.
_TEXTS_REMEMBERED = 20_000


@dataclass(frozen=True)
class KeptModel:
    """What a model's name stands for. It holds no tokenizer, so any number can be kept."""

    label: str
    handle: Handle
    format: RequestFormat
    format_key: Hashable
    factor: float
    limits: Pricing

    def tokens(self, body: Body) -> int:
        """Count a request's input."""
        loaded = self.handle.loaded()
        with loaded.counting:
            tokens = self._counter(loaded).input_of(self.format.as_shown(body.conversation))
        return round(tokens * self.factor)

    def uncounted(self, body: Body) -> list[str]:
        """Name each part of a request that `tokens` leaves out."""
        parts = [f"{place} ({kind})" for kind, place in body.chat.left_out]
        if not beyond_text(body.conversation):
            return parts
        for kind in self._counter(self.handle.loaded()).left_out(body.conversation):
            why = f"{kind}, for which no rule of {self.label} is known"
            parts += [f"{place} ({why})" for place in body.places_of(kind)]
        return parts

    def _counter(self, loaded: Loaded) -> RequestCounter:
        def make() -> RequestCounter:
            encoder = CountEncoder(loaded.tokenizer, _TEXTS_REMEMBERED)
            return self.format.counter(loaded.tokenizer, encoder.for_one_shard())

        return loaded.counters.get(self.format_key, make)


def kept_model(name: str) -> KeptModel:
    """Look a model or a spec up, unless that was done today and its files have not changed."""
    return _looked_up(name, today(), version_of_spec(name))


@lru_cache(maxsize=256)
def _looked_up(name: str, day: date, version: Hashable) -> KeptModel:
    priced = priced_by_name(name, day)
    require_loaded([priced.handle], "count")
    if priced.model and "embedding" in priced.model.id:
        raise InputError(f"{name} takes plain text, not a chat. Use harness.count_tokens.")
    handle = priced.handle.fetched()
    format = RequestFormat.of(priced.handle.spec, priced.model, day)
    key = (format.key(), day)
    return KeptModel(priced.label, handle, format, key, priced.factor, priced.pricing)
