"""What a verdict says of a model whose price depends on the time of day."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.base.figures import dollars


class TwoRates(NamedTuple):
    """A row's dollars outside peak hours and in them. They are equal for most rows."""

    label: str
    off_peak: float
    peak: float


def peak_hours_verdict(rows: Sequence[TwoRates]) -> Iterator[str]:
    """Give both figures of each row that has two, and say whether the order depends on them."""
    for row in rows:
        if row.peak != row.off_peak:
            low, high = dollars(row.off_peak), dollars(row.peak)
            yield f"{row.label} costs {low} off-peak and {high} in peak hours."
    yield from peak_hours_order(rows)


def peak_hours_notes(rows: Sequence[TwoRates]) -> Iterator[str]:
    """Give only the ratio of the two rates, where the total in dollars is not the answer."""
    for row in rows:
        if row.peak != row.off_peak:
            times = f"{row.peak / row.off_peak:.2g} times"
            yield f"In peak hours, {row.label} costs {times} its off-peak price."


def peak_hours_order(rows: Sequence[TwoRates]) -> Iterator[str]:
    """Say whether the order of the rows depends on the hour."""
    quiet = sorted(rows, key=lambda row: row.off_peak)
    busy = sorted(rows, key=lambda row: row.peak)
    if quiet[:1] != busy[:1]:
        yield (
            f"The order depends on the hour: {quiet[0].label} is cheapest off-peak, and "
            f"{busy[0].label} in peak hours."
        )
    elif quiet != busy:
        yield f"The order after {quiet[0].label} depends on the hour."
