"""From the totals of a replay to one row of the bill, and what has to be said about it."""

from dataclasses import fields, replace

from harness.catalog.accuracy import Accuracy, accuracy_of
from harness.chat.counted import INPUT_PARTS
from harness.chat.replay import KINDS
from harness.commands.bill.options import BillOptions
from harness.commands.bill.result import BillRow, LoggedUsage, Month
from harness.commands.bill.task import BillTask
from harness.commands.bill.totals import BUCKET_UNITS_A_DOLLAR, BillTotals, RowTotals
from harness.measure.bootstrap import ratio_interval
from harness.study.priced import PricedTokenizer


def named_row(priced: PricedTokenizer) -> BillRow:
    """Make a row that has only its names."""
    model = priced.model.name if priced.model else None
    return BillRow(spec=priced.handle.name, model=model, label=priced.label)


def bill_row(
    options: BillOptions, priced: PricedTokenizer, task: BillTask, totals: BillTotals, at: int
) -> BillRow:
    """Make the row that is at this position among those of a task."""
    own, pricing = totals.rows[at], priced.pricing
    sums, has_price = own.sums, not own.sums["unpriced"]
    family = None if priced.estimate or options.once else task.rules.get("family")
    accuracy = accuracy_of(family, [kind for kind in KINDS if kind in totals.kinds])
    reasons = _why_not_exact(priced, task, totals, accuracy)
    parts = {name: sums[name] for name in INPUT_PARTS}
    usage = {field.name: totals.sums[field.name] for field in fields(LoggedUsage)}
    what_if = {name: float(own.dollars[terms]) for name, terms in task.rows[at].what_ifs.items()}
    unused = ("peak", "off_peak") if what_if.get("peak") == what_if.get("off_peak") else ()
    for name in ("cached", "batch") if options.once else unused:
        what_if.pop(name, None)
    lacks_reasoning = not (sums["reasoning"] or options.once) and priced.reasoning is None
    return replace(
        named_row(priced),
        chat_format=task.format.follows,
        exact=not reasons,
        reasons=tuple(reasons),
        accuracy=accuracy,
        left_out=dict(sorted(totals.without_rule.items())),
        factor=priced.factor if priced.estimate else None,
        conversations=sums["conversations"],
        requests=sums["requests"],
        input_tokens=sum(parts.values()),
        output_tokens=sums["output"],
        cached_tokens=sums["cached"],
        cache_write_tokens=sums["written"],
        reasoning_tokens=sums["reasoning"],
        floor=bool(task.rules.get("reasons") and lacks_reasoning),
        parts=parts,
        dollars=float(own.dollars[task.asked]) if has_price else None,
        what_if=what_if if has_price else {},
        whose_price=pricing.whose,
        month=_month(own, options) if has_price else None,
        longest=own.longest,
        window=pricing.window,
        input_limit=pricing.input_limit,
        overflow=sums["overflow"] if pricing.limit else None,
        overflowing=tuple(own.too_long),
        usage=LoggedUsage(**usage) if usage["requests"] else None,
    )


def _why_not_exact(
    priced: PricedTokenizer, task: BillTask, totals: BillTotals, accuracy: Accuracy | None
) -> list[str]:
    reasons = ["The tokenizer is not known to be its own"] if priced.estimate else []
    if task.format.estimate:
        reasons.append(task.format.estimate)
    elif task.rules.get("adds") and not task.replay.once:
        reasons.append("Its host's framing is added to the maker's format")
    elif accuracy and accuracy.exact_calls < accuracy.recorded_calls:
        reasons.append("Some recorded calls were billed otherwise than its maker's format says")
    reasons += totals.estimates.notes()
    return reasons + (["Some parts of the log are left out"] if totals.left_out else [])


def _month(totals: RowTotals, options: BillOptions) -> Month | None:
    if not (conversations := options.per_month):
        return None
    dollars = float(totals.dollars[options.terms] * conversations / totals.sums["conversations"])
    bounds = ratio_interval(totals.bucket_dollars, totals.bucket_conversations, options.seed)
    low, high = (
        (n * conversations / BUCKET_UNITS_A_DOLLAR for n in bounds) if bounds else (None, None)
    )
    return Month(conversations, dollars, low, high)


def row_notes(
    options: BillOptions, priced: PricedTokenizer, task: BillTask, row: BillRow, at: int
) -> list[str]:
    """Say what a row lacks, or assumes, that the user can set."""
    notes = [note for note in priced.notes if not (priced.model and note == priced.model.credit)]
    label, charges = priced.label, task.rows[at]
    if row.dollars is None and priced.pricing.input_price is not None:
        notes.append(f"{label} has no price for output. Add ,output_price=DOLLARS to it.")
    elif row.dollars is None and not priced.model:
        notes.append("For a tokenizer's dollars, add ,price=X,output_price=Y to its spec.")
    if row.dollars and options.once:
        notes.append("--once is priced as input. For a rate for training, give --price.")
    if row.dollars and options.batch and not charges.has_batch_rate:
        notes.append(f"No rate for batches is listed for {label}, so its full rate applies.")
    if row.dollars and options.prompt_cache and not charges.has_cached_rate:
        notes.append(f"No cached rate is listed for {label}, so its full rate applies.")
    is_unasked = row.reasoning_tokens and priced.model and priced.reasoning is None
    if is_unasked and not task.rules.get("reasons"):
        notes.append(f"{label} is billed for reasoning too. If it does none, add ,reasoning=0.")
    return notes
