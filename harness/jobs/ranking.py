"""Who wins. A tokenizer that loses text never does."""

from collections.abc import Sequence

from harness.jobs.measuring import Measured
from harness.jobs.report import Ranking
from harness.measure.bootstrap import FEWEST_GROUPS, cannot_be_parted


def rank(measured: Sequence[Measured], seed: int) -> tuple[str | None, dict[str, Ranking]]:
    """The cheapest lossless spec, and each origin's own ranking."""
    rankings = {
        origin: _ranking(rows, seed)
        for origin in ("trained", "pretrained")
        if (rows := [one for one in measured if one.row.origin == origin and one.total])
    }
    return next((ranking.winner for ranking in rankings.values()), None), rankings


def _ranking(measured: Sequence[Measured], seed: int) -> Ranking:
    lossless = {one.row.spec: one.total for one in measured if one.total and one.row.lossless}
    if not lossless:
        return Ranking(None, (), tested=False)
    winner = min(lossless, key=lambda spec: lossless[spec].sums["tokens"])
    best = lossless.pop(winner)
    tied = tuple(
        spec
        for spec, tally in lossless.items()
        if cannot_be_parted(tally.bucket_tokens, best.bucket_tokens, best.bucket_chars, seed)
    )
    return Ranking(winner, tied, tested=int((best.bucket_chars > 0).sum()) >= FEWEST_GROUPS)
