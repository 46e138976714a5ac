"""What a log's requests add up to under one tariff. Ledgers add up, in any order, to the same."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np

from harness.catalog.rates import Rates, request_price
from harness.measure.chat_requests import ChatRequest
from harness.measure.tally import BUCKETS, LONGEST_KEPT, Counts

BUCKET_UNITS_A_DOLLAR = 10**9


@dataclass(frozen=True)
class Terms:
    """What one row is charged, and what fits. The window holds the input and the output."""

    tiers: Sequence[Rates]
    window: int | None
    input_limit: int | None

    def fits(self, request: ChatRequest) -> bool:
        too_long = self.input_limit and request.input > self.input_limit
        return not (too_long or (self.window and request.input + request.output > self.window))


@dataclass(frozen=True)
class LongRequest:
    """A request that does not fit: where its conversation is, and how many messages it sends."""

    path: str
    line: int
    messages: int
    input_tokens: int
    output_tokens: int


@dataclass
class Ledger:
    """The sums of some conversations."""

    sums: Counter[str] = field(default_factory=Counter)
    """conversations, requests, output, cached, overflow, unpriced, and the parts of the input."""
    dollars: Decimal = Decimal(0)
    longest: int = 0
    too_long: list[LongRequest] = field(default_factory=list)
    bucket_dollars: Counts = field(default_factory=lambda: np.zeros(BUCKETS, np.int64))
    bucket_conversations: Counts = field(default_factory=lambda: np.zeros(BUCKETS, np.int64))
    """Sums by the conversation's hash, which the bootstrap resamples."""

    def enter(
        self, requests: Sequence[ChatRequest], terms: Terms, path: str, line: int, key: int
    ) -> None:
        """Enter the requests of the conversation at this place. `key` is its hash."""
        sums, dollars = self.sums, Decimal(0)
        for one in requests:
            price = request_price(terms.tiers, one.input, one.output, one.cached)
            dollars += price or 0
            sums.update(one.parts, requests=1, output=one.output, cached=one.cached)
            sums["unpriced"] += price is None
            self.longest = max(self.longest, one.input)
        if too_long := [one for one in requests if not terms.fits(one)]:
            sums["overflow"] += len(too_long)
            self._keep([LongRequest(path, line, r.position, r.input, r.output) for r in too_long])
        sums["conversations"] += 1
        self.dollars += dollars
        self.bucket_dollars[key % BUCKETS] += round(dollars * BUCKET_UNITS_A_DOLLAR)
        self.bucket_conversations[key % BUCKETS] += 1

    def add(self, other: "Ledger") -> None:
        self.sums.update(other.sums)
        self.dollars += other.dollars
        self.longest = max(self.longest, other.longest)
        self._keep(other.too_long)
        self.bucket_dollars += other.bucket_dollars
        self.bucket_conversations += other.bucket_conversations

    def _keep(self, more: list[LongRequest]) -> None:
        ranked = sorted(
            self.too_long + more, key=lambda r: (-r.input_tokens, r.path, r.line, r.messages)
        )
        self.too_long = ranked[:LONGEST_KEPT]
