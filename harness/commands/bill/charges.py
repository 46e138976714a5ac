"""What one row is charged for a request: as it is, with a cache, as a batch, in peak hours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from harness.catalog.prices import Pricing
from harness.catalog.rates import Rates, request_price, tiers_of
from harness.chat.replay import ChatRequest
from harness.commands.bill.options import Terms


class Charge(NamedTuple):
    """One request's price, and how much of its input was read from a cache and written to one."""

    dollars: Decimal | None
    cached: int = 0
    written: int = 0


@dataclass(frozen=True)
class Charges:
    """One row's rates, its provider's rules for caching, and what fits."""

    label: str
    pricing: Pricing
    asked: Terms
    tiers: Mapping[tuple[bool, bool], Sequence[Rates]]
    """By whether it is a peak hour, and whether the request is in a batch."""
    cache_minimum: int
    cache_step: int
    is_peak: bool
    """At the time of `--price-date`."""
    has_peak_hours: bool

    @classmethod
    def of(cls, label: str, pricing: Pricing, asked: Terms, rules: Mapping[str, Any]) -> "Charges":
        tiers = {key: tiers_of(pricing, *key) for key in product((False, True), (False, True))}
        minimum, step = rules.get("cache_minimum", 1), rules.get("cache_step", 1)
        peak = pricing.is_peak(), pricing.has_peak_hours
        return cls(label, pricing, asked, tiers, minimum, step, *peak)

    @property
    def has_batch_rate(self) -> bool:
        usual, batch = self.tiers[False, False][0], self.tiers[False, True][0]
        return usual.input != batch.input

    @property
    def has_cached_rate(self) -> bool:
        usual = self.tiers[False, False][0]
        return usual.cached != usual.input

    @cached_property
    def what_ifs(self) -> dict[str, Terms]:
        """Name the terms to show beside those that were `asked` for, where the row has them."""
        asked = self.asked
        has_two_rates = self.has_peak_hours and not self.pricing.moment
        offered = {
            "as_is": (Terms(), True),
            "cached": (Terms(cache=True), self.has_cached_rate),
            "batch": (Terms(batch=True), self.has_batch_rate),
            "kept_turns": (Terms(kept_turns=True), asked.kept_turns),
            "off_peak": (asked._replace(peak=False), has_two_rates),
            "peak": (asked._replace(peak=True), has_two_rates),
        }
        return {name: terms for name, (terms, applies) in offered.items() if applies}

    def charge(self, request: ChatRequest, terms: Terms, head_is_cached: bool) -> Charge:
        """Price a request. `head_is_cached` says that its system prompt and tools were sent."""
        peak = self.is_peak if terms.peak is None else terms.peak
        if self.has_peak_hours and "T" in request.time:
            peak = self.pricing.is_peak(request.time)
        tiers, cached, written = self.tiers[peak, terms.batch], 0, 0
        if terms.cache and request.input >= self.cache_minimum:
            start = min(max(request.shared, request.head * head_is_cached), request.input)
            cached = start - start % self.cache_step if start >= self.cache_minimum else 0
            # All that is new is written, but only some providers charge for that.
            written = request.input - cached if tiers[0].written != tiers[0].input else 0
        price = request_price(tiers, request.input, request.output, cached, written)
        return Charge(price, cached, written)

    def fits(self, request: ChatRequest) -> bool:
        """The window holds the input and the output."""
        window, limit = self.pricing.window, self.pricing.input_limit
        too_long = limit and request.input > limit
        return not (too_long or (window and request.input + request.output > window))
