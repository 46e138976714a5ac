"""The first paragraph of a bill: what was paid, what is cheapest, and what would save most."""

from collections.abc import Iterator, Sequence

from harness.base.figures import dollars, format_count, listed, percent
from harness.base.text import counted
from harness.commands.bill.paid_page import paid_sentences
from harness.commands.bill.result import Bill, BillRow
from harness.measure.loss import loses_text
from harness.report.losses import cheaper_but_changed, cheaper_but_estimated
from harness.report.peak_hours import TwoRates, peak_hours_verdict

_FLAGS = {"cached": "prompt_cache", "batch": "batch", "kept_turns": "keep_turns"}
# Tokenizers differ by less than this, so more means text that the log lacks.
_MOST_UNEXPLAINED = 2
_LEAST_SAVING = 0.005


def what_if_names(result: Bill) -> dict[str, str]:
    """Give the words for each key of a row's `what_if`."""
    return {
        "as_is": "as it is",
        "cached": "with caching",
        "batch": "as a batch",
        "kept_turns": f"keeping {counted(result.settings.get('keep_turns') or 0, 'turn')}",
        "off_peak": "off-peak",
        "peak": "in peak hours",
    }


def changes_asked(result: Bill) -> list[str]:
    """Name the what-ifs that flags applied to each row's own figures."""
    return [name for name, flag in _FLAGS.items() if result.settings.get(flag, False) is not False]


def verdict(result: Bill, rows: Sequence[BillRow]) -> str:
    """Answer in a few sentences. The rows are those that ran, the cheapest first."""
    sentences = [*paid_sentences(result)]
    if not rows:
        if result.tokenizers:
            sentences.append("No model could be counted.")
        return " ".join(sentences)
    priced = [row for row in rows if row.dollars is not None and not loses_text(row.loss)]
    sentences += ["As a what-if:"] if sentences else []
    sentences += [*_cheapest(result, rows), *_single_calls(result)]
    sentences += _input_not_in_the_log(rows)
    sentences += peak_hours_verdict([*map(_two_rates, priced)])
    sentences += _largest_saving(result, sorted(priced, key=lambda row: not row.can_win))
    if floors := [row.label for row in priced if row.floor]:
        sentences.append(
            f"The log has no reasoning tokens, so the bill is a floor for {listed(floors)}; see "
            "--reasoning-tokens."
        )
    if too_long := [row for row in rows if row.overflow]:
        sentences.append(f"Some requests do not fit {listed([row.label for row in too_long])}.")
    left_out = [counted(count, kind) for kind, count in result.left_out.items()]
    left_out += [counted(n, "file")] if (n := len(result.corpus.skipped)) else []
    left_out += [counted(n, "bad record")] if (n := result.corpus.bad_records) else []
    sentences += [f"Left out: {listed(left_out)}."] if left_out else []
    if partial := [row.label for row in rows if set(row.left_out) - set(result.left_out)]:
        kinds = sorted(
            {f"{kind}s" for row in rows for kind in row.left_out if kind not in result.left_out}
        )
        sentences.append(f"{listed(kinds).capitalize()} are left out for {listed(partial)}.")
    return " ".join(sentences)


def _single_calls(result: Bill) -> Iterator[str]:
    settings = result.settings
    if result.earlier_turns:
        yield (
            "That is too high if each call has its own record: it counts "
            f"{counted(result.earlier_turns, 'earlier turn')} again. Add --last-only."
        )
    elif result.single_calls and not (settings.get("last_only") or settings.get("once")):
        yield "Each record is one call. None has earlier turns, so --last-only changes nothing."


def _input_not_in_the_log(rows: Sequence[BillRow]) -> Iterator[str]:
    """An agent's transcript, for one, has neither its system prompt nor its tools."""
    usages = [row.usage for row in rows if row.usage]
    if usages and all(u.logged_input_tokens > _MOST_UNEXPLAINED * u.input_tokens for u in usages):
        yield (
            f"That is too low: the usage has {format_count(usages[0].logged_input_tokens)} tokens "
            f"of input, and the text in the log only {format_count(usages[0].input_tokens)}."
        )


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
    if changes := [what_if_names(result)[name] for name in changes_asked(result)]:
        amount += f", {listed(changes)}"
    yield f"{best.label} {lead} {'' if best.exact else 'about '}{amount}."
    for row in priced:
        if (row.dollars or 0) >= (best.dollars or 0):
            continue
        if row.loss and loses_text(row.loss):
            yield cheaper_but_changed(row.label, row.loss)
        else:
            yield cheaper_but_estimated(row.label, dollars((row.month or row).dollars))


def _two_rates(row: BillRow) -> TwoRates:
    rates = (row.what_if.get(name, row.dollars or 0) for name in ("off_peak", "peak"))
    return TwoRates(row.label, *map(row.scaled, rates))


def _largest_saving(result: Bill, rows: Sequence[BillRow]) -> Iterator[str]:
    """Name the best what-if of the cheapest row that has one."""
    for row in (row for row in rows if row.what_if["as_is"]):
        least, name = min((row.what_if.get(name, row.what_if["as_is"]), name) for name in _FLAGS)
        if (saving := 1 - least / row.what_if["as_is"]) >= _LEAST_SAVING:
            yield (
                f"The largest saving for {row.label} is {percent(saving)}, "
                f"{what_if_names(result)[name]}: {dollars(row.scaled(least))}."
            )
            return
