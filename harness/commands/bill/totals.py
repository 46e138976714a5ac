"""What a log's requests add up to. The totals of shards add up, in any order, to the same."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np

from harness.base.arrays import Counts
from harness.catalog.prices import Rates, request_price
from harness.chat.replay import ChatRequest
from harness.commands.bill.paid import PaidTotals
from harness.corpus.document import ReadLog
from harness.measure.tally import BUCKETS, LONGEST_KEPT

BUCKET_UNITS_A_DOLLAR = 10**9


@dataclass(frozen=True)
class RatesAndLimits:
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
class RowTotals:
    """One row's sums over some conversations."""

    sums: Counter[str] = field(default_factory=Counter)
    """conversations, requests, output, cached, overflow, unpriced, and the parts of the input."""
    dollars: Decimal = Decimal(0)
    longest: int = 0
    too_long: list[LongRequest] = field(default_factory=list)
    bucket_dollars: Counts = field(default_factory=lambda: np.zeros(BUCKETS, np.int64))
    bucket_conversations: Counts = field(default_factory=lambda: np.zeros(BUCKETS, np.int64))
    """Sums by the conversation's hash, which the bootstrap resamples."""

    def enter(
        self, requests: Sequence[ChatRequest], terms: RatesAndLimits, path: str, line: int, key: int
    ) -> None:
        """Enter the requests of the conversation at this place. `key` is its hash."""
        sums, dollars = self.sums, Decimal(0)
        for request in requests:
            price = request_price(terms.tiers, request.input, request.output, request.cached)
            dollars += price or 0
            sums.update(request.parts, requests=1, output=request.output, cached=request.cached)
            sums["unpriced"] += price is None
            self.longest = max(self.longest, request.input)
        if too_long := [request for request in requests if not terms.fits(request)]:
            sums["overflow"] += len(too_long)
            self._keep([LongRequest(path, line, r.position, r.input, r.output) for r in too_long])
        sums["conversations"] += 1
        self.dollars += dollars
        self.bucket_dollars[key % BUCKETS] += round(dollars * BUCKET_UNITS_A_DOLLAR)
        self.bucket_conversations[key % BUCKETS] += 1

    def add(self, other: "RowTotals") -> None:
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


@dataclass
class BillTotals:
    """All that replaying found, with the totals of each row that shares the count."""

    rows: list[RowTotals]
    estimates: ReadLog = field(default_factory=ReadLog)
    """Why the count is not exact, by conversation."""
    remarks: ReadLog = field(default_factory=ReadLog)
    notes: ReadLog = field(default_factory=ReadLog)
    """What is true of the log under any tokenizer."""
    left_out: Counter[str] = field(default_factory=Counter)
    sums: Counter[str] = field(default_factory=Counter)
    """Requests with no reply, single calls, and the requests whose usage is in the log."""
    long_texts: Counter[tuple[str, int]] = field(default_factory=Counter)
    """The tokens of each text that came in sections, which may be in several shards."""
    around_long_text: ChatRequest | None = None
    paid: PaidTotals = field(default_factory=PaidTotals)

    def add(self, other: "BillTotals") -> None:
        for row_totals, more in zip(self.rows, other.rows, strict=True):
            row_totals.add(more)
        self.estimates.add(other.estimates)
        self.remarks.add(other.remarks)
        self.notes.add(other.notes)
        self.left_out.update(other.left_out)
        self.sums.update(other.sums)
        self.paid.add(other.paid)
        self.long_texts.update(other.long_texts)
        self.around_long_text = self.around_long_text or other.around_long_text
