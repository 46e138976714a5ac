"""What was paid: each logged call's own usage, at the price of its own model and time."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, fields
from datetime import date
from decimal import Decimal
from typing import Any

from harness.catalog.prices import moment_of
from harness.catalog.served import listing_served
from harness.chat.message import Logged

_NO_MODEL = "no model named"
_USAGE_NAMES = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cached_tokens": "cache_read_tokens",
    "cache_write_tokens": "cache_write_tokens",
    "reasoning_tokens": "output_reasoning_tokens",
}


@dataclass(frozen=True, kw_only=True)
class Usage:
    """The provider's own counts for some calls. Input includes the cache, and output reasoning."""

    requests: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    reasoning_tokens: int
    dollars: float | None
    """For the calls that have a price. None if no call has."""
    unpriced_requests: int


@dataclass(frozen=True, kw_only=True)
class ModelUsage(Usage):
    """The usage of one model."""

    model: str
    """Its `HOST/ID` in genai-prices or, if it has no price, its name in the log."""


@dataclass(frozen=True, kw_only=True)
class Paid(Usage):
    """The usage in a log, in all and by model, the dearest first."""

    requests_without_usage: int
    models: tuple[ModelUsage, ...]


@dataclass
class PaidTotals:
    """The sums of the logged calls, by model. Those of shards add up in any order."""

    sums: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    dollars: defaultdict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    without_usage: int = 0

    def enter(self, call: Logged, time: str, day: date) -> None:
        """Enter one call. If the log gives no `time` for it, it has the prices of `day`."""
        listing = listing_served(tuple(call["models"]), tuple(call["hosts"]))
        moment = moment_of(time or day.isoformat())
        price = listing.charge(call["usage"], moment, call["tier"]) if listing else None
        model = listing.full_id if listing else next(iter(call["models"]), _NO_MODEL)
        counts = {ours: call["usage"].get(theirs, 0) for ours, theirs in _USAGE_NAMES.items()}
        self.sums[model].update(counts, requests=1, unpriced_requests=int(price is None))
        self.dollars[model] += price or 0

    def add(self, other: "PaidTotals") -> None:
        for model, sums in other.sums.items():
            self.sums[model].update(sums)
            self.dollars[model] += other.dollars[model]
        self.without_usage += other.without_usage

    def result(self) -> Paid | None:
        """Return what was paid, or None if the log has no usage."""
        if not self.sums:
            return None
        ranked = sorted(self.sums, key=lambda model: (-self.dollars[model], model))
        models = (ModelUsage(model=model, **self._usage([model])) for model in ranked)
        return Paid(
            **self._usage(ranked), requests_without_usage=self.without_usage, models=tuple(models)
        )

    def _usage(self, models: list[str]) -> dict[str, Any]:
        usage = {f.name: sum(self.sums[m][f.name] for m in models) for f in fields(Usage)}
        has_price = usage["unpriced_requests"] < usage["requests"]
        return usage | {
            "dollars": float(sum(map(self.dollars.__getitem__, models))) if has_price else None
        }
