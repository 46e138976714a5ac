"""Replay a log as requests, and price them."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields, replace
from functools import partial
from itertools import chain

from harness.base.hashing import digest_of
from harness.base.text import counted
from harness.catalog.prices import tiers_of
from harness.chat.formats import ChatFormat, chat_format_of
from harness.chat.replay import INPUT_PARTS, Replay
from harness.commands.bill.options import BillOptions
from harness.commands.bill.result import Bill, BillRow, LoggedUsage, Month
from harness.commands.bill.task import BillTask, SentTexts
from harness.commands.bill.totals import (
    BUCKET_UNITS_A_DOLLAR,
    BillTotals,
    RatesAndLimits,
    RowTotals,
)
from harness.corpus.document import Document
from harness.errors import HarnessError
from harness.measure.bootstrap import FEWEST_GROUPS, ratio_interval
from harness.measure.loss import loss_report
from harness.measure.tally import Tally, total_of
from harness.study.options import job
from harness.study.priced import PricedTokenizer, distinct_handles, priced_tokenizers, window_notes
from harness.study.runner import tally_by_language
from harness.study.study import Study
from harness.study.tokenizers import require_loaded, status_of
from harness.workers import tasks
from harness.workers.handle import Handle

DEFAULT_MODELS = ("gpt-5", "gpt-5-mini")


@dataclass(frozen=True)
class _Billed:
    priced: PricedTokenizer
    row: BillRow
    notes: Sequence[str] = ()
    totals: BillTotals | None = None


@job(BillOptions)
def bill(options: BillOptions) -> Bill:
    """Price a log of conversations as the requests that a provider would bill.

    Each assistant message is one request. Its input is every message before it and the tools, in
    the model's chat format, and its output is the message itself. Any other document is one user
    message.

        result = harness.bill("chats.jsonl", models=["gpt-5", "deepseek-v4-pro"], per_month=50_000)
        print(result.tokenizers[0].month.dollars)

    Returns:
        A `Bill` with one row for each model and tokenizer. One that cannot be had or run is a row
        with an `error`, not an exception.
    """
    notes = []
    if not (options.models or options.tokenizers):
        options = replace(options, models=list(DEFAULT_MODELS))
        notes.append("No --model was given. `harness models` lists those that you can name.")
    wanted = priced_tokenizers(options)
    handles = distinct_handles(wanted)
    require_loaded(handles, "bill")
    # Models that have one tokenizer and one format are counted once.
    groups: dict[object, list[PricedTokenizer]] = {}
    for priced in wanted:
        quirks = priced.model and (priced.model.vocabulary_only, priced.model.borrowed)
        groups.setdefault((priced.handle.name, quirks), []).append(priced)
    system, system_notes = options.system_prompt()
    with Study.open(options, handles, engine=options.engine) as study:
        executor = study.executor
        with executor.progress("Replaying", 2 * study.dataset.size("all") * len(groups)):
            results = executor.for_each(
                partial(_bill_or_failure, study, options, system), groups.values()
            )
    billed = sorted(chain(*results), key=lambda entry: wanted.index(entry.priced))
    rows = tuple(entry.row for entry in billed)
    totals = next((entry.totals for entry in billed if entry.totals), None)
    notes += system_notes
    notes += [note for entry in billed for note in entry.notes] + window_notes(wanted)
    notes += _notes(options, totals, rows) if totals else []
    inputs = [[row.fingerprint for row in rows], system]
    return Bill(
        **study.record(inputs, notes, price_date=wanted[0].pricing.day.isoformat()),
        complete=not any(row.error for row in rows),
        tokenizers=rows,
        left_out=dict(sorted(totals.left_out.items())) if totals else {},
        logged=totals.paid.result() if totals else None,
        single_calls=totals.sums["single_calls"] if totals else 0,
        earlier_turns=totals.sums["earlier_turns"] if totals else 0,
    )


def _bill_or_failure(
    study: Study, options: BillOptions, system: str | None, alike: Sequence[PricedTokenizer]
) -> list[_Billed]:
    try:
        return _bill(study, options, system, alike)
    except HarnessError as error:
        status, cause = status_of(error), str(error)
        return [
            _Billed(priced, replace(_named(priced), status=status, error=cause), priced.notes)
            for priced in alike
        ]


def _named(priced: PricedTokenizer) -> BillRow:
    model = priced.model.name if priced.model else None
    return BillRow(spec=priced.handle.name, model=model, label=priced.label)


def _bill(
    study: Study, options: BillOptions, system: str | None, alike: Sequence[PricedTokenizer]
) -> list[_Billed]:
    executor, first, shards = study.executor, alike[0], study.dataset.parts["all"]
    handle = first.handle.fetched()
    format = chat_format_of(first.handle.spec, first.model)
    replay = Replay(
        options.once, options.last_only, options.prompt_cache, options.output_tokens, first.factor
    )
    terms = [
        RatesAndLimits(tiers_of(p.pricing), p.pricing.window, p.pricing.input_limit) for p in alike
    ]
    task = BillTask(format, first.pricing.day, replay, system, terms)
    describing = executor.submit(partial(executor.call, tasks.describe, handle))
    also_sent = [Document(system, "und", str(options.system))] if system else []

    def count_all(counting: Handle) -> tuple[BillTotals, Tally | None]:
        totals = task.empty_totals()
        for more in executor.map(task.count, shards, counting):
            totals.add(more)
        has_ids = describing.result().vocab_size is not None
        return totals, _roundtrip(study, counting, also_sent) if has_ids else None

    totals, tally = executor.with_engine(count_all, handle, study.dataset.size("all"))
    task.join_sections(totals)
    fingerprint = digest_of(describing.result().fingerprint, astuple(format))
    loss = loss_report(tally.loss) if tally and not tally.lossless else None
    billed = []
    for priced, row_totals in zip(alike, totals.rows, strict=True):
        row = _row(options, priced, format, totals, row_totals)
        row = replace(
            row, fingerprint=fingerprint, lossless=tally.lossless if tally else None, loss=loss
        )
        notes = [
            *priced.notes,
            *(f"{priced.label}: {remark}." for remark in totals.remarks.notes()),
        ]
        if row.dollars is None and priced.pricing.input_price is not None:
            notes.append(
                f"{priced.label} has no price for output. Add ,output_price=DOLLARS to it."
            )
        elif row.dollars is None and not priced.model:
            notes.append("For a tokenizer's dollars, add ,price=X,output_price=Y to its spec.")
        billed.append(_Billed(priced, row, notes, totals))
    return billed


def _roundtrip(study: Study, handle: Handle, also_sent: Sequence[Document]) -> Tally:
    """Roundtrip each text once. A tokenizer that turns text into unks would look cheap."""
    first, *others = study.dataset.parts["all"]
    shards = [SentTexts(first, also_sent), *map(SentTexts, others)]
    return total_of(tally_by_language(study.executor, shards, handle).values())


def _row(
    options: BillOptions,
    priced: PricedTokenizer,
    format: ChatFormat,
    totals: BillTotals,
    row_totals: RowTotals,
) -> BillRow:
    sums, pricing = row_totals.sums, priced.pricing
    reasons = [format.estimate] if format.estimate else []
    if priced.estimate:
        reasons.insert(0, "The tokenizer is not known to be its own")
    reasons += totals.estimates.notes()
    reasons += ["Some parts of the log are left out"] if totals.left_out else []
    parts = {name: sums[name] for name in INPUT_PARTS}
    has_price = not sums["unpriced"]
    usage = {field.name: totals.sums[field.name] for field in fields(LoggedUsage)}
    return replace(
        _named(priced),
        chat_format=format.follows,
        exact=not reasons,
        reasons=tuple(reasons),
        factor=priced.factor if priced.estimate else None,
        conversations=sums["conversations"],
        requests=sums["requests"],
        input_tokens=sum(parts.values()),
        output_tokens=sums["output"],
        cached_tokens=sums["cached"],
        parts=parts,
        dollars=float(row_totals.dollars) if has_price else None,
        whose_price=pricing.whose,
        month=_month(row_totals, options.per_month, options.seed)
        if has_price and options.per_month
        else None,
        longest=row_totals.longest,
        window=pricing.window,
        input_limit=pricing.input_limit,
        overflow=sums["overflow"] if pricing.limit else None,
        overflowing=tuple(row_totals.too_long),
        usage=LoggedUsage(**usage) if usage["requests"] else None,
    )


def _month(row_totals: RowTotals, conversations: int, seed: int) -> Month:
    dollars = float(row_totals.dollars * conversations / row_totals.sums["conversations"])
    bounds = ratio_interval(row_totals.bucket_dollars, row_totals.bucket_conversations, seed)
    low, high = (
        (n * conversations / BUCKET_UNITS_A_DOLLAR for n in bounds) if bounds else (None, None)
    )
    return Month(conversations, dollars, low, high)


def _notes(options: BillOptions, totals: BillTotals, rows: Sequence[BillRow]) -> list[str]:
    notes = [f"{note}." for note in totals.notes.notes()]
    if unanswered := totals.sums["unanswered"]:
        notes.append(
            f"The log has no reply to {counted(unanswered, 'request')}. Each is billed for "
            f"{counted(options.output_tokens, 'token')} of output; --output-tokens sets that."
        )
    if options.prompt_cache:
        notes.append(
            "--prompt-cache is the best case: no minimum length, no expiry, no fee for writing. "
            "Where no cached rate is listed, the full rate applies."
        )
    if any(row.month and row.month.low is None for row in rows):
        notes.append(f"An interval takes at least {FEWEST_GROUPS} different conversations.")
    if not options.once:
        notes.append("Reasoning tokens that are not in the log are not in this bill.")
    elif any(row.dollars for row in rows):
        notes.append("--once is priced as input. For a rate for training, give --price.")
    return notes
