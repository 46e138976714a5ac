"""The parts that only the one-page report has: its single table, and its credits and command."""

from collections.abc import Sequence
from functools import partial

from harness.base.figures import dollars, format_count
from harness.catalog.production import production_tokenizers
from harness.output.blocks import Block, Code, Table, Text
from harness.report import columns
from harness.report.board import board_table
from harness.report.languages import language_name
from harness.report.ranking import by_price, is_about_money
from harness.report.result import Report
from harness.report.rows import Row
from harness.report.summary import measured_text, premium_meaning


def main_table(report: Report, rows: Sequence[Row]) -> list[Block]:
    """Put every row in one table, with its cost in each language."""
    if not rows:
        return []
    if report.is_board:
        return [board_table(report, rows)]
    if report.kind == "cost":
        title, cells = _cost_columns(report, rows)
    else:
        title, cells = _comparison_columns(report, rows)
    if is_about_money(rows):
        rows = sorted(rows, key=by_price)
    title += columns.languages_left_out(rows)
    return [Table.of(title, rows, cells | columns.price_columns(rows)).without_blank_columns()]


def _cost_columns(report: Report, rows: Sequence[Row]) -> tuple[str, columns.Columns]:
    is_aligned = rows[0].is_on_aligned_text
    reference = report.reference
    tags = columns.main_languages(rows)
    cells: columns.Columns = {"tokenizer": columns.name_of}
    if len(rows[0].languages) > 1:
        cells["all"] = lambda row: _with_dollars(columns.total_tokens(row), row, None)
    for tag in sorted(tags, key=lambda tag: not is_aligned or tag != reference):
        as_premium = is_aligned and tag != reference
        cells[_header(report, tag)] = partial(_cost_in, tag, as_premium)
    premiums = [] if is_aligned else columns.premium_languages(report)
    cells |= columns.premium_columns(premiums, "{} premium")
    if any(row.loss for row in rows):
        cells |= columns.loss_columns()
    what = "Tokens, and dollars as input," if any(row.price for row in rows) else "Tokens"
    title = f"{what} for {measured_text(report, rows[0])}"
    title = columns.with_price_source(title, report, rows) + "."
    if is_aligned or premiums:
        title += f" × gives {premium_meaning(report)}."
    return title, cells


def _header(report: Report, tag: str) -> str:
    return f"{language_name(tag)} (guessed)" if tag in report.corpus.guessed_languages else tag


def _cost_in(tag: str, as_premium: bool, row: Row) -> str:
    if as_premium:
        return _with_dollars(columns.premium_cell(tag, row), row, tag)
    return _with_dollars(format_count(row.languages[tag].tokens), row, tag)


def _with_dollars(tokens: str, row: Row, tag: str | None) -> str:
    if not row.price:
        return tokens
    return f"{tokens} ({dollars(row.price.languages[tag] if tag else row.price.total)})"


def _comparison_columns(report: Report, rows: Sequence[Row]) -> tuple[str, columns.Columns]:
    tags = [
        tag for tag in columns.premium_languages(report) if any(tag in row.premium for row in rows)
    ]
    cells = {
        **columns.recipe_columns(rows),
        **columns.rate_columns(rows),
        **columns.loss_columns(),
        **columns.premium_columns(tags, "{} premium"),
        "dollars": columns.total_dollars,
    }
    title = f"Tokens per character on {measured_text(report, rows[0])}"
    title = columns.with_price_source(title, report, rows) + "."
    if tags:
        title += f" A premium is {premium_meaning(report)}."
    return title, cells


def credits_and_command(report: Report) -> list[Block]:
    """Credit the text and the tokenizers in one paragraph, and give the command."""
    aligned = report.parallel.credits if report.parallel else ()
    if not (report.is_board or columns.premium_languages(report)):
        aligned = ()
    credits = list(dict.fromkeys([*report.corpus.credits, *aligned]))
    tokenizers = [
        f"{entry.name} by {entry.maker}, {entry.licence}"
        for entry in production_tokenizers().values()
        if entry.credit in report.tokenizer_credits
    ]
    if tokenizers:
        credits.append(f"Tokenizers: {'; '.join(tokenizers)}.")
    version = report.versions["tokenizer-harness"]
    return [
        Text(" ".join(credits)),
        Text(f"Made by tokenizer-harness {version}. Add --details for every figure."),
        Code(report.command, shell=True),
    ]
