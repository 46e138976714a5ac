"""The charts of a report that are about the user's text."""

from collections.abc import Iterator, Sequence

from harness.base.figures import decimal, dollars, format_count, percent
from harness.measure.loss import loses_text
from harness.output.blocks import BarChart, Block, Mark
from harness.report.columns import name_of
from harness.report.result import Report
from harness.report.rows import Context, Row

_AS_MEAN = "a language, as a geometric mean"


def cost_charts(report: Report, rows: Sequence[Row]) -> Iterator[BarChart]:
    """Chart the tokens, and the dollars where there are prices."""
    if not rows:
        return
    yield _tokens_chart(report, rows)
    is_board = any(row.standing for row in rows)
    prices = {}
    for row in rows:
        if row.standing and row.standing.dollars is not None:
            prices[name_of(row)] = Mark("price", row.standing.dollars)
        elif row.price and not is_board:
            prices[name_of(row)] = Mark("price", row.price.total, lossy=loses_text(row.loss))
    if prices:
        cheapest_first = sorted(prices, key=lambda name: prices[name].value)
        groups = {name: [prices[name]] for name in cheapest_first}
        title = f"The price of {report.corpus.name} as input"
        axis = f"dollars {_AS_MEAN}" if is_board else "dollars"
        yield BarChart("dollars", title, axis, groups, show=dollars)


def _tokens_chart(report: Report, rows: Sequence[Row]) -> BarChart:
    title = f"Tokens in {report.corpus.name}"
    means = {
        name_of(row): [Mark(row.origin, round(row.standing.tokens))] for row in rows if row.standing
    }
    if means:
        return BarChart("tokens", title, f"tokens {_AS_MEAN}", means, show=format_count)
    groups = {name_of(row): [_tokens_mark(report, row)] for row in rows}
    if report.kind == "cost":
        return BarChart("tokens", title, "tokens", groups, show=format_count)
    title = f"Tokens per character on {report.corpus.name}"
    axis = f"tokens per character on {report.stages['figures']}; lower is cheaper"
    return BarChart("tokens", title, axis, groups, show=decimal)


def _tokens_mark(report: Report, row: Row) -> Mark:
    lossy = loses_text(row.loss)
    total = row.total
    if report.kind == "cost" or not total:
        return Mark(row.origin, row.tokens, lossy=lossy)
    low, high = total.tokens_per_char_low, total.tokens_per_char_high
    return Mark(row.origin, total.tokens_per_char, low, high, lossy)


def lengths_chart(rows: Sequence[Row]) -> list[Block]:
    """Chart the documents' lengths: against each row's limit, or else in tokens."""
    contexts = {name_of(row): row.context for row in rows if row.context}
    if not contexts:
        return []
    groups = {name: _length_marks(context) for name, context in contexts.items()}
    limited = {name: groups[name] for name, context in contexts.items() if context.limit}
    if not limited:
        return [BarChart("lengths", "Documents' lengths", "tokens", groups, show=format_count)]
    # Where every document is far below the limit, its line would squeeze the bars to nothing.
    line = 100 if any(marks[-1].value > 25 for marks in limited.values()) else None
    title = "Documents' lengths against the window"
    axis = "% of the tokens that fit"
    return [
        BarChart("lengths", title, axis, limited, line, show=lambda share: percent(share / 100))
    ]


def _length_marks(context: Context) -> list[Mark]:
    """Give the lengths as percentages of the limit or, if there is none, in tokens."""
    scale = 100 / context.limit if context.limit else 1
    return [
        Mark("median", context.median * scale),
        Mark("95th percentile", context.p95 * scale),
        Mark("longest", context.longest * scale),
    ]
