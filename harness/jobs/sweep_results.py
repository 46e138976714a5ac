"""What `sweep` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from harness.jobs.results import CorpusResult
from harness.measure.metrics import Metrics


@dataclass(frozen=True, kw_only=True)
class Point:
    requested: int
    status: str = "ok"
    """Or "below minimum", or "above maximum", whose figures are those of the size reached."""
    note: str | None = None
    vocab_size: int | None = None
    train: Metrics | None = None
    val: Metrics | None = None
    test: Metrics | None = None
    languages: Mapping[str, Mapping[str, Metrics]] = field(default_factory=dict)
    """By language, then by part."""
    gap: float | None = None
    """Held-out tokens per character over train's, less 1."""
    unseen_share: float | None = None
    embedding_params: int | None = None
    embedding_share: float | None = None
    compute_per_char: float | None = None

    def part(self, name: str) -> Metrics | None:
        return {"train": self.train, "val": self.val, "test": self.test}[name]


@dataclass(frozen=True)
class Curve:
    first_size: int
    tokens: Mapping[str, tuple[int, ...]]
    """For each part, its tokens at first_size, first_size + 1, and so on."""


@dataclass(frozen=True, kw_only=True)
class Series:
    spec: str
    origin: str
    status: str = "ok"
    error: str | None = None
    points: tuple[Point, ...] = ()
    curve: Curve | None = None


@dataclass(frozen=True)
class Recommendation:
    spec: str
    vocab_size: int
    compute_per_char: float
    embedding_share: float
    edge: str | None
    """"smallest" or "largest", where a size beyond those tried might do better."""


@dataclass(frozen=True, kw_only=True)
class Sweep(CorpusResult):
    recommended: Recommendation | None
    rule: str | None
    tokenizers: tuple[Series, ...]
