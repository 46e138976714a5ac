"""One tokenizer's figures on a corpus. The names of the fields are those of the JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from harness.catalog.kinds import recipe_of
from harness.errors import HarnessError
from harness.measure.audit import Audit
from harness.measure.loss import LossReport, loss_report
from harness.measure.metrics import Metrics, metrics_of
from harness.measure.pieces import Piece
from harness.measure.premium import Premium, gini
from harness.measure.tally import DocumentLength
from harness.output.row import BaseRow
from harness.protocol import Spec
from harness.study.runner import Measurement, TrainFigures


@dataclass(frozen=True)
class Price:
    """What the text costs as input, in dollars, and whose price that is."""

    total: float
    per_million_tokens: float | None
    per_million_chars: Mapping[str, float]
    source: str
    languages: Mapping[str, float] = field(default_factory=dict)
    """Each language's part of the total."""
    whose: str | None = None
    """The host that charges it, or None if the user gave it."""
    day: str | None = None
    """The day of a host's price."""
    output_per_million_tokens: float | None = None
    """The row's `output_price=`. The text is priced as input, so the total does not use it."""
    off_peak: float | None = None
    peak: float | None = None
    """The total at each rate, where a host has two and the text has no time of its own."""
    example: str | None = None
    """The model whose price a production tokenizer borrows."""


@dataclass(frozen=True)
class Context:
    """The lengths in tokens of documents and whole conversations, and how they fit the window."""

    median: float
    p95: int
    longest: int
    window: int | None
    overflow: int | None
    overflowing: tuple[DocumentLength, ...]
    chars_that_fit: Mapping[str, int]
    input_limit: int | None = None
    """The most tokens of input, where that is less than the window. Overflow is against it."""

    @property
    def limit(self) -> int | None:
        return self.input_limit or self.window


@dataclass(frozen=True)
class Standing:
    """How a row does on aligned text in many languages, each of which counts the same."""

    tokens: float
    dollars: float | None
    """Both are geometric means over the languages."""
    languages_won: tuple[str, ...] | None
    """The languages in which no row is cheaper. None for a row that cannot win."""
    worst_language: str
    worst_premium: float


@dataclass(frozen=True, kw_only=True)
class Row(BaseRow):
    """One tokenizer's figures."""

    origin: str
    model: str | None = None
    vocab_size: int | None = None
    requested_size: int | None = None
    fingerprint: str | None = None
    lossless: bool | None = None
    """None if it did not run, or if it only counts."""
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
    """One line of the model-written sample, tokenized in each of its languages."""
    excerpt: Mapping[str, tuple[Piece, ...]] = field(default_factory=dict)
    """The same for the start of the user's own text, in its main languages."""
    recipe: Mapping[str, str] = field(default_factory=dict)
    """The settings that a trained tokenizer was made with, defaults included."""
    special_texts: Mapping[str, int] = field(default_factory=dict)
    """How often the text of each of its special tokens stands in the documents."""
    label: str = ""
    """The name to show: the one given with `label=`, or else the model's, or else the spec."""
    estimate: bool = False
    """Whether the tokenizer is not known to be the model's own. Such a row never wins."""
    factor: float | None = None
    """What the counts of tokens of an estimate were multiplied by."""
    rank: int | None = None
    """Its place by price among the models that a pattern matches."""
    standing: Standing | None = None

    @property
    def tokens(self) -> int:
        return self.total.tokens if self.total else 0

    @property
    def ranked_tokens(self) -> float:
        """The tokens that it is ranked by: their sum or, with a standing, their geometric mean."""
        return self.standing.tokens if self.standing else self.tokens

    @property
    def borrows_trainer(self) -> bool:
        """Whether its library has no trainer, as tiktoken has none."""
        return not self.spec.startswith(self.recipe.get("trainer", ""))

    @property
    def is_on_aligned_text(self) -> bool:
        """Whether the measured text is the aligned one, so that its languages can be compared."""
        tokens = {tag: figures.tokens for tag, figures in self.languages.items()}
        return bool(tokens) and tokens == {tag: one.tokens for tag, one in self.premium.items()}

    @property
    def can_win(self) -> bool:
        return bool(self.lossless) and not self.estimate

    @property
    def only_counts(self) -> bool:
        return self.total is not None and self.lossless is None

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", self.label or self.model or self.spec)


def row_of(spec: Spec, found: Measurement | HarnessError, seed: int, requested_size: int) -> Row:
    """Work out a tokenizer's figures from what the runner found, or say why it has none."""
    row = Row(
        spec=spec.text,
        origin=spec.origin,
        requested_size=requested_size if spec.trained else None,
        recipe=recipe_of(spec),
    )
    if isinstance(found, HarnessError):
        return row.with_error(found)
    size = found.description.vocab_size
    total = found.total
    figures = metrics_of(total, size, seed)
    ratios = [
        premium.ratio for premium in found.premium.values() if premium.ratio and not premium.lossy
    ]
    return replace(
        row,
        vocab_size=size,
        fingerprint=found.description.fingerprint,
        lossless=figures.lossless,
        total=figures,
        languages={tag: metrics_of(tally, size, seed) for tag, tally in found.languages.items()},
        train=found.train,
        premium=found.premium,
        gini=gini(ratios) if len(ratios) == len(found.premium) > 1 else None,
        loss=loss_report(total.loss) if figures.lossless is False else None,
        audit=found.audit,
        example=found.description.example,
        excerpt=found.description.excerpt,
        special_texts=dict(sorted(total.special_texts.items())),
    )
