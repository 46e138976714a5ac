"""What all of a corpus costs under tokenizers that already exist."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from harness.base.option import option
from harness.commands.report.per_document import (
    OWN_COLUMNS,
    Line,
    check_target,
    document_lines,
    with_empty_texts,
    write_lines,
)
from harness.commands.report.pricing import offered
from harness.commands.report.result import Report, report_of
from harness.errors import InputError
from harness.study.candidates import DEFAULT_PRETRAINED, require_loaded
from harness.study.engines import BulkRequest
from harness.study.measuring import Measuring
from harness.study.offers import offers
from harness.study.option_groups import PremiumRequest
from harness.study.priced_request import PricedRequest
from harness.study.ranking import rank
from harness.study.request import job
from harness.study.rows import Row
from harness.study.study import Study
from harness.workers.handle import Handle


@dataclass(frozen=True, kw_only=True)
class CostRequest(BulkRequest, PricedRequest, PremiumRequest):
    command = "cost"
    always_recorded = "models price context price_date parallel languages reference seed"

    allow_special: bool = option(
        False, "Count the text of a special token as that one token, and not as characters."
    )
    per_document: str | None = option(
        None,
        "Also write a CSV file with one line for each document, and its tokens under each row.",
        "FILE.csv",
        recorded=False,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.per_document is not None:
            check_target(self.per_document)


@job(CostRequest)
def cost(request: CostRequest) -> Report:
    """Count what all of a corpus costs under tokenizers that already exist.

    It gives tokens, dollars, the documents that overflow the context window, and any text that a
    tokenizer loses. Nothing is trained and nothing is held out. Text is priced as input.

        report = harness.cost("docs/", models="gpt-4o")
        print(report.tokenizers[0].price.total)

    Returns:
        A `Report` with one row for each model and tokenizer. One that cannot be had or run is a
        row with an `error`, not an exception.
    """
    wanted = offers(request, DEFAULT_PRETRAINED)
    # Models that share a tokenizer are counted once.
    chosen = list({one.candidate.spec.text: one.candidate for one in wanted}.values())
    require_loaded(chosen, "cost")
    with Study.open(request, chosen) as study:
        measured = Measuring(study, request.seed, allow_special=request.allow_special).rows(chosen)
        by_spec = {one.row.spec: one for one in measured}
        priced = [offered(by_spec[one.candidate.spec.text], one) for one in wanted]
        handles = {_column(one.row): one.handle for one in priced if one.handle}
        if request.per_document:
            write_lines(document_lines(study, handles), Path(request.per_document))
    report = report_of(
        study,
        [one.row for one in priced],
        rank(priced, request.seed),
        named=bool(request.tokenizers or request.models),
        notes=[note for one in wanted for note in one.notes],
        price_date=wanted[0].tariff.day.isoformat() if any(one.model for one in wanted) else None,
    )
    return report.recounted_by(partial(_recount, request, handles, report.corpus.hash))


def _recount(request: CostRequest, handles: Mapping[str, Handle], corpus_hash: str) -> list[Line]:
    """Read the corpus again for `Report.per_document`, since a report keeps only sums."""
    with Study.open(replace(request, parallel=["none"], per_document=None), ()) as study:
        if study.dataset.summary.hash != corpus_hash:
            raise InputError("The corpus has changed since this report was made. Run cost again.")
        study.bench.rows_kept_here = {h.spec.text for h in handles.values() if not h.spec.kind}
        lines = list(document_lines(study, handles))
    return with_empty_texts(lines, request.texts) if request.texts else lines


def _column(row: Row) -> str:
    """Each document's count is the tokenizer's own, so an estimate's column says so."""
    if row.estimate:
        return f"{row.label}, before its factor"
    return f"{row.label} (tokens)" if row.label in OWN_COLUMNS else row.label
