"""Replay a log as requests, and price them under each model that was named."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import astuple, dataclass, replace
from functools import partial, reduce
from itertools import chain
from operator import and_
from pathlib import Path
from typing import Any

from harness.base.files import writing
from harness.base.hashing import digest_of
from harness.base.text import counted
from harness.chat.formats import chat_format_of, rules_of
from harness.chat.replay import Replay
from harness.commands.bill.charges import Charges
from harness.commands.bill.options import BillOptions
from harness.commands.bill.paid_log import PaidLog, no_call_in_period, paid_alone
from harness.commands.bill.per_request import write_requests
from harness.commands.bill.result import Bill, BillRow
from harness.commands.bill.row import bill_row, named_row, row_notes
from harness.commands.bill.task import BillTask, SentTexts
from harness.commands.bill.totals import BillTotals
from harness.corpus.document import Document
from harness.corpus.sources import CorpusSources
from harness.errors import HarnessError, InputError
from harness.measure.bootstrap import FEWEST_GROUPS
from harness.measure.loss import loss_report
from harness.measure.tally import Tally, total_of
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


def with_what_ifs(options: BillOptions, sources: CorpusSources, log: PaidLog | None) -> Bill:
    """Make the bill with a row for each model, beside what was paid if the log says that."""
    notes, given = [], options
    if not (options.models or options.tokenizers):
        options = replace(options, models=list(DEFAULT_MODELS))
        notes.append("No --model was given. `harness models` lists those that you can name.")
    wanted = priced_tokenizers(options)
    handles = distinct_handles(wanted)
    require_loaded(handles, "bill")
    system, system_notes = options.system_prompt()
    with ExitStack() as closing:
        try:
            found = sources if options.conversations is None else None
            opening = Study.open(options, handles, engine=options.engine, sources=found)
            study = closing.enter_context(opening)
        except InputError as error:
            if not log:
                raise
            if not given.asks_what_if:
                return paid_alone(given, sources, log)
            cause = f"A what-if needs the text of the calls. {error}"
            failed = [replace(named_row(one), status="failed", error=cause) for one in wanted]
            return paid_alone(options, sources, log, failed)
        executor, groups = study.executor, _counted_alike(wanted)
        with executor.progress("Replaying", 2 * study.dataset.size("all") * len(groups)):
            results = executor.for_each(partial(_bill_or_failure, study, options, system), groups)
        parts = [_lines_file(study, own[0].priced) for own in results if own[0].totals]
        if options.per_request and (parts or log):
            calls = log.calls if log else None
            write_requests(Path(options.per_request), parts, calls, options.by)
    billed = sorted(chain(*results), key=lambda entry: wanted.index(entry.priced))
    rows = tuple(entry.row for entry in billed)
    counts = [entry.totals for entry in billed if entry.totals] or [BillTotals([])]
    notes += [*system_notes, *(log.notes if log else ())]
    notes += [note for entry in billed for note in entry.notes] + window_notes(wanted)
    notes += _notes(options, counts[0])
    inputs = [[row.fingerprint for row in rows], system]
    record = study.record(inputs, notes + _caveats(billed), price_date=wanted[0].pricing.when)
    in_no_row: Counter[str] = reduce(and_, (totals.without_rule for totals in counts))
    return Bill(
        **record,
        complete=not any(row.error for row in rows),
        tokenizers=rows,
        left_out=dict(sorted((counts[0].left_out + in_no_row).items())),
        main_notes=len({*study.dataset.notes, *notes}),
        logged=log.paid if log else None,
        single_calls=counts[0].sums["single_calls"],
        earlier_turns=counts[0].sums["earlier_turns"],
    )


def _rules(priced: PricedTokenizer) -> Mapping[str, Any]:
    return rules_of(priced.handle.spec, priced.model)


def _counted_alike(wanted: Sequence[PricedTokenizer]) -> list[list[PricedTokenizer]]:
    """Group the rows that have the same tokens, so that those are counted once."""
    groups: dict[str, list[PricedTokenizer]] = {}
    for priced in wanted:
        is_relative = priced.model and priced.model.vocabulary_only
        key = digest_of(priced.handle.name, is_relative, _rules(priced), priced.reasoning)
        groups.setdefault(key, []).append(priced)
    return [*groups.values()]


def _lines_file(study: Study, first: PricedTokenizer) -> Path:
    return study.executor.scratch / f"{digest_of(first.label)}.requests"


def _bill_or_failure(
    study: Study, options: BillOptions, system: str | None, alike: Sequence[PricedTokenizer]
) -> list[_Billed]:
    try:
        return _bill(study, options, system, alike)
    except HarnessError as error:
        status, cause = status_of(error), str(error)
        return [
            _Billed(priced, replace(named_row(priced), status=status, error=cause), priced.notes)
            for priced in alike
        ]


def _task(options: BillOptions, system: str | None, alike: Sequence[PricedTokenizer]) -> BillTask:
    first, rules = alike[0], _rules(alike[0])
    replay = Replay(
        options.once,
        options.last_only,
        options.output_tokens,
        first.factor,
        options.reasoning_tokens,
        first.reasoning,
    )
    return BillTask(
        format=chat_format_of(first.handle.spec, first.model),
        rules=rules,
        day=first.pricing.day,
        replay=replay,
        system=system,
        keep_turns=options.keep_turns,
        asked=options.terms,
        rows=[Charges.of(priced.label, priced.pricing, options.terms, rules) for priced in alike],
        lists_requests=bool(options.per_request),
        period=options.period,
    )


def _bill(
    study: Study, options: BillOptions, system: str | None, alike: Sequence[PricedTokenizer]
) -> list[_Billed]:
    executor, shards, handle = study.executor, study.dataset.parts["all"], alike[0].handle.fetched()
    task, lines_file = _task(options, system, alike), _lines_file(study, alike[0])
    describing = executor.submit(partial(executor.call, tasks.describe, handle))
    also_sent = [Document(system, "und", str(options.system))] if system else []

    def count_all(counting: Handle) -> tuple[BillTotals, Tally | None]:
        with writing(lines_file), lines_file.open("w", encoding="utf-8", newline="") as lines:
            totals = task.total(executor.map(task.count, shards, counting), lines)
        has_ids = describing.result().vocab_size is not None
        return totals, _roundtrip(study, counting, also_sent) if has_ids else None

    totals, tally = executor.with_engine(count_all, handle, study.dataset.size("all"))
    if not totals.rows[0].sums["requests"]:
        raise no_call_in_period(options, study.dataset.summary.name)
    fingerprint = digest_of(describing.result().fingerprint, astuple(task.format))
    loss = loss_report(tally.loss) if tally and not tally.lossless else None
    billed = []
    for at, priced in enumerate(alike):
        row = bill_row(options, priced, task, totals, at)
        row = replace(
            row, fingerprint=fingerprint, lossless=tally.lossless if tally else None, loss=loss
        )
        billed.append(_Billed(priced, row, row_notes(options, priced, task, row, at), totals))
    return billed


def _roundtrip(study: Study, handle: Handle, also_sent: Sequence[Document]) -> Tally:
    """Roundtrip each text once. A tokenizer that turns text into unks would look cheap."""
    first, *others = study.dataset.parts["all"]
    shards = [SentTexts(first, also_sent), *map(SentTexts, others)]
    return total_of(tally_by_language(study.executor, shards, handle).values())


def _notes(options: BillOptions, totals: BillTotals) -> list[str]:
    notes = [f"{note}." for note in totals.notes.notes()]
    if unanswered := totals.sums["unanswered"]:
        notes.append(
            f"The log has no reply to {counted(unanswered, 'request')}. Each is billed for "
            f"{counted(options.output_tokens, 'token')} of output; --output-tokens sets that."
        )
    return notes


def _caveats(billed: Sequence[_Billed]) -> list[str]:
    caveats = [
        f"{entry.row.label}: {remark}."
        for entry in billed
        for remark in (entry.totals.remarks.notes() if entry.totals else ())
    ]
    caveats += [model.credit for entry in billed if (model := entry.priced.model) and model.credit]
    if any(entry.row.month and entry.row.month.low is None for entry in billed):
        caveats.append(f"An interval takes at least {FEWEST_GROUPS} different conversations.")
    return caveats
