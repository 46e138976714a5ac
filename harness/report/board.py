"""The answer on aligned text in many languages, where a sum would follow the most expensive."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from harness.base.figures import BLANK, dollars, format_count, listed, percent
from harness.base.text import counted
from harness.output.blocks import Block, Table, WordColumn
from harness.report.columns import (
    Columns,
    multiple,
    name_of,
    premium_cell,
    price_columns,
    with_price_source,
)
from harness.report.languages import language_name, reference_name, with_tag
from harness.report.ranking import costs_by_language, is_about_money
from harness.report.recipes import winner_caution
from harness.report.result import Report
from harness.report.rows import Row, Standing
from harness.report.trained_verdict import effects_sentence


def _mean(in_dollars: bool, row: Row) -> float:
    if not row.standing:
        return 0
    return (row.standing.dollars or 0) if in_dollars else row.standing.tokens


def _won(row: Row) -> int:
    return len(row.standing.languages_won or ()) if row.standing else 0


def _worst_premium(row: Row) -> float:
    return row.standing.worst_premium if row.standing else 0


def _tokens(mean: float) -> str:
    return format_count(round(mean))


def contenders(rows: Sequence[Row]) -> list[Row]:
    """List the rows that can win the board, the cheapest first."""
    able = [row for row in rows if row.standing and row.standing.languages_won is not None]
    return sorted(able, key=partial(_mean, is_about_money(rows)))


def board_verdict(report: Report, which: str, rows: Sequence[Row]) -> Iterator[str]:
    """Name the cheapest row, the one that wins most languages, and the least unequal one."""
    in_dollars = is_about_money(rows)
    mean = partial(_mean, in_dollars)
    best, *rivals = contenders(rows)
    amount = dollars(mean(best)) if in_dollars else f"{_tokens(mean(best))} tokens"
    amount += " a language"
    behind = [row for row in rivals if mean(row) > mean(best)]
    if behind:
        amount += f", {percent(1 - mean(best) / mean(behind[0]))} less than {behind[0].label}"
    languages = counted(len(best.languages), "language")
    yield (
        f"By the geometric mean over {languages} of {report.corpus.name}, the cheapest "
        f"{'row' if in_dollars else which} is {best.label}: {amount}."
    )
    ranking = report.rankings[best.origin]
    tied = [row.label for row in rivals if row.spec in ranking.tied]
    if tied and best.spec == ranking.winner and not in_dollars:
        yield f"It is tied with {listed(tied)}: this text cannot tell them apart."
    if rivals:
        yield _languages_won(best, max(rivals, key=_won))
    yield f"The worst premium of {best.label} is {_worst(report, best)}."
    fairest = min([best, *rivals], key=_worst_premium)
    if fairest is not best:
        yield f"That of {fairest.label} is the lowest: {_worst(report, fairest)}."
    if best.recipe and report.effects:
        yield effects_sentence(report.effects, rows)
    yield from winner_caution(best.recipe, best.total)


def _languages_won(best: Row, rival: Row) -> str:
    if _won(rival) > _won(best):
        return f"But {rival.label} wins more languages: {_won(rival):,} against {_won(best):,}."
    if not _won(rival):
        return "It wins every language."
    return f"It wins {counted(_won(best), 'language')}, and no other more than {_won(rival):,}."


def _worst(report: Report, row: Row) -> str:
    language = language_name(row.standing.worst_language) if row.standing else BLANK
    return f"{_worst_premium(row):.2f} times {reference_name(report)}, in {language}"


def board_table(report: Report, rows: Sequence[Row]) -> Table:
    """Give each row's standing, the cheapest first."""

    def cell(show: Callable[[Standing], str]) -> Callable[[Row], str]:
        return lambda row: show(row.standing) if row.standing else BLANK

    def won(standing: Standing) -> str:
        return BLANK if standing.languages_won is None else f"{len(standing.languages_won):,}"

    first = [row for own in report.by_origin(rows) for row in contenders(own)]
    columns: Columns = {
        "tokenizer": name_of,
        "tokens": cell(lambda standing: _tokens(standing.tokens)),
        "dollars": cell(lambda standing: dollars(standing.dollars)),
        "languages won": cell(won),
        "worst premium": cell(lambda standing: multiple(standing.worst_premium)),
        WordColumn("in"): cell(lambda standing: language_name(standing.worst_language)),
    }
    lines = counted(rows[0].languages[report.reference].documents, "aligned line")
    title = f"{lines}: the geometric mean over {counted(len(rows[0].languages), 'language')}"
    origins = {row.origin for row in rows}
    if len(origins) < len(report.rankings):
        title = f"{rows[0].origin.capitalize()}, on {title}"
    title = with_price_source(title, report, rows)
    in_order = [*first, *(row for row in rows if row not in first)]
    cells = columns | price_columns(rows)
    table = Table.of(title, in_order, cells, break_names=True).without_blank_columns()
    return replace(table, spare=["whose price"])


def cheapest_by_language(rows: Sequence[Row]) -> list[Block]:
    """Give the table in which a reader finds the cheapest row for their language."""
    costs = costs_by_language(rows)
    if len(costs) < 2:
        return []
    by_label = {row.label: row for row in rows}
    show = dollars if is_about_money(rows) else format_count
    lines = []
    for tag in sorted(rows[0].languages, key=with_tag):
        cost = {label: own[tag] for label, own in costs.items()}
        least = min(cost.values())
        winners = [label for label in cost if cost[label] == least]
        premium = premium_cell(tag, by_label[winners[0]])
        line = [with_tag(tag), listed(winners), show(least), premium]
        lines.append(line + _runner_up(cost, least))
    unit = "dollars" if is_about_money(rows) else "tokens"
    columns = [
        "language",
        WordColumn("cheapest"),
        unit,
        "premium",
        WordColumn("next"),
        "costs more",
    ]
    return [Table("The cheapest for each language", columns, lines)]


def _runner_up(cost: dict[str, float], least: float) -> list[str]:
    others = [label for label in cost if cost[label] > least]
    if not others:
        return [BLANK, BLANK]
    label = min(others, key=cost.__getitem__)
    return [label, percent(cost[label] / least - 1) if least else BLANK]
