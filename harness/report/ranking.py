"""Who wins. A tokenizer that loses text never does, and neither does an estimate."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean

import numpy as np

from harness.measure.bootstrap import FEWEST_GROUPS, is_tied, is_tied_by_geometric_mean
from harness.measure.loss import loses_text
from harness.report.rows import Row, Standing
from harness.study.runner import Measurement
from harness.study.shortlist import shown

ORIGINS = ("trained", "pretrained")
MANY_LANGUAGES = 6
"""From this many aligned languages, rows are ranked by the geometric mean of their costs."""


@dataclass(frozen=True)
class Ranking:
    """The cheapest lossless tokenizer, and those that this text cannot tell from it."""

    winner: str | None
    tied: tuple[str, ...]
    tested: bool
    """False where there are too few documents for the paired test."""


def rank(rows: Sequence[Row], measured: Mapping[str, Measurement], seed: int) -> dict[str, Ranking]:
    """Rank the trained rows and the pretrained ones, each among themselves."""
    rankings = {}
    for origin in ORIGINS:
        own = [row for row in rows if row.origin == origin and row.total]
        if own:
            rankings[origin] = _ranking([row for row in own if row.can_win], measured, seed)
    return rankings


def by_tokens(row: Row) -> tuple[float, bool]:
    """Order rows by tokens. Of two with one vocabulary, the one that can train it goes first."""
    return row.ranked_tokens, row.borrows_trainer


def by_price(row: Row) -> float:
    """Order rows by dollars. A row with no price is never the cheaper one."""
    return row.price.total if row.price else math.inf


def _ranking(lossless: Sequence[Row], measured: Mapping[str, Measurement], seed: int) -> Ranking:
    if not lossless:
        return Ranking(None, (), tested=False)
    winner = min(lossless, key=by_tokens)
    rivals = {row.spec: row for row in lossless if row.spec != winner.spec}
    tied = tuple(spec for spec, row in rivals.items() if are_tied(row, winner, measured, seed))
    groups = int((measured[winner.spec].total.bucket_chars > 0).sum())
    return Ranking(winner.spec, tied, tested=groups >= FEWEST_GROUPS)


def are_tied(row: Row, other: Row, measured: Mapping[str, Measurement], seed: int) -> bool:
    """Run the paired test, on the figure that the rows are ranked by."""
    first = measured[row.spec]
    second = measured[other.spec]
    if not row.standing:
        chars = second.total.bucket_chars
        return is_tied(first.total.bucket_tokens, second.total.bucket_tokens, chars, seed)
    tokens = np.stack([first.languages[tag].bucket_tokens for tag in row.languages])
    others = np.stack([second.languages[tag].bucket_tokens for tag in row.languages])
    return is_tied_by_geometric_mean(tokens, others, seed)


def is_about_money(rows: Sequence[Row]) -> bool:
    """Say whether the user compares models, or prices of their own. Example prices do not count."""
    rates = {row.price.per_million_tokens for row in rows if row.price and not row.price.example}
    return len(rates) > 1 or any(row.model for row in rows)


def costs_by_language(rows: Sequence[Row]) -> dict[str, Mapping[str, float]]:
    """Give the cost of each language, by label, for the rows that can be the cheapest in one.

    The costs are dollars where the user compares prices, and otherwise tokens. A row that only
    changes the text's Unicode form is among them: whoever pays for it gets all of their text.
    """
    eligible = [row for row in rows if row.total and not (row.estimate or loses_text(row.loss))]
    if is_about_money(rows):
        return {row.label: row.price.languages for row in eligible if row.price}
    return {row.label: _tokens_by_language(row) for row in eligible if not row.only_counts}


def _tokens_by_language(row: Row) -> dict[str, float]:
    return {tag: figures.tokens for tag, figures in row.languages.items()}


def with_standings(rows: Sequence[Row]) -> list[Row]:
    """Give a standing to each row that keeps the text. The rows were measured on aligned text."""
    won: dict[str, tuple[str, ...]] = {}
    for origin in ORIGINS:
        costs = costs_by_language([row for row in shown(rows) if row.origin == origin])
        for label, own in costs.items():
            won[label] = tuple(
                tag for tag in own if all(own[tag] <= other[tag] for other in costs.values())
            )
    return [replace(row, standing=_standing(row, won.get(row.label))) for row in rows]


def _standing(row: Row, won: tuple[str, ...] | None) -> Standing | None:
    if not row.total or loses_text(row.loss):
        return None
    premiums = {tag: premium.ratio or 0 for tag, premium in row.premium.items()}
    worst = max(premiums, key=premiums.__getitem__)
    return Standing(
        tokens=_mean(_tokens_by_language(row)),
        dollars=_mean(row.price.languages) if row.price else None,
        languages_won=won,
        worst_language=worst,
        worst_premium=premiums[worst],
    )


def _mean(costs: Mapping[str, float]) -> float:
    """Round the geometric mean, since the last digits of a logarithm vary with the platform."""
    if not all(costs.values()):
        return 0
    return float(f"{geometric_mean(costs.values()):.9g}")
