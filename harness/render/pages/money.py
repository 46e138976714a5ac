"""Prices and context windows, in `cost`."""

from collections.abc import Callable, Sequence

from harness.jobs.report import Context, Report, Row
from harness.render.blocks import Block, Bullets, Table
from harness.render.figures import BLANK, dollars, whole
from harness.render.pages.common import language_label

_OVERFLOWING_SHOWN = 10


def money_blocks(report: Report) -> list[Block]:
    blocks: list[Block] = []
    if priced := [(row, row.price) for row in report.tokenizers if row.price]:
        totals = [
            [r.label, r.spec, dollars(p.per_million_tokens), dollars(p.total)] for r, p in priced
        ]
        columns = ["model", "tokenizer", "a million tokens", "total"]
        first = 0 if any(row.model for row, _ in priced) else 1
        sources = "; ".join(dict.fromkeys(price.source for _, price in priced))
        title = f"Price as input (from {sources})"
        blocks.append(Table(title, columns[first:], [cells[first:] for cells in totals], 2 - first))
        blocks.append(
            _by_language(
                report,
                "Price of a million characters",
                [row for row, _ in priced],
                lambda row, tag: dollars(row.price.per_million_chars[tag] if row.price else None),
            )
        )
    contexts = [(row, row.context) for row in report.tokenizers if row.context]
    windowed = [(row, context) for row, context in contexts if context.window]
    if contexts:
        shown = 6 if windowed else 4
        columns = ["tokenizer", "median", "95th percentile", "longest", "window", "overflow"]
        rows = [
            [row.label, *map(whole, (c.median, c.p95, c.longest, c.window, c.overflow))][:shown]
            for row, c in contexts
        ]
        blocks.append(Table("Documents' lengths in tokens", columns[:shown], rows))
    if overflows := [_overflow(row, context) for row, context in windowed if context.overflow]:
        blocks.append(Bullets(overflows))
    if windowed:
        blocks.append(
            _by_language(
                report,
                "Characters that fit the window",
                [row for row, _ in windowed],
                lambda row, tag: (
                    whole(row.context.chars_that_fit.get(tag)) if row.context else BLANK
                ),
            )
        )
    return blocks


def _by_language(
    report: Report, title: str, rows: Sequence[Row], cell: Callable[[Row, str], str]
) -> Table:
    lines = [
        [language_label(report, tag), *(cell(row, tag) for row in rows)]
        for tag in rows[0].languages
    ]
    return Table(title, ["language", *(row.label for row in rows)], lines)


def _overflow(row: Row, context: Context) -> str:
    shown = context.overflowing[:_OVERFLOWING_SHOWN]
    which = "; ".join(f"{one.path}:{one.line} ({one.tokens:,})" for one in shown)
    if more := (context.overflow or 0) - len(shown):
        which += f"; and {more:,} more (--format json has the longest {len(context.overflowing)})"
    return f"Too long for {row.label}: {which}."
