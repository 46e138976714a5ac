"""A report's answer in words: who wins, by how much, why, and what that leaves open."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from harness.base.figures import decimal, dollars, listed, percent
from harness.base.text import counted
from harness.measure.loss import loses_text
from harness.output.blocks import Block, Text
from harness.report.board import board_verdict, contenders
from harness.report.languages import language_name, least_share
from harness.report.losses import cheaper_but_changed, cheaper_but_estimated
from harness.report.money import two_rates
from harness.report.peak_hours import peak_hours_verdict
from harness.report.ranking import by_price, is_about_money
from harness.report.recipes import name_with_recipe, winner_caution
from harness.report.result import Report
from harness.report.rows import Row
from harness.report.trained_verdict import (
    effects_sentence,
    is_twin,
    trained_against_pretrained,
    unlike_recipes,
    unlike_rival,
)

_LANGUAGES_NAMED = 2
_LEAST_SAVING = 0.01


def verdict_blocks(report: Report, rows: Sequence[Row]) -> list[Block]:
    """Give one paragraph for the trained rows and one for the pretrained. `rows` are in order."""
    if not report.rankings:
        nothing = f"No tokenizer could be measured on {report.corpus.name}."
        return [Text(" ".join([nothing, *_gaps(report)]), strong=True)]
    groups = report.by_origin(rows)
    first = [*_answer(report, groups[0]), *_gaps(report)]
    blocks: list[Block] = [Text(" ".join(first), strong=True)]
    if len(groups) > 1:
        trained, pretrained = groups
        second = [*_answer(report, pretrained), *trained_against_pretrained(trained, pretrained)]
        blocks.append(Text(" ".join(second)))
    return [*blocks, *unlike_recipes(report, groups[0])]


def _answer(report: Report, rows: Sequence[Row]) -> Iterator[str]:
    which = f"{rows[0].origin} tokenizer" if len(report.rankings) > 1 else "tokenizer"
    if contenders(rows):
        yield from board_verdict(report, which, rows)
        return
    yield from list(_in_dollars(report, rows)) or _in_tokens(report, which, rows)
    if is_about_money(rows):
        yield from peak_hours_verdict(two_rates(rows))
    else:
        yield from _at_example_prices(report, rows)


def _at_example_prices(report: Report, rows: Sequence[Row]) -> Iterator[str]:
    """Give the range of the dollars. It names no winner, since the examples are unlike models."""
    prices = [row.price for row in rows if row.price and not loses_text(row.loss)]
    examples = sorted((price for price in prices if price.example), key=lambda price: price.total)
    if len(examples) > 1:
        low = examples[0]
        high = examples[-1]
        yield (
            f"With one example model for each tokenizer, {report.measured_part} costs from "
            f"{dollars(low.total)} ({low.example}) to {dollars(high.total)} ({high.example})."
        )


def _gaps(report: Report) -> Iterator[str]:
    files = len(report.corpus.skipped)
    records = report.corpus.bad_records
    gaps = [counted(n, what) for n, what in ((files, "file"), (records, "bad record")) if n]
    if gaps:
        yield f"{listed(gaps)} {'was' if files + records == 1 else 'were'} left out."


def _in_dollars(report: Report, rows: Sequence[Row]) -> Iterator[str]:
    """Answer in dollars where the winner by tokens need not be the cheapest.

    That is so for models, for rows with prices of their own, and for a row that only changes the
    text's Unicode form: it is not lossless, but whoever pays for it gets all of their text.
    """
    eligible = [row for row in rows if row.price and not (row.estimate or loses_text(row.loss))]
    changes_form = any(row.loss and row.price and not row.price.example for row in eligible)
    if not eligible or not (is_about_money(rows) or changes_form):
        return
    best, *rivals = sorted(eligible, key=by_price)
    price = by_price(best)
    amount = f"{dollars(price)} for {counted(best.tokens, 'token')} of input"
    if len(rows) == 1:
        yield f"With {best.label}, {report.corpus.name} costs {amount}."
        return
    if rivals:
        runner_up = rivals[0]
        if by_price(runner_up) > price:
            amount += f", {percent(1 - price / by_price(runner_up))} less than {runner_up.label}"
        else:
            amount += f", the same as {runner_up.label}"
    which = "model" if best.model else "row"
    if not best.only_counts:
        which = f"lossless {which}"
    name = best.label
    if best.price and best.price.example:
        name += f", priced as {best.price.example}"
    yield f"The cheapest {which} on {report.corpus.name} is {name}: {amount}."
    yield from _where_others_are_cheaper(report, best, rivals, _price_in, "costs {} less")
    cheaper = [row for row in rows if by_price(row) < price]
    yield from _cheaper_but_changed([row for row in cheaper if loses_text(row.loss)])
    for row in cheaper:
        if row.estimate:
            yield cheaper_but_estimated(row.label, dollars(by_price(row)))
    yield from winner_caution(best.recipe, best.total)
    unpriced = [row.label for row in rows if not row.price]
    if unpriced:
        yield f"That leaves out {listed(unpriced)}, with no price."
    if best.loss:
        yield f"{best.label} changes some of the text to an equivalent Unicode form."


def _in_tokens(report: Report, which: str, rows: Sequence[Row]) -> Iterator[str]:
    origin = rows[0].origin
    first = origin == next(iter(report.rankings))
    place = f" on {report.corpus.name}" if first else ""
    best = rows[0]
    ranking = report.rankings[origin]
    if best.estimate or best.loss or not best.total:
        yield from _without_winner(which, place, rows)
        return
    amount = f"{decimal(best.total.tokens_per_char)} tokens a character"
    if report.kind == "cost":
        amount = f"{counted(best.tokens, 'token')} for {counted(best.total.chars, 'character')}"
    if best.price and not best.price.example:
        amount += f" ({dollars(best.price.total)})"
    if best.only_counts:
        fewest = "the fewest, " if any(row.only_counts for row in rows[1:]) else ""
        yield f"No {which} is known to be lossless{place}. {best.label} takes {fewest}{amount}."
        return
    rivals = [row for row in rows if row.can_win and row.spec != best.spec]
    name = name_with_recipe(best, rows)
    effects = report.effects if best.recipe else ()
    if effects and ranking.tested and not unlike_rival(report, rows):
        yield f"The recipe to use{place} is {name}, the cheapest lossless one: {amount}."
    else:
        yield f"The cheapest lossless {which}{place} is {name}: {amount}{_margin(best, rivals)}."
    tied = [row.label for row in rivals if row.spec in ranking.tied and not is_twin(row, best)]
    if tied:
        yield f"It is tied with {listed(tied)}: this text cannot tell them apart."
    elif rivals and first and not ranking.tested:
        yield "There are too few documents or articles to test its lead."
    if effects:
        yield effects_sentence(effects, rows)
    yield from _where_others_are_cheaper(report, best, rivals, _tokens_in, "takes {} fewer tokens")
    cheaper = [row for row in rows if row.tokens < best.tokens]
    # Losing text always saves tokens, which is no news. A change of Unicode form loses none.
    yield from _cheaper_but_changed([row for row in cheaper if row.loss and row.loss.equivalent])
    count_only = [row.label for row in cheaper if row.only_counts]
    if count_only:
        yield f"{listed(count_only)} would be cheaper, with a loss that cannot be known."
    yield from winner_caution(best.recipe, best.total)


def _margin(best: Row, rivals: Sequence[Row]) -> str:
    behind = [row for row in rivals if row.tokens > best.tokens]
    if not behind:
        return ""
    return f", {percent(1 - best.tokens / behind[0].tokens)} fewer than {behind[0].label}"


def _without_winner(which: str, place: str, rows: Sequence[Row]) -> Iterator[str]:
    """Where only estimates have a price, the cheapest is still the answer that was asked for."""
    faults = []
    if any(row.loss for row in rows):
        faults.append("loses text")
    if any(row.estimate for row in rows):
        faults.append("is an estimate")
    yield f"Every {which}{place} {' or '.join(faults)}, so none wins."
    priced = [(row.price.total, row.label) for row in rows if row.estimate and row.price]
    if priced:
        price, label = min(priced)
        yield f"{label} costs about {dollars(price)}."


def _cheaper_but_changed(rows: Sequence[Row]) -> Iterator[str]:
    return (cheaper_but_changed(row.label, row.loss) for row in rows if row.loss)


def _price_in(tag: str, row: Row) -> float:
    return row.price.per_million_chars[tag] if row.price else math.inf


def _tokens_in(tag: str, row: Row) -> float:
    return row.languages[tag].tokens


def _where_others_are_cheaper(
    report: Report,
    winner: Row,
    rivals: Sequence[Row],
    cost_in: Callable[[str, Row], float],
    wording: str,
) -> Iterator[str]:
    """Name the languages in which a rival beats the winner. `cost_in` gives a row's cost in one."""
    if not rivals:
        return
    languages = rivals[0].languages
    fewest_chars = sum(figures.chars for figures in languages.values()) * least_share(report)
    savings = []
    for tag, figures in languages.items():
        rival = min(rivals, key=partial(cost_in, tag))
        cost = cost_in(tag, winner)
        saved = 1 - cost_in(tag, rival) / cost if cost else 0
        if figures.chars >= fewest_chars and saved >= _LEAST_SAVING:
            savings.append((saved, tag, rival.label))
    for saved, tag, label in sorted(savings, reverse=True)[:_LANGUAGES_NAMED]:
        yield f"In {language_name(tag)}, {label} {wording.format(percent(saved))}."
    if len(savings) > _LANGUAGES_NAMED:
        more = counted(len(savings) - _LANGUAGES_NAMED, "more language")
        yield f"Another row is also cheaper in {more}."
