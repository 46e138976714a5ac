"""What each language costs against the reference."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

from harness.base.figures import decimal, format_count, with_margin
from harness.base.text import counted
from harness.corpus.entries import language_names
from harness.measure.premium import Premium
from harness.output.blocks import BarChart, Block, HeatMap, Mark, Table, WordColumn
from harness.report.ranking import MANY_LANGUAGES
from harness.report.result import Report
from harness.report.rows import Row

_LEAST_SHARE_OF_TEXT = 0.01


def _cell(premium: Premium) -> str:
    return ("!" if premium.lossy else "") + with_margin(premium.ratio, premium.low, premium.high)


def language_name(tag: str) -> str:
    return {"und-Latn": "Latin-script text", **language_names()}.get(tag, tag)


def reference_name(report: Report) -> str:
    return language_name(report.reference)


def with_tag(tag: str) -> str:
    return f"{language_names()[tag]} ({tag})" if tag in language_names() else tag


def with_fair_premiums(report: Report, row: Row) -> Row:
    """Keep a trained row's premiums only for the languages that it learned, with the reference.

    A vocabulary that saw no English spells it in bytes, so every other language looks cheap.
    """
    if not (row.origin == "trained" and row.train):
        return row
    documents = report.corpus.languages
    fewest = sum(documents.values()) * least_share(report)
    learned = {tag for tag in row.train.languages if documents[tag] >= fewest}
    if learned >= row.premium.keys():
        return row
    kept = {tag: premium for tag, premium in row.premium.items() if tag in learned}
    return replace(row, premium=kept if report.reference in kept else {}, gini=None)


def least_share(report: Report) -> float:
    """Ignore a few stray lines in another script. Among many languages, each has a small share."""
    return min(_LEAST_SHARE_OF_TEXT, 0.1 / len(report.corpus.languages))


def premium_blocks(report: Report, rows: Sequence[Row]) -> list[Block]:
    """Give all the premiums of the trained rows or of the pretrained, as a table and a chart."""
    parallel = report.parallel
    if not parallel or len(rows[0].premium) < 2:
        return []
    reference = parallel.reference
    others = [tag for tag in rows[0].premium if tag != reference]
    against = reference_name(report)
    name = f"premium-{rows[0].origin}"
    title = (
        f"Premium over {against}, on {counted(parallel.lines, 'aligned line')} of {parallel.name}"
    )
    if len(rows[0].premium) < MANY_LANGUAGES:
        table = _table_by_tokenizer(title, rows, reference, others)
        return [table, *_chart(name, rows, against, others)]
    table = _table_by_language(title, rows, [reference, *sorted(others, key=with_tag)])
    return [*premium_spread(rows), HeatMap(name, table), table]


def _table_by_language(title: str, rows: Sequence[Row], tags: Sequence[str]) -> Table:
    lines = []
    heat = []
    for tag in tags:
        premiums = [row.premium[tag] for row in rows]
        lines.append([with_tag(tag), *map(_cell, premiums)])
        heat.append([None if premium.lossy else premium.ratio for premium in premiums])
    return Table(title, ["language", *(row.label for row in rows)], lines, heat=heat)


def _table_by_tokenizer(
    title: str, rows: Sequence[Row], reference: str, others: Sequence[str]
) -> Table:
    lines = []
    for row in rows:
        cells = [_cell(row.premium[tag]) for tag in others]
        lines.append([row.label, format_count(row.premium[reference].tokens), *cells])
    return Table(title, ["tokenizer", f"{reference} tokens", *others], lines)


def _chart(name: str, rows: Sequence[Row], against: str, others: Sequence[str]) -> list[Block]:
    groups = {}
    for row in rows:
        marks = [_mark(tag, row.premium[tag]) for tag in others if row.premium[tag].ratio]
        if marks:
            groups[row.label] = marks
    if not groups:
        return []
    axis = f"times the tokens of {against}"
    if any(mark.low is not None for marks in groups.values() for mark in marks):
        axis += ", with 95% intervals"
    title = f"What the same sentences cost, against {against}"
    if len(others) == 1:
        title = f"What {with_tag(others[0])} costs, against {against}"
    return [BarChart(name, title, axis, groups, baseline=1)]


def premium_spread(rows: Sequence[Row]) -> list[Block]:
    lines = []
    for row in rows:
        if row.gini is not None:
            ratios = {tag: premium.ratio or 0 for tag, premium in row.premium.items()}
            highest = max(ratios, key=ratios.__getitem__)
            figures = (statistics.median(ratios.values()), ratios[highest], row.gini)
            lines.append([row.label, *map(decimal, figures), with_tag(highest)])
    columns = ["tokenizer", "median", "highest", "Gini", WordColumn("most expensive")]
    table = Table("How unequal the premiums are, where no loss was found", columns, lines)
    return [table] if lines else []


def _mark(tag: str, premium: Premium) -> Mark:
    return Mark(language_name(tag), premium.ratio or 0, premium.low, premium.high, premium.lossy)


def premium_notes(report: Report, rows: Sequence[Row]) -> list[str]:
    premiums = [premium for row in rows for premium in row.premium.values()]
    if not premiums:
        return []
    notes = ["In the premiums, ± is the wider side of the 95% interval, rounded up."]
    if all(premium.low is None for premium in premiums):
        notes = [
            "The premiums have no interval: the aligned text has too few documents or articles."
        ]
    if any(premium.lossy for premium in premiums):
        notes.append(
            "! marks a premium measured while the tokenizer lost text: it is not a real price."
        )
    return notes
