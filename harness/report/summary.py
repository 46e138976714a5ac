"""The tables that come first, and their notes: they are about the user's text, and fit a screen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from harness.base.figures import BLANK, dollars, format_count, listed
from harness.base.text import counted
from harness.measure.tally import DocumentLength
from harness.output.blocks import Block, Table, Text
from harness.report import columns
from harness.report.board import board_table
from harness.report.labels import short_corpus
from harness.report.languages import reference_name
from harness.report.losses import count_only_note, loss_notes
from harness.report.money import two_rates
from harness.report.peak_hours import peak_hours_notes
from harness.report.ranking import by_price, is_about_money
from harness.report.result import Report
from harness.report.rows import Row


def summary_tables(report: Report, rows: Sequence[Row]) -> list[Block]:
    """Give a table for the trained rows and one for the pretrained, with prices and premiums."""
    if not rows:
        return []
    if report.is_board:
        return [board_table(report, own) for own in report.by_origin(rows)]
    if report.kind == "cost":
        return [*_price_table(report, rows), _cost_table(report, rows)]
    rates = [_rate_table(report, own) for own in report.by_origin(rows)]
    return [*_price_table(report, rows), *rates, *_premium_table(report, rows)]


def corpus_size(report: Report) -> list[Block]:
    """Say how large a corpus is, and how it was split. Unsplit, its table's title says so."""
    corpus = report.corpus
    if "all" in corpus.documents:
        return []
    parts = listed([f"{count:,} {part}" for part, count in corpus.documents.items()])
    documents = counted(sum(corpus.documents.values()), "document")
    return [Text(f"The corpus has {report.corpus_chars:,} characters in {documents}: {parts}.")]


def measured_text(report: Report, row: Row) -> str:
    """Say how much text the figures are from."""
    part = str(report.stages["figures"])
    noun = "document" if part == "all" else f"{part} document"
    chars = counted(row.total.chars if row.total else 0, "character")
    return f"{chars} in {counted(report.corpus.documents[part], noun)}"


def _cost_table(report: Report, rows: Sequence[Row]) -> Table:
    tags = columns.premium_languages(report)
    cells: columns.Columns = {
        "tokenizer": columns.name_of,
        "tokens": columns.total_tokens,
        "tok/char": partial(columns.figure, "tokens_per_char"),
        **columns.loss_columns(),
        **columns.premium_columns(tags),
    }
    extent = "The files that were read" if report.corpus.skipped else "All the text"
    title = f"{extent}: {measured_text(report, rows[0])}"
    if tags:
        title += f". × gives {premium_meaning(report)}"
    return _narrow(Table.of(title, rows, cells, spare=tags[1:-1]))


def _rate_table(report: Report, rows: Sequence[Row]) -> Table:
    cells = columns.recipe_columns(rows) | columns.rate_columns(rows) | columns.loss_columns()
    which = "Pretrained"
    spare = ["size"]
    if rows[0].origin == "trained":
        which = f"Trained at size {report.settings['vocab_size']:,}"
        spare = ["recipe"]
    title = f"{which}: tokens per character on {report.stages['figures']}"
    title += columns.languages_left_out(rows)
    return _narrow(Table.of(title, rows, cells, spare=spare))


def _narrow(table: Table) -> Table:
    """Write zh-Hans as zh Hans, so that a terminal can put it on two lines."""

    def spaced(name: str) -> str:
        return type(name)(name.replace("-", " "))

    headers = [spaced(name) for name in table.columns]
    return replace(table, columns=headers, spare=[spaced(name) for name in table.spare])


def _premium_table(report: Report, rows: Sequence[Row]) -> list[Block]:
    cells = columns.premium_columns(columns.premium_languages(report))
    table = Table.of(
        f"Premium: {premium_meaning(report)}",
        [row for row in rows if any(cell(row) != BLANK for cell in cells.values())],
        {"tokenizer": columns.name_of, **cells},
    )
    return [table.without_blank_columns()] if table.rows else []


def premium_meaning(report: Report) -> str:
    text = report.parallel.name if report.parallel else ""
    return f"tokens as a multiple of {reference_name(report)}, on the same sentences of {text}"


def summary_notes(report: Report, rows: Sequence[Row]) -> Iterator[str]:
    """Say which rows change the text or only count, what does not fit, and when it costs more."""
    yield from loss_notes({row.label: row.loss for row in rows})
    yield from count_only_note([row.label for row in rows if row.only_counts])
    yield from _overflow_note(rows)
    if report.is_board or not is_about_money(rows):  # Otherwise the verdict gives both rates.
        yield from peak_hours_notes(two_rates(rows))


def _overflow_note(rows: Sequence[Row]) -> Iterator[str]:
    label_of: dict[DocumentLength, str] = {}
    for row in rows:
        if row.context:
            for document in row.context.overflowing:
                label_of.setdefault(document, row.label)
    if label_of:
        longest = max(label_of, key=lambda document: document.tokens)
        yield (
            f"The longest that does not fit is {short_corpus(longest.path)}:{longest.line}, at "
            f"{counted(longest.tokens, 'token')} with {label_of[longest]}."
        )


def _price_table(report: Report, rows: Sequence[Row]) -> list[Block]:
    """Give each row's dollars and overflow, cheapest first, if any row has a price or a limit."""
    rows = sorted(rows, key=by_price)
    title = "What fits"
    if any(row.price for row in rows):
        title = "Price as input" if report.kind == "cost" else f"Price of {report.measured_part}"
    shown = [row for row in rows if row.price or (row.context and row.context.limit)]
    table = Table.of(
        columns.with_price_source(title, report, rows),
        shown,
        {
            "model" if any(row.model for row in rows) else "tokenizer": columns.name_of,
            "total": columns.total_dollars,
            "per million": lambda row: dollars(row.price.per_million_tokens if row.price else None),
            "input limit": lambda row: format_count(row.context.limit if row.context else None),
            **columns.price_columns(rows),
        },
        break_names=True,
    ).without_blank_columns()
    return [table] if len(table.columns) > 1 else []
