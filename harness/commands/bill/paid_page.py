"""What was paid, in sentences, in tables and in a chart."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from harness.base.figures import BLANK, dollars, format_count, listed, percent
from harness.base.text import counted
from harness.commands.bill.paid import BY_DAY, BY_MODEL, BY_MONTH, Paid, PaidGroup
from harness.commands.bill.result import Bill
from harness.output.blocks import BarChart, Block, Mark, Table, Text, Value
from harness.usage.pricing import OWN_CHARGE

_MODELS_SHOWN = 8
_GROUPS_SHOWN = 12
_FIELDS_NAMED = 4
_MOST_DAYS_DRAWN = 45
_CLOSE_ENOUGH = 0.01


def paid_sentences(result: Bill) -> Iterator[str]:
    """Say what was paid and when, and what the figure lacks."""
    if not (paid := result.logged):
        return
    if paid.dollars is not None:
        amount = dollars(paid.dollars) if paid.complete else f"at least {dollars(paid.dollars)}"
        cost, period = f"By the log's own usage, {_calls(paid)} cost {amount}", _period(paid)
        if period and _has_undated(paid):
            yield f"{cost}. Those that have a time were made{period}."
        else:
            yield f"{cost}{period}."
    if lacking := [*_left_out(result, paid)]:
        yield f"{'The log has' if paid.dollars is None else 'That leaves out'} {listed(lacking)}."
    if paid.unaccounted:
        fields = [f"{name} in {counted(n, 'call')}" for name, n in paid.unaccounted.items()]
        if fields[_FIELDS_NAMED:]:
            fields[_FIELDS_NAMED:] = [f"{len(fields) - _FIELDS_NAMED:,} more"]
        yield f"It does not cover {listed(fields)}."
    if terms := [f"{term} rates to {counted(n, 'call')}" for term, n in paid.terms.items()]:
        yield f"It applies {listed(terms)}."
    own = paid.own_charges
    if own and abs(own.listed_dollars - own.dollars) > _CLOSE_ENOUGH * own.dollars:
        yield (
            f"The log's own charges differ: they come to {dollars(own.dollars)}, where list "
            f"prices give {dollars(own.listed_dollars)} for the same calls."
        )


def _calls(paid: Paid) -> str:
    priced = paid.requests - paid.unpriced_requests
    if not paid.summed_rows:
        return counted(priced, "call")
    rows = min(paid.summed_rows, priced)
    calls = [counted(priced - rows, "call")] if priced > rows else []
    return listed([*calls, counted(rows, "row")])


def _has_undated(paid: Paid) -> bool:
    return any(group.key is None for group in paid.days)


def _period(paid: Paid) -> str:
    days = [group.key for group in paid.days if group.key]
    if not days:
        return ""
    return f" from {days[0]} to {days[-1]}" if days[1:] else f" on {days[0]}"


def _left_out(result: Bill, paid: Paid) -> Iterator[str]:
    is_bounded = result.settings.get("since") or result.settings.get("until")
    apart = {
        "no known price": paid.unpriced_requests,
        "no usage": paid.requests_without_usage,
        "no time": paid.requests_without_time if is_bounded else 0,
    }
    yield from (f"{counted(n, 'call')} with {what}" for what, n in apart.items() if n)
    if not result.tokenizers:
        unread = sum(file.is_failure for file in result.corpus.skipped)
        counts = {"bad record": result.corpus.bad_records, "unreadable file": unread}
        yield from (counted(n, what) for what, n in counts.items() if n)


def paid_blocks(result: Bill) -> list[Block]:
    """The tables of what was paid. A long one shows only its start."""
    if not (paid := result.logged):
        return []
    blocks: list[Block] = [_models(paid, _MODELS_SHOWN), *_how(result, paid)]
    blocks += [_groups(paid, by, _GROUPS_SHOWN) for by in _groupings(paid)]
    return [*blocks, *_chart(paid)]


def paid_details(result: Bill) -> list[Block]:
    """The whole of each table that `paid_blocks` cut short."""
    if not (paid := result.logged):
        return []
    blocks: list[Block] = [_models(paid, len(paid.models))] if paid.models[_MODELS_SHOWN:] else []
    sizes = Counter(group.by for group in paid.groups)
    long = [by for by in _groupings(paid) if len(_shown(paid, by, _GROUPS_SHOWN)) < sizes[by]]
    return blocks + [_groups(paid, by, sizes[by]) for by in long]


def paid_records(paid: Paid) -> list[dict[str, Value]]:
    """The lines of a CSV file: the groups that were asked for, or else the models."""
    return [asdict(row) for row in paid.groups] or [asdict(row) for row in paid.models]


def _models(paid: Paid, most: int) -> Table:
    shown, title = paid.models[:most], "What was paid"
    if shown != paid.models:
        title += f": the {len(shown)} most expensive of {len(paid.models):,} models"
    table = Table.of(
        title,
        shown,
        {
            "model": lambda usage: usage.model,
            "dollars": lambda usage: dollars(usage.dollars),
            "calls": lambda usage: format_count(usage.requests),
            "input": lambda usage: format_count(usage.input_tokens),
            "cached": lambda usage: format_count(usage.cached_tokens or None),
            "written": lambda usage: format_count(usage.cache_write_tokens or None),
            "output": lambda usage: format_count(usage.output_tokens),
            "reasoning": lambda usage: format_count(usage.reasoning_tokens or None),
        },
    )
    spare = ("written", "cached", "reasoning")
    return replace(table.without_blank_columns(), spare=spare, break_names=True)


def _how(result: Bill, paid: Paid) -> list[Block]:
    sentences = []
    if paid.dollars:
        parts = [
            f"{_driver(name)} {dollars(amount)} ({percent(amount / sum(paid.drivers.values()))})"
            for name, amount in paid.drivers.items()
        ]
        sentences.append(f"The dollars went to {listed(parts)}.")
    if paid.requests_at_own_charge:
        calls = counted(paid.requests_at_own_charge, "call")
        sentences.append(f"The log's own charge is used for {calls} that list prices do not cover.")
    if paid.repeats:
        sentences.append(
            f"Each call is paid for once, which drops {counted(paid.repeats, 'repeat')}."
        )
    if paid.requests_without_time and _has_undated(paid):
        calls, day = counted(paid.requests_without_time, "call"), result.settings["price_date"]
        sentences.append(f"The prices of {day} are used for {calls} with no time.")
    return [Text(" ".join(sentences))] if sentences else []


def _driver(name: str) -> str:
    return "charges that the log gives" if name == OWN_CHARGE else name.replace("_", " ")


def _groupings(paid: Paid) -> list[str]:
    """The first table is already by model."""
    return [by for by in dict.fromkeys(group.by for group in paid.groups) if by != BY_MODEL]


def _shown(paid: Paid, by: str, most: int) -> list[PaidGroup]:
    groups = [group for group in paid.groups if group.by == by]
    return groups if by in (BY_DAY, BY_MONTH) else groups[:most]


def _groups(paid: Paid, by: str, most: int) -> Table:
    def share(group: PaidGroup) -> str:
        if group.dollars is None or not paid.dollars:
            return BLANK
        return percent(group.dollars / paid.dollars)

    shown, title = _shown(paid, by, most), f"By {by}"
    if len(shown) < (size := sum(group.by == by for group in paid.groups)):
        title += f": the {len(shown)} most expensive of {size:,}"
    rows = [
        [group.key or "(none)", dollars(group.dollars), share(group), format_count(group.requests)]
        for group in shown
    ]
    return Table(title, [by, "dollars", "share", "calls"], rows, break_names=True)


def _chart(paid: Paid) -> Sequence[Block]:
    days = {group.key: group.dollars for group in paid.days if group.key and group.dollars}
    if not days or (len(days) == 1 and not paid.groups):
        return []
    unit, length = (BY_DAY, 10) if len(days) <= _MOST_DAYS_DRAWN else (BY_MONTH, 7)
    sums: dict[str, float] = {}
    for day, amount in days.items():
        sums[day[:length]] = sums.get(day[:length], 0) + amount
    bars = {key: [Mark("paid", amount)] for key, amount in sums.items()}
    return [BarChart("paid", "What was paid over time", f"dollars a {unit}", bars, show=dollars)]
