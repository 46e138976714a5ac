"""What a language costs against the reference language, on the same sentences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from harness.measure.bootstrap import ratio_interval
from harness.measure.metrics import ratio
from harness.measure.tally import Tally


@dataclass(frozen=True)
class Premium:
    """A language's tokens, and their ratio to the reference's with its 95% interval."""

    tokens: int
    ratio: float | None
    low: float | None
    high: float | None
    lossless: bool | None
    """False if this language or the reference was changed. None if the tokenizer only counts."""
    equivalent: bool = False
    """True if the only change is to an equivalent Unicode form, which leaves a real price."""

    @property
    def lossy(self) -> bool:
        """Whether text was lost, which makes the ratio meaningless."""
        return self.lossless is False and not self.equivalent


def gini(values: Sequence[float]) -> float:
    """The mean difference between any two values, over twice their mean."""
    differences = math.fsum(abs(value - other) for value in values for other in values)
    return differences / (2 * len(values) * math.fsum(values))


def premium_of(tally: Tally, reference: Tally, seed: int) -> Premium:
    interval = ratio_interval(tally.bucket_tokens, reference.bucket_tokens, seed)
    low, high = interval or (None, None)
    lossless = tally.lossless and reference.lossless
    return Premium(
        tokens=tally.sums["tokens"],
        ratio=ratio(tally.sums["tokens"], reference.sums["tokens"]),
        low=low,
        high=high,
        lossless=lossless,
        equivalent=lossless is False and tally.loss.equivalent and reference.loss.equivalent,
    )
