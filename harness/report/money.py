"""The details of prices and context windows, in `cost`."""

from collections.abc import Callable, Mapping, Sequence

from harness.base.figures import dollars, format_count
from harness.measure.loss import loses_text
from harness.output.blocks import Block, Bullets, Table
from harness.report.ending import language_label
from harness.report.peak_hours import TwoRates
from harness.report.result import Report
from harness.report.rows import Context, Row

_OVERFLOWING_SHOWN = 10


def two_rates(rows: Sequence[Row]) -> list[TwoRates]:
    """Give the dollars off-peak and in peak hours of each row that keeps the text."""
    rates = []
    for row in rows:
        price = row.price
        if price and not loses_text(row.loss):
            off_peak = price.off_peak or price.total
            rates.append(TwoRates(row.label, off_peak, price.peak or price.total))
    return rates


def length_blocks(report: Report, rows: Sequence[Row]) -> list[Block]:
    contexts = [(row, row.context) for row in rows if row.context]
    if not contexts:
        return []
    columns = ["tokenizer", "median", "95th percentile", "longest", "input limit", "overflow"]
    cells = []
    for row, context in contexts:
        figures = (context.median, context.p95, context.longest, context.limit, context.overflow)
        cells.append([row.label, *map(format_count, figures)])
    table = Table("Documents' lengths in tokens", columns, cells).without_blank_columns()
    overflows = [_overflow(row, context) for row, context in contexts if context.overflow]
    return [table, Bullets(overflows)] if overflows else [table]


def price_blocks(report: Report, rows: Sequence[Row]) -> list[Block]:
    if rows and rows[0].is_on_aligned_text:
        title = "Price of the same sentences"
        prices = {row.label: row.price.languages for row in rows if row.price}
    else:
        title = "Price of a million characters"
        prices = {row.label: row.price.per_million_chars for row in rows if row.price}
    fits = {
        row.label: row.context.chars_that_fit for row in rows if row.context and row.context.limit
    }
    tables = [
        _by_language(report, title, prices, dollars),
        _by_language(report, "Characters that fit the window", fits, format_count),
    ]
    return [table for table in tables if len(table.columns) > 1]


def _by_language(
    report: Report,
    title: str,
    by_row: Mapping[str, Mapping[str, float]],
    show: Callable[[float | None], str],
) -> Table:
    lines = [
        [language_label(report, tag), *(show(figures.get(tag)) for figures in by_row.values())]
        for tag in report.corpus.languages
    ]
    return Table(title, ["language", *by_row], lines)


def _overflow(row: Row, context: Context) -> str:
    shown = context.overflowing[:_OVERFLOWING_SHOWN]
    which = "; ".join(
        f"{document.path}:{document.line} ({document.tokens:,})" for document in shown
    )
    more = (context.overflow or 0) - len(shown)
    if more:
        which += f"; and {more:,} more (--format json has the longest {len(context.overflowing)})"
    return f"Too long for {row.label}: {which}."
