"""Who wins. A tokenizer that loses text never does, and neither does an estimate."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.measure.bootstrap import FEWEST_GROUPS, is_tied
from harness.study.measuring import Measured


@dataclass(frozen=True)
class Ranking:
    """The cheapest lossless tokenizer, and those that this text cannot tell from it."""

    winner: str | None
    tied: tuple[str, ...]
    tested: bool
    """False where there are too few documents for the paired test."""


def rank(measured: Sequence[Measured], seed: int) -> dict[str, Ranking]:
    """Rank the trained tokenizers and the pretrained ones, each among themselves."""
    return {
        origin: _ranking(rows, seed)
        for origin in ("trained", "pretrained")
        if (rows := [one for one in measured if one.row.origin == origin and one.total])
    }


def _ranking(measured: Sequence[Measured], seed: int) -> Ranking:
    lossless = {one.row.spec: one.total for one in measured if one.total and one.row.can_win}
    if not lossless:
        return Ranking(None, (), tested=False)
    winner = min(lossless, key=lambda spec: lossless[spec].sums["tokens"])
    best = lossless.pop(winner)
    tied = tuple(
        spec
        for spec, tally in lossless.items()
        if is_tied(tally.bucket_tokens, best.bucket_tokens, best.bucket_chars, seed)
    )
    return Ranking(winner, tied, tested=int((best.bucket_chars > 0).sum()) >= FEWEST_GROUPS)
