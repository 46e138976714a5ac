"""The page of `compare` and `cost`: the answer and its tables on one screen, then the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.base.text import Aside
from harness.output.blocks import Block, Bullets, Heading, Page, Value, failures, scalars
from harness.output.result import page_of
from harness.report import brief, ending, glossary, plots, summary
from harness.report.board import cheapest_by_language
from harness.report.details import detail_blocks, example_blocks, figure_tables, timing_blocks
from harness.report.labels import short_corpus, short_names
from harness.report.languages import premium_blocks, premium_notes, with_fair_premiums
from harness.report.losses import loss_blocks
from harness.report.money import length_blocks, price_blocks
from harness.report.ranking import by_tokens
from harness.report.result import Report
from harness.report.rows import Row
from harness.report.verdict import verdict_blocks
from harness.study.shortlist import shown

_IN_EVERY_RECORD = (
    "spec",
    "model",
    "label",
    "estimate",
    "origin",
    "status",
    "error",
    "vocab_size",
    "requested_size",
    "lossless",
)


@page_of.register
def report_page(report: Report) -> Page:
    records = [record for row in report.tokenizers for record in _records(row)]
    report = _for_display(report)
    rows = [row for row in report.tokenizers if row.total]
    answer = [*verdict_blocks(report, rows), *summary.corpus_size(report)]
    caveats = _caveats(report, rows)
    body = [
        *answer,
        *summary.summary_tables(report, rows),
        *caveats,
        *plots.cost_charts(report, rows),
        *plots.lengths_chart(rows),
        *timing_blocks(report),
    ]
    one_page = [
        *answer,
        *brief.main_table(report, rows),
        *caveats,
        *timing_blocks(report),
        *brief.credits_and_command(report),
    ]
    what = "Tokenizers compared on" if report.kind == "compare" else "The token cost of"
    title = f"{what} {report.corpus.name}"
    return Page(title, body, _details(report, rows), records=records, brief=one_page)


def _for_display(report: Report) -> Report:
    """Put the rows in order of merit, shorten long paths in names, and drop misleading premiums."""

    def merit(row: Row) -> tuple[object, ...]:
        contends = bool(row.standing and row.standing.languages_won is not None)
        can_win = row.can_win or contends
        is_own_count = row.only_counts and not row.estimate
        return row.origin != "trained", not row.total, not can_win, not is_own_count, by_tokens(row)

    in_order = sorted(shown(report.tokenizers), key=merit)
    names = short_names(row.label for row in in_order)
    rows = (replace(with_fair_premiums(report, row), label=names[row.label]) for row in in_order)
    corpus = replace(report.corpus, name=short_corpus(report.corpus.name))
    return replace(report, tokenizers=tuple(rows), corpus=corpus)


def _caveats(report: Report, rows: Sequence[Row]) -> list[Block]:
    """Give the rows that did not run, and the notes that may change a decision."""
    decisive = replace(report, notes=tuple(n for n in report.notes if not isinstance(n, Aside)))
    more = list(summary.summary_notes(report, rows))
    return [*failures(report.tokenizers), *ending.notes(decisive, more)]


def _details(report: Report, rows: Sequence[Row]) -> list[Block]:
    blocks: list[Block] = []
    if report.is_board:
        blocks.append(Heading("Language by language"))
        for own in report.by_origin(rows):
            blocks += [*cheapest_by_language(own), *premium_blocks(report, own)]
    blocks += [*length_blocks(report, rows), *example_blocks(rows), *price_blocks(report, rows)]
    for own in report.by_origin(rows):
        blocks += [Heading(f"{own[0].origin.capitalize()} tokenizers"), *figure_tables(report, own)]
        if not report.is_board:
            blocks += premium_blocks(report, own)
    asides = [note for note in report.notes if isinstance(note, Aside)]
    notes = [
        *asides,
        *glossary.interval_note(row.total for row in rows),
        *premium_notes(report, rows),
    ]
    if notes:
        blocks.append(Bullets(notes))
    terms = [term for term in glossary.GLOSSARY if report.is_board or term != "geometric mean"]
    return [
        *blocks,
        *loss_blocks(rows),
        *detail_blocks(report, rows),
        *glossary.how_to_read(terms),
        *ending.reproduce(report, report.parallel.credits if report.parallel else ()),
    ]


def _records(row: Row) -> Iterator[dict[str, Value]]:
    """Give the total, with no language, and then one record for each language."""
    common = {name: getattr(row, name) for name in _IN_EVERY_RECORD}
    yield common | _total_record(row)
    for tag in dict.fromkeys([*row.languages, *row.premium]):
        yield common | _language_record(row, tag)


def _total_record(row: Row) -> dict[str, Value]:
    record: dict[str, Value] = {"language": None, **glossary.flat(row.total)}
    record["train_tokens_per_char"] = row.train.tokens_per_char if row.train else None
    if row.price:
        record["price"] = row.price.total
    if row.context:
        record |= scalars(row.context)
    if row.standing:
        record |= {f"standing_{name}": value for name, value in scalars(row.standing).items()}
    return record


def _language_record(row: Row, tag: str) -> dict[str, Value]:
    record: dict[str, Value] = {"language": tag, **glossary.flat(row.languages.get(tag))}
    record["train_tokens_per_char"] = row.train.languages.get(tag) if row.train else None
    if row.price:
        record["price_per_million_chars"] = row.price.per_million_chars.get(tag)
    if row.context:
        record["chars_that_fit"] = row.context.chars_that_fit.get(tag)
    if tag in row.premium:
        record |= {f"premium_{name}": value for name, value in vars(row.premium[tag]).items()}
    return record
