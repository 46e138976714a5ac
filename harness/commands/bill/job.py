"""Replay a log as requests, and price them."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import astuple, dataclass, fields, replace
from functools import partial
from itertools import chain

from harness.base.hashing import digest_of
from harness.base.text import counted
from harness.catalog.chat_formats import ChatFormat, chat_format_of
from harness.catalog.rates import tiers_of
from harness.commands.bill.bill_request import BillRequest, BillStudy
from harness.commands.bill.counting import Books, Counting
from harness.commands.bill.result import Bill, BillRow, LoggedUsage, Month
from harness.commands.bill.sent_texts import SentTexts
from harness.corpus.document import Document
from harness.errors import HarnessError
from harness.measure.bootstrap import FEWEST_GROUPS, ratio_interval
from harness.measure.chat_requests import INPUT_PARTS, Replay
from harness.measure.ledger import BUCKET_UNITS_A_DOLLAR, Ledger, Terms
from harness.measure.loss import LossReport, loss_report
from harness.measure.tally import total_of
from harness.study.candidates import require_loaded, status_of
from harness.study.measuring import by_language, for_shards, handle_of, start_measuring
from harness.study.offers import Offer, offers
from harness.study.request import job
from harness.workers import tasks
from harness.workers.handle import Handle

DEFAULT_MODELS = ("gpt-5", "gpt-5-mini")


@dataclass(frozen=True)
class _Billed:
    offer: Offer
    row: BillRow
    notes: Sequence[str] = ()
    books: Books | None = None


@job(BillRequest)
def bill(request: BillRequest) -> Bill:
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
    if not (request.models or request.tokenizers):
        request = replace(request, models=list(DEFAULT_MODELS))
        notes.append("No --model was given. `harness models` lists those that you can name.")
    wanted = offers(request)
    chosen = list({one.candidate.spec.text: one.candidate for one in wanted}.values())
    require_loaded(chosen, "bill")
    # Models that have one tokenizer and one format are counted once.
    groups: dict[object, list[Offer]] = {}
    for one in wanted:
        quirks = one.model and (one.model.vocabulary_only, bool(one.model.remark))
        groups.setdefault((one.candidate.spec.text, quirks), []).append(one)
    with BillStudy.open(request, chosen) as study:
        bench = study.bench
        with bench.showing("Replaying", 2 * study.dataset.size("all") * len(groups)):
            results = bench.each_row(partial(_bill_or_failure, study), groups.values())
    billed = sorted(chain(*results), key=lambda one: wanted.index(one.offer))
    rows = tuple(one.row for one in billed)
    books = next((one.books for one in billed if one.books), None)
    notes += study.system_notes
    notes += [note for one in billed for note in one.notes]
    notes += _notes(request, books, rows) if books else []
    inputs = [[row.fingerprint for row in rows], study.system]
    return Bill(
        **study.record(inputs, notes, price_date=wanted[0].tariff.day.isoformat()),
        complete=not any(row.error for row in rows),
        tokenizers=rows,
        left_out=dict(sorted(books.left_out.items())) if books else {},
    )


def _bill_or_failure(study: BillStudy, alike: Sequence[Offer]) -> list[_Billed]:
    try:
        return _bill(study, alike)
    except HarnessError as error:
        status, cause = status_of(error), str(error)
        return [_Billed(one, replace(_named(one), status=status, error=cause)) for one in alike]


def _named(offer: Offer) -> BillRow:
    model = offer.model.name if offer.model else None
    return BillRow(spec=offer.candidate.spec.text, model=model, label=offer.label)


def _bill(study: BillStudy, alike: Sequence[Offer]) -> list[_Billed]:
    request, bench, first = study.request, study.bench, alike[0]
    handle = handle_of(bench, first.candidate)
    format = chat_format_of(first.candidate.spec, first.model)
    counting = Counting(
        for_shards(bench, handle),
        format,
        first.tariff.day,
        Replay(
            request.once,
            request.last_only,
            request.prompt_cache,
            request.output_tokens,
            first.factor,
        ),
        study.system,
        [Terms(tiers_of(one.tariff), one.tariff.window, one.tariff.input_limit) for one in alike],
    )
    describing = bench.beside(partial(bench.ask, tasks.describe, handle, {}))

    def count_all(counter: Handle) -> tuple[Books, LossReport | None]:
        books, task = counting.empty_books(), replace(counting, handle=counter).count
        with closing(
            bench.over_shards(task, study.dataset.parts["all"], handle.spec.text)
        ) as results:
            for more in results:
                books.add(more)
        return books, _loss(study, counter)

    books, loss = study.engines.count(counting.handle, study.dataset.size("all"), count_all)
    counting.join_sections(books)
    fingerprint = digest_of(describing.result().fingerprint, astuple(format))
    billed = []
    for offer, ledger in zip(alike, books.ledgers, strict=True):
        row = _row(request, offer, format, books, ledger)
        row = replace(row, fingerprint=fingerprint, lossless=not loss, loss=loss)
        notes = [*offer.notes, *(f"{offer.label}: {one}." for one in books.remarks.notes())]
        if row.dollars is None and offer.tariff.input_price is not None:
            notes.append(f"{offer.label} has no price for output. Add ,output_price=DOLLARS to it.")
        elif row.dollars is None and not offer.model:
            notes.append("For a tokenizer's dollars, add ,price=X,output_price=Y to its spec.")
        billed.append(_Billed(offer, row, notes, books))
    return billed


def _loss(study: BillStudy, handle: Handle) -> LossReport | None:
    """Roundtrip each text once. A tokenizer that turns text into unks would look cheap."""
    first, *others = study.dataset.parts["all"]
    system = [Document(study.system, "und", str(study.request.system))] if study.system else []
    shards = [SentTexts(first, system), *map(SentTexts, others)]
    with closing(start_measuring(study.bench, handle, shards, words=False)) as results:
        total = total_of(by_language(results).values())
    return loss_report(total.loss) if total.sums["intact"] < total.sums["documents"] else None


def _row(
    request: BillRequest, offer: Offer, format: ChatFormat, books: Books, ledger: Ledger
) -> BillRow:
    sums, tariff = ledger.sums, offer.tariff
    reasons = [format.estimate] if format.estimate else []
    if offer.estimate:
        reasons.insert(0, "Another tokenizer stands in for its own")
    reasons += books.estimates.notes()
    reasons += ["Some parts of the log are left out"] if books.left_out else []
    parts = {name: sums[name] for name in INPUT_PARTS}
    priced = not sums["unpriced"]
    usage = {one.name: books.sums[one.name] for one in fields(LoggedUsage)}
    return replace(
        _named(offer),
        chat_format=format.follows,
        exact=not reasons,
        reasons=tuple(reasons),
        factor=offer.factor if offer.estimate else None,
        conversations=sums["conversations"],
        requests=sums["requests"],
        input_tokens=sum(parts.values()),
        output_tokens=sums["output"],
        cached_tokens=sums["cached"],
        parts=parts,
        dollars=float(ledger.dollars) if priced else None,
        whose_price=tariff.whose,
        month=_month(ledger, request.per_month, request.seed)
        if priced and request.per_month
        else None,
        longest=ledger.longest,
        window=tariff.window,
        input_limit=tariff.input_limit,
        overflow=sums["overflow"] if tariff.limit else None,
        overflowing=tuple(ledger.too_long),
        usage=LoggedUsage(**usage) if usage["requests"] else None,
    )


def _month(ledger: Ledger, conversations: int, seed: int) -> Month:
    dollars = float(ledger.dollars * conversations / ledger.sums["conversations"])
    bounds = ratio_interval(ledger.bucket_dollars, ledger.bucket_conversations, seed)
    low, high = (
        (n * conversations / BUCKET_UNITS_A_DOLLAR for n in bounds) if bounds else (None, None)
    )
    return Month(conversations, dollars, low, high)


def _notes(request: BillRequest, books: Books, rows: Sequence[BillRow]) -> list[str]:
    notes = [f"{note}." for note in books.notes.notes()]
    if unanswered := books.sums["unanswered"]:
        notes.append(
            f"The log has no reply to {counted(unanswered, 'request')}. Each is billed for "
            f"{counted(request.output_tokens, 'token')} of output; --output-tokens sets that."
        )
    if request.prompt_cache:
        notes.append(
            "--prompt-cache is the best case: no minimum length, no expiry, no fee for writing. "
            "Where no cached rate is listed, the full rate applies."
        )
    if any(row.month and row.month.low is None for row in rows):
        notes.append(f"An interval takes at least {FEWEST_GROUPS} different conversations.")
    if not request.once:
        notes.append("Reasoning tokens that are not in the log are not in this bill.")
    elif any(row.dollars for row in rows):
        notes.append("--once is priced as input. For a rate for training, give --price.")
    return notes
