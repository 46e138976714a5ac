"""The result of `bill`. The names of the fields are those of the JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from harness.commands.bill.paid import Paid
from harness.commands.bill.totals import LongRequest
from harness.measure.loss import LossReport, loses_text
from harness.study.study import CorpusResult


@dataclass(frozen=True)
class Month:
    """The dollars for a month's conversations, with a 95% interval if the log has enough."""

    conversations: int
    dollars: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class LoggedUsage:
    """Our counts beside the provider's, over the requests whose usage is in the log."""

    requests: int
    input_tokens: int
    logged_input_tokens: int
    output_tokens: int
    logged_output_tokens: int


@dataclass(frozen=True, kw_only=True)
class BillRow:
    """One model's bill. If it could not be had or run, `error` says why."""

    spec: str
    model: str | None = None
    label: str
    status: str = "ok"
    error: str | None = None
    fingerprint: str | None = None
    """A hash of the tokenizer's files and the chat template."""
    chat_format: str | None = None
    exact: bool | None = None
    """Whether the format is the maker's for everything in the log."""
    reasons: tuple[str, ...] = ()
    """Why the row is only an estimate."""
    factor: float | None = None
    conversations: int | None = None
    requests: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    """The part of `input_tokens` that is billed at the cached rate."""
    parts: Mapping[str, int] = field(default_factory=dict)
    """`input_tokens` as system, tools, history, new and framing."""
    dollars: float | None = None
    whose_price: str | None = None
    """The host or maker whose price this is in genai-prices, or None if the user gave it."""
    month: Month | None = None
    longest: int | None = None
    """The most tokens of input in one request."""
    window: int | None = None
    input_limit: int | None = None
    overflow: int | None = None
    """How many requests do not fit, or None if no limit is known."""
    overflowing: tuple[LongRequest, ...] = ()
    usage: LoggedUsage | None = None
    lossless: bool | None = None
    """Whether every text in the log comes back as it was. None for one that only counts."""
    loss: LossReport | None = None

    @property
    def can_win(self) -> bool:
        """A row that loses text never wins, nor does one whose tokenizer may not be its own."""
        return self.factor is None and not loses_text(self.loss)


@dataclass(frozen=True, kw_only=True)
class Bill(CorpusResult):
    """The result of `bill`: one row for each model and tokenizer, in the order given."""

    tokenizers: tuple[BillRow, ...]
    left_out: Mapping[str, int]
    """How many parts of each kind, such as `image`, are in the log but not in the bill."""
    logged: Paid | None = None
    """What was paid, where the log has the provider's usage. The rows are then what-ifs."""
    single_calls: int = 0
    """How many records are one call each, with a reply or usage of their own."""
    earlier_turns: int = 0
    """How many replies in the history of those calls were counted as requests too."""
