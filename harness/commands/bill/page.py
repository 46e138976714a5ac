"""The page of `bill`: the dollars, where the tokens go, and what does not fit."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from harness.base.figures import BLANK, dollars, format_count, listed, percent
from harness.base.text import counted
from harness.commands.bill.paid import Paid
from harness.commands.bill.result import Bill, BillRow, Month
from harness.measure.loss import loses_text
from harness.output.blocks import (
    BarChart,
    Block,
    Bullets,
    Mark,
    Page,
    Table,
    Text,
    Value,
    WordColumn,
    failures,
)
from harness.output.result import page_of
from harness.report import ending
from harness.report.labels import short_corpus, short_names
from harness.report.losses import cheaper_but_changed, cheaper_but_estimated, loss_notes

_PART_NAMES = ("system prompt", "tools", "history sent again", "new text", "framing", "output")
_MODELS_SHOWN = 8
_PLACES_SHOWN = 2
_PLACES_IN_DETAILS = 20


@page_of.register
def bill_page(result: Bill) -> Page:
    names = short_names(row.label for row in result.tokenizers)
    rows = [replace(row, label=names[row.label]) for row in result.tokenizers if not row.error]
    rows.sort(
        key=lambda row: (loses_text(row.loss), row.dollars is None, row.dollars, row.input_tokens)
    )
    body: list[Block] = [Text(_verdict(result, rows), strong=True)]
    details: list[Block] = []
    if rows:
        body += [
            *_paid(result.logged),
            _money(result, rows),
            *_whose_prices(result, rows),
            *_chart(rows),
            _parts(rows),
        ]
        body += [*_too_long(rows), *_usage(rows)]
        details = _details(rows)
    body += failures(replace(row, spec=row.label) for row in result.tokenizers)
    body += ending.notes(
        result, [*loss_notes({row.label: row.loss for row in rows}), *_estimates(rows)]
    )
    return Page(
        f"The bill for {short_corpus(result.corpus.name)}",
        body,
        [*details, *ending.reproduce(result)],
        records=[_record(row) for row in result.tokenizers],
    )


def _verdict(result: Bill, rows: Sequence[BillRow]) -> str:
    if not rows:
        return "No model could be counted."
    sentences = [*_what_was_paid(result.logged), *_cheapest(result, rows), *_single_calls(result)]
    if too_long := [row for row in rows if row.overflow]:
        sentences.append(f"Some requests do not fit {listed([row.label for row in too_long])}.")
    left_out = [counted(count, kind) for kind, count in result.left_out.items()]
    left_out += [counted(n, "file")] if (n := len(result.corpus.skipped)) else []
    left_out += [counted(n, "bad record")] if (n := result.corpus.bad_records) else []
    return " ".join([*sentences, *([f"Left out: {listed(left_out)}."] if left_out else [])])


def _what_was_paid(paid: Paid | None) -> Iterator[str]:
    if not paid:
        return
    priced = paid.requests - paid.unpriced_requests
    if priced:
        yield f"By the log's own usage, {counted(priced, 'call')} cost {dollars(paid.dollars)}."
    apart = {"no known price": paid.unpriced_requests, "no usage": paid.requests_without_usage}
    if lacking := [f"{counted(n, 'call')} with {what}" for what, n in apart.items() if n]:
        yield f"{'That leaves out' if priced else 'The log has'} {listed(lacking)}."
    yield "Replayed,"


def _single_calls(result: Bill) -> Iterator[str]:
    if result.earlier_turns:
        yield (
            f"That is too high if each call has its own record: it counts "
            f"{counted(result.earlier_turns, 'earlier turn')} again. Add --last-only."
        )
    elif result.single_calls and not (
        result.settings.get("last_only") or result.settings.get("once")
    ):
        yield "Each record is one call, so give --last-only, though none has earlier turns."


def _paid(paid: Paid | None) -> list[Block]:
    if not paid:
        return []
    shown = paid.models[:_MODELS_SHOWN]
    title = "What was paid"
    if shown != paid.models:
        title += f": the dearest {len(shown)} of {len(paid.models):,} models"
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
    return [replace(table.without_blank_columns(), spare=spare, break_names=True)]


def _cheapest(result: Bill, rows: Sequence[BillRow]) -> Iterator[str]:
    first = rows[0]
    log = counted(first.conversations or 0, "conversation")
    if not result.settings.get("once"):
        log += f" ({counted(first.requests or 0, 'request')})"
    if loses_text(first.loss):
        yield f"Every tokenizer loses text in {log}, so none wins."
        return
    if first.dollars is None:
        yield f"{format_count(first.input_tokens)} tokens of input for {log}, with {first.label}."
        return
    priced = [row for row in rows if row.dollars is not None]
    best = next((row for row in priced if row.can_win), first)
    amount = f"{dollars(best.dollars)} for {log}"
    if best.month:
        month = counted(best.month.conversations, "conversation")
        amount = f"{dollars(best.month.dollars)} for a month of {month}, scaled from {log}"
    lead = "is cheapest, at" if priced[1:] and best is first and best.can_win else "costs"
    yield f"{best.label} {lead} {'' if best.exact else 'about '}{amount}."
    for row in priced:
        if (row.dollars or 0) >= (best.dollars or 0):
            continue
        if row.loss and loses_text(row.loss):
            yield cheaper_but_changed(row.label, row.loss)
        else:
            yield cheaper_but_estimated(row.label, dollars((row.month or row).dollars))


def _count_kind(row: BillRow) -> str:
    return "lossy" if loses_text(row.loss) else "exact" if row.exact else "estimate"


def _money(result: Bill, rows: Sequence[BillRow]) -> Table:
    def interval(month: Month | None) -> str:
        if not month or month.low is None:
            return BLANK
        return f"{dollars(month.low)}-{dollars(month.high)[1:]}"

    table = Table.of(
        "What if" if result.logged else "",
        rows,
        {
            "model": lambda row: row.label,
            "a month": lambda row: dollars(row.month.dollars if row.month else None),
            "95% interval": lambda row: interval(row.month),
            "this log": lambda row: dollars(row.dollars),
            "input tokens": lambda row: format_count(row.input_tokens),
            "cached": lambda row: format_count(row.cached_tokens or None),
            "output tokens": lambda row: format_count(row.output_tokens),
            WordColumn("count"): _count_kind,
        },
    )
    return replace(table.without_blank_columns(), spare=("input tokens", "cached", "output tokens"))


def _whose_prices(result: Bill, rows: Sequence[BillRow]) -> list[Block]:
    hosts: dict[str, list[str]] = {}
    for row in (row for row in rows if row.whose_price):
        hosts.setdefault(str(row.whose_price), []).append(row.label)
    whose = "; ".join(f"{host} for {listed(labels)}" for host, labels in hosts.items())
    return [Text(f"Prices on {result.settings['price_date']}: {whose}.")] if hosts else []


def _chart(rows: Sequence[BillRow]) -> list[Block]:
    groups: dict[str, list[Mark]] = {}
    axis = "dollars for this log"
    for row in (row for row in rows if row.dollars):
        mark = Mark("", row.dollars or 0)
        if month := row.month:
            axis = f"dollars for a month of {counted(month.conversations, 'conversation')}"
            mark = Mark("", month.dollars, month.low, month.high)
        mark = replace(mark, lossy=loses_text(row.loss))
        groups.setdefault(row.label + ("" if row.exact else " (estimate)"), []).append(mark)
    title = "What each model costs"
    return [BarChart("dollars", title, axis, groups, show=dollars)] if groups else []


def _parts(rows: Sequence[BillRow]) -> Table:
    lines = []
    for row in rows:
        counts = [*row.parts.values(), row.output_tokens or 0]
        total = sum(counts)
        lines.append([row.label, format_count(total), *(percent(n / (total or 1)) for n in counts)])
    return Table("Where the tokens go", ["model", "tokens", *_PART_NAMES], lines, spare=["tokens"])


def _too_long(rows: Sequence[BillRow]) -> list[Block]:
    items = []
    for row in (row for row in rows if row.overflow):
        places = [*dict.fromkeys(f"{request.path}:{request.line}" for request in row.overflowing)]
        more = " and more" if places[_PLACES_SHOWN:] else ""
        items.append(
            f"Too long for {row.label}: {counted(row.overflow or 0, 'request')}, priced all the "
            f"same, at {', '.join(places[:_PLACES_SHOWN])}{more}."
        )
    if items or not (known := [row.label for row in rows if row.overflow == 0]):
        return [Bullets(items)] if items else []
    if unknown := [row.label for row in rows if row.overflow is None]:
        unchecked = f"No window is known for {listed(unknown)}."
        return [Text(f"Every request fits {listed(known)}. {unchecked}")]
    where = "every model's window" if known[1:] else known[0]
    return [Text(f"Every request fits {where}.")]


def _usage(rows: Sequence[BillRow]) -> list[Block]:
    compared = [(row.label, row.usage) for row in rows if row.usage]
    if not compared:
        return []
    logged = compared[0][1]
    lines = [
        [
            "the log's usage",
            format_count(logged.logged_input_tokens),
            format_count(logged.logged_output_tokens),
        ]
    ]
    lines += [
        [name, format_count(u.input_tokens), format_count(u.output_tokens)] for name, u in compared
    ]
    title = f"Beside the provider's own count, on {counted(logged.requests, 'request')}"
    return [Table(title, ["counted by", "input tokens", "output tokens"], lines)]


def _estimates(rows: Sequence[BillRow]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for row in rows:
        for reason in row.reasons:
            by_reason.setdefault(reason, []).append(row.label)
    return [f"Estimate for {listed(labels)}: {reason}." for reason, labels in by_reason.items()]


def _details(rows: Sequence[BillRow]) -> list[Block]:
    counts = [
        [row.label, *map(format_count, (*row.parts.values(), row.output_tokens, row.cached_tokens))]
        for row in rows
    ]
    limits = Table.of(
        "Limits",
        rows,
        {
            "model": lambda row: row.label,
            "longest input": lambda row: format_count(row.longest),
            "input limit": lambda row: format_count(row.input_limit),
            "window": lambda row: format_count(row.window),
            "overflow": lambda row: format_count(row.overflow),
        },
    )
    how = Table.of(
        "How each was counted",
        rows,
        {
            "model": lambda row: row.label,
            WordColumn("tokenizer"): lambda row: row.spec,
            WordColumn("its format follows"): lambda row: str(row.chat_format),
        },
    )
    tokens = Table("Tokens", ["model", *_PART_NAMES, "cached input"], counts)
    return [tokens, limits, *(_longest(row) for row in rows if row.overflow), how]


def _longest(row: BillRow) -> Table:
    shown = row.overflowing[:_PLACES_IN_DETAILS]
    title = f"Too long for {row.label}: the longest {len(shown)} of {format_count(row.overflow)}"
    return Table.of(
        title,
        shown,
        {
            "conversation": lambda request: f"{request.path}:{request.line}",
            "messages sent": lambda request: format_count(request.messages),
            "input": lambda request: format_count(request.input_tokens),
            "output": lambda request: format_count(request.output_tokens),
        },
    )


def _record(row: BillRow) -> dict[str, Value]:
    fields = asdict(row)
    nested = {name: fields.pop(name) or {} for name in ("parts", "month", "usage")}
    flat = {f"{name}_{key}": v for name, inner in nested.items() for key, v in inner.items()}
    del fields["overflowing"], fields["loss"]
    return fields | flat | {"reasons": "; ".join(row.reasons)}
