"""The columns of a report's first tables, which the screen and the one-page report share."""

from collections.abc import Callable, Sequence
from functools import partial

from harness.base.figures import BLANK, decimal, dollars, format_count
from harness.measure.metrics import labels
from harness.output.blocks import WordColumn
from harness.report.recipes import recipe_cell
from harness.report.result import Report
from harness.report.rows import Row

Columns = dict[str, Callable[[Row], str]]
"""Each header, with what gives a row's cell under it."""

MOST_LANGUAGES = 6
_FIRST_LANGUAGES = ("zh-Hans", "zh-Hant", "ko")
_LOSS_FIGURES = ("unk_rate", "roundtrip_rate")


def name_of(row: Row) -> str:
    return f"{row.label} (estimate)" if row.estimate else row.label


def multiple(ratio: float | None) -> str:
    return BLANK if ratio is None else f"{decimal(ratio, 2)}×"


def main_languages(rows: Sequence[Row]) -> list[str]:
    """List the measured languages or, if they are many, those with the most text."""
    figures = rows[0].languages
    largest = sorted(figures, key=lambda tag: -figures[tag].chars)[:MOST_LANGUAGES]
    return [tag for tag in figures if tag in largest]


def languages_left_out(rows: Sequence[Row]) -> str:
    """Give the end of a table's title, if `main_languages` are not all of them."""
    measured = len(rows[0].languages)
    if measured <= MOST_LANGUAGES:
        return ""
    return f" (the {MOST_LANGUAGES} largest of {measured} languages)"


def premium_languages(report: Report) -> list[str]:
    """Choose the few languages whose premiums stand in the first tables."""
    if report.kind == "cost" and report.is_about_own_text and not report.settings["parallel"]:
        return []  # Those of the built-in sample would read as if they were about the user's text.
    others = report.parallel.languages[1:] if report.parallel else ()
    return sorted(others, key=lambda tag: tag not in _FIRST_LANGUAGES)[: len(_FIRST_LANGUAGES)]


def recipe_columns(rows: Sequence[Row]) -> Columns:
    """Name each row, with its recipe, and its size if that is not the one asked for."""
    columns: Columns = {"tokenizer": name_of}
    if any(row.recipe for row in rows):
        columns[WordColumn("recipe")] = lambda row: recipe_cell(row, rows)
    if any(row.requested_size != row.vocab_size for row in rows):
        columns["size"] = _size
    return columns


def _size(row: Row) -> str:
    if row.requested_size in (None, row.vocab_size):
        return format_count(row.vocab_size)
    return f"{row.vocab_size:,} of {row.requested_size:,}"


def rate_columns(rows: Sequence[Row]) -> Columns:
    """Give the tokens per character in all, and in each language if there are several."""

    def rate(tag: str, row: Row) -> str:
        return decimal(row.languages[tag].tokens_per_char)

    tags = main_languages(rows)
    by_language: Columns = {tag: partial(rate, tag) for tag in tags}
    if len(rows[0].languages) == 1:
        return by_language
    return {"all": partial(figure, "tokens_per_char"), **by_language}


def figure(name: str, row: Row) -> str:
    """Show one of the metrics of a row's total."""
    return row.total.shown(name)[0] if row.total else BLANK


def loss_columns() -> Columns:
    cells = (partial(figure, name) for name in _LOSS_FIGURES)
    return dict(zip(labels(*_LOSS_FIGURES), cells, strict=True))


def premium_cell(tag: str, row: Row) -> str:
    premium = row.premium.get(tag)
    return multiple(premium.ratio) if premium and not premium.lossy else BLANK


def premium_columns(tags: Sequence[str], header: str = "{}") -> Columns:
    return {header.format(tag): partial(premium_cell, tag) for tag in tags}


def total_tokens(row: Row) -> str:
    return format_count(row.tokens)


def total_dollars(row: Row) -> str:
    return dollars(row.price.total if row.price else None)


def price_columns(rows: Sequence[Row]) -> Columns:
    """Give the documents that do not fit, and where each price is from."""
    has_example = any(row.price and row.price.example for row in rows)
    return {
        "overflow": lambda row: format_count(row.context.overflow if row.context else None),
        WordColumn("priced as" if has_example else "whose price"): _whose_price,
    }


def _whose_price(row: Row) -> str:
    if not row.price:
        return BLANK
    return row.price.example or row.price.whose or f"yours ({row.price.source})"


def with_price_source(title: str, report: Report, rows: Sequence[Row]) -> str:
    """Add the price list and its day to a table's title, if any price is a host's."""
    day = next((row.price.day for row in rows if row.price and row.price.day), None)
    return f"{title} (genai-prices {report.versions['genai-prices']}, {day})" if day else title
