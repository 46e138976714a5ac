"""What all of a corpus costs under tokenizers that already exist."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from harness.base.option import option
from harness.errors import InputError
from harness.report.per_document import (
    OWN_COLUMNS,
    DocumentLine,
    check_target,
    document_lines,
    with_empty_texts,
    write_lines,
)
from harness.report.result import Report, report_of
from harness.study.option_groups import (
    AlignedOptions,
    PricedOptions,
    allow_special_option,
    engine_option,
)
from harness.study.options import job
from harness.study.priced import PricedTokenizer, distinct_handles, priced_tokenizers
from harness.study.runner import Measurement, Runner
from harness.study.study import Study
from harness.study.tokenizers import DEFAULT_PRETRAINED, require_loaded
from harness.workers.handle import Handle


@dataclass(frozen=True, kw_only=True)
class CostOptions(PricedOptions, AlignedOptions):
    command = "cost"
    always_recorded = "models price context price_date parallel languages reference seed"

    engine: str = engine_option()
    allow_special: bool = allow_special_option()
    per_document: str | None = option(
        None,
        "Also write a CSV file with one line for each document, and its tokens under each row.",
        "FILE.csv",
        recorded=False,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.per_document is not None:
            check_target(self.per_document, "--per-document", OWN_COLUMNS)


@job(CostOptions)
def cost(options: CostOptions) -> Report:
    """Count what all of a corpus costs under tokenizers that already exist.

    It gives tokens, dollars, the documents that overflow the context window, and any text that a
    tokenizer loses. Nothing is trained and nothing is held out. Text is priced as input.

        report = harness.cost("docs/", models="gpt-4o")
        print(report.tokenizers[0].price.total)

    Returns:
        A `Report` with one row for each model and tokenizer. One that cannot be had or run is a
        row with an `error`, not an exception.
    """
    wanted = priced_tokenizers(options, DEFAULT_PRETRAINED)
    handles = distinct_handles(wanted)
    require_loaded(handles, "cost")
    with Study.open(options, handles, premium=options, engine=options.engine) as study:
        runner = Runner(study, options.seed, allow_special=options.allow_special)
        measured = runner.run()
        columns = {
            _column(priced): found.handle
            for priced in wanted
            if isinstance(found := measured[priced.handle.name], Measurement)
        }
        if options.per_document:
            write_lines(document_lines(study, columns), Path(options.per_document))
    report = report_of(runner, measured, wanted)
    return replace(report, recount=partial(_recount, options, columns, report.corpus.hash))


def _recount(
    options: CostOptions, columns: Mapping[str, Handle], corpus_hash: str
) -> list[DocumentLine]:
    """Read the corpus again for `Report.per_document`, since a report keeps only sums."""
    with Study.open(options, ()) as study:
        if study.dataset.summary.hash != corpus_hash:
            raise InputError("The corpus has changed since this report was made. Run cost again.")
        lines = list(document_lines(study, columns))
    return with_empty_texts(lines, options.texts) if options.texts else lines


def _column(priced: PricedTokenizer) -> str:
    """Each document's count is the tokenizer's own, so an estimate's column says so."""
    if priced.model and priced.model.assumed and priced.factor == 1:
        return f"{priced.label} (estimate)"
    if priced.estimate:
        return f"{priced.label}, before its factor"
    return f"{priced.label} (tokens)" if priced.label in OWN_COLUMNS else priced.label
