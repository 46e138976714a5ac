"""What `compare` and `cost` return. Field names are the JSON's."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from harness.jobs.results import CorpusResult, json_text
from harness.measure.audit import Audit
from harness.measure.metrics import LossReport, Metrics, Premium
from harness.measure.pieces import Piece
from harness.measure.tally import DocumentLength


@dataclass(frozen=True)
class ParallelSummary:
    name: str
    reference: str
    languages: tuple[str, ...]
    lines: int
    hash: str
    credits: tuple[str, ...]


@dataclass(frozen=True)
class TrainFigures:
    tokens: int
    chars: int
    tokens_per_char: float
    languages: Mapping[str, float]


@dataclass(frozen=True)
class Price:
    total: float
    per_million_tokens: float | None
    per_million_chars: Mapping[str, float]
    source: str


@dataclass(frozen=True)
class Context:
    median: float
    p95: int
    longest: int
    window: int | None
    overflow: int | None
    overflowing: tuple[DocumentLength, ...]
    chars_that_fit: Mapping[str, int]


@dataclass(frozen=True, kw_only=True)
class Row:
    spec: str
    origin: str
    status: str = "ok"
    error: str | None = None
    model: str | None = None
    vocab_size: int | None = None
    requested_size: int | None = None
    fingerprint: str | None = None
    lossless: bool | None = None
    total: Metrics | None = None
    languages: Mapping[str, Metrics] = field(default_factory=dict)
    train: TrainFigures | None = None
    premium: Mapping[str, Premium] = field(default_factory=dict)
    gini: float | None = None
    loss: LossReport | None = None
    price: Price | None = None
    context: Context | None = None
    audit: Audit | None = None
    example: Mapping[str, tuple[Piece, ...]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.model or self.spec


@dataclass(frozen=True)
class Ranking:
    winner: str | None
    tied: tuple[str, ...]
    tested: bool
    """False where there are too few documents for the paired test."""


@dataclass(frozen=True)
class Timing:
    spec: str
    training_seconds: float | None
    encoding_bytes_per_second: float | None


@dataclass(frozen=True, kw_only=True)
class Report(CorpusResult):
    cheapest_lossless: str | None
    rankings: Mapping[str, Ranking]
    """By origin."""
    stages: Mapping[str, str | None]
    """The text that training, the figures and the premium each used."""
    parallel: ParallelSummary | None
    tokenizers: tuple[Row, ...]
    timings: tuple[Timing, ...] = ()

    def to_json(self) -> str:
        return json_text({k: v for k, v in asdict(self).items() if v or k != "timings"})
