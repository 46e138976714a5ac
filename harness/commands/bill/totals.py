"""What a log's requests add up to. The totals of shards add up, in any order, to the same."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np

from harness.base.arrays import Counts
from harness.chat.replay import ChatRequest
from harness.commands.bill.charges import Charge, Charges
from harness.commands.bill.options import Terms
from harness.commands.bill.result import LongRequest
from harness.corpus.document import ReadLog
from harness.measure.tally import BUCKETS, LONGEST_KEPT

BUCKET_UNITS_A_DOLLAR = 10**9


@dataclass(frozen=True)
class Replayed:
    """One conversation's requests."""

    path: str
    line: int
    key: int
    """The conversation's hash."""
    requests: Sequence[ChatRequest]
    trimmed: Sequence[ChatRequest] = ()
    """The same with `--keep-turns`."""
    head_key: int = 0
    """The hash of its system prompt and tools."""
    number: int = 0
    """Its position in its shard."""

    def under(self, terms: Terms) -> Sequence[ChatRequest]:
        return self.trimmed if terms.kept_turns else self.requests


@dataclass
class RowTotals:
    """One row's sums over some conversations."""

    sums: Counter[str] = field(default_factory=Counter)
    """Counts of conversations, requests and tokens, such as `cached` and the parts of the input."""
    dollars: defaultdict[Terms, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    longest: int = 0
    too_long: list[LongRequest] = field(default_factory=list)
    bucket_dollars: Counts = field(default_factory=lambda: np.zeros(BUCKETS, np.int64))
    bucket_conversations: Counts = field(default_factory=lambda: np.zeros(BUCKETS, np.int64))
    """Sums by the conversation's hash, which the bootstrap resamples."""

    def enter(self, chat: Replayed, charges: Charges, head_is_cached: bool) -> list[Charge]:
        """Enter a conversation under every what-if. Return the charges under those asked for."""
        asked = charges.asked

        def charged(terms: Terms) -> list[Charge]:
            requests = enumerate(chat.under(terms))
            return [charges.charge(one, terms, head_is_cached or at > 0) for at, one in requests]

        by_terms = {terms: charged(terms) for terms in {asked, *charges.what_ifs.values()}}
        totals = {terms: sum(c.dollars or 0 for c in own) for terms, own in by_terms.items()}
        for terms, dollars in totals.items():
            self.dollars[terms] += dollars
        sums, requests = self.sums, chat.under(asked)
        for request, charge in zip(requests, by_terms[asked], strict=True):
            sums.update(request.parts, output=request.output, reasoning=request.reasoning)
            sums.update(
                cached=charge.cached, written=charge.written, unpriced=charge.dollars is None
            )
            self.longest = max(self.longest, request.input)
        if too_long := [request for request in requests if not charges.fits(request)]:
            sums["overflow"] += len(too_long)
            self._keep(
                [LongRequest(chat.path, chat.line, r.position, r.input, r.output) for r in too_long]
            )
        sums.update(conversations=1, requests=len(requests))
        self.bucket_dollars[chat.key % BUCKETS] += round(totals[asked] * BUCKET_UNITS_A_DOLLAR)
        self.bucket_conversations[chat.key % BUCKETS] += 1
        return by_terms[asked]

    def add(self, other: "RowTotals") -> None:
        self.sums.update(other.sums)
        for terms, dollars in other.dollars.items():
            self.dollars[terms] += dollars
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
    without_rule: Counter[str] = field(default_factory=Counter)
    """What else is left out for these rows, as their model has no rule for it."""
    kinds: set[str] = field(default_factory=set)
    """The kinds of request that the log has."""
    sums: Counter[str] = field(default_factory=Counter)
    """Requests with no reply, single calls, and the requests whose usage is in the log."""
    long_texts: Counter[tuple[str, int]] = field(default_factory=Counter)
    """The tokens of each text that came in sections, which may be in several shards."""
    around_long_text: Replayed | None = None
    first_uses: list[Replayed] = field(default_factory=list)
    """The first conversation of a shard with each system prompt. It is not entered yet, as only
    the earlier shards know whether a cache has that prompt."""
    lines: list[tuple[int, str]] = field(default_factory=list)
    """A shard's lines for `--per-request`, each with its conversation's position."""

    def add(self, other: "BillTotals") -> None:
        for row_totals, more in zip(self.rows, other.rows, strict=True):
            row_totals.add(more)
        self.estimates.add(other.estimates)
        self.remarks.add(other.remarks)
        self.notes.add(other.notes)
        self.left_out.update(other.left_out)
        self.without_rule.update(other.without_rule)
        self.kinds |= other.kinds
        self.sums.update(other.sums)
        self.long_texts.update(other.long_texts)
        self.around_long_text = self.around_long_text or other.around_long_text
