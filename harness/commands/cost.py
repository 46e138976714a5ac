"""What all of a corpus costs under tokenizers that already exist."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.base.figures import listed
from harness.base.job import job
from harness.base.option import option
from harness.base.text import counted
from harness.corpus.sources import ignored_by_git
from harness.errors import HarnessError, InputError
from harness.output.result import data_frame
from harness.output.spreadsheet import check_target
from harness.report.labels import short_names
from harness.report.pricing import total_dollars
from harness.report.result import Report, report_of
from harness.study.option_groups import (
    AlignedOptions,
    WindowOptions,
    allow_special_option,
    engine_option,
    excerpts_option,
)
from harness.study.per_document import (
    OWN_COLUMNS,
    document_lines,
    priced_lines,
    with_empty_texts,
    write_lines,
)
from harness.study.priced import (
    PricedTokenizer,
    distinct_handles,
    priced_tokenizers,
    with_example_prices,
)
from harness.study.runner import Measurement, Runner
from harness.study.shortlist import Quote, shortlist, shown
from harness.study.study import Study
from harness.study.tokenizers import DEFAULT_PRETRAINED, require_loaded

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, kw_only=True)
class CostOptions(WindowOptions, AlignedOptions):
    command = "cost"
    positional = ("corpus", "tokenizers")

    engine: str = engine_option()
    allow_special: bool = allow_special_option()
    excerpts: bool = excerpts_option()
    per_document: str | None = option(
        None,
        "Also write a CSV file with one line for each document, and its tokens under each row.",
        "FILE.csv",
        recorded=False,
    )
    index: Any = None
    """The index of `texts`, if they came as pandas columns."""

    def __post_init__(self) -> None:
        columns: list[Any] = [self.texts]
        if isinstance(self.texts, Mapping):
            columns = list(self.texts.values())
        if columns and all(hasattr(column, "iloc") for column in columns):
            first, *others = columns
            index = first.index.append([column.index for column in others])
            object.__setattr__(self, "index", index)
        super().__post_init__()
        if self.per_document is not None:
            check_target(self.per_document, "--per-document", OWN_COLUMNS)


@job(CostOptions)
def cost(options: CostOptions) -> Report:
    """Count what all of a corpus costs under tokenizers that already exist.

    It gives tokens, dollars, the documents that overflow the context window, and any text that a
    tokenizer loses. Nothing is trained and nothing is held out. Text is priced as input.
    With neither tokenizers nor models, four production tokenizers are measured. They and those of
    `production` are each priced as an example model.

        report = harness.cost("docs/", models="gpt-4o")
        print(report.tokenizers[0].price.total)

    Returns:
        A `Report` with one row for each model and tokenizer. One that fails is a row with
        an `error`, not an exception.
    """
    wanted = with_example_prices(priced_tokenizers(options, DEFAULT_PRETRAINED), options)
    handles = distinct_handles(wanted)
    require_loaded(handles, "cost")
    with Study.open(options, handles, premium=options, engine=options.engine) as study:
        runner = Runner(
            study, options.seed, allow_special=options.allow_special, excerpts=options.excerpts
        )
        measured = runner.run()
        wanted, ranking_notes = shortlist(wanted, partial(_quote, measured))
        columns = {}
        for priced in shown(wanted):
            found = measured[priced.handle.name]
            if isinstance(found, Measurement):
                columns[_column(priced)] = replace(priced, handle=found.handle)
        if options.per_document and columns:
            counters = {name: priced.handle for name, priced in columns.items()}
            write_lines(document_lines(study, counters), Path(options.per_document))
        ignored = ignored_by_git(options.corpus, study.executor.scratch, options.read_options())
    report = report_of(runner, measured, wanted)
    own_notes = [*ranking_notes, *_git_note(ignored, report), *_together_note(report)]
    return replace(
        report,
        notes=(*runner.saving, *own_notes, *report.notes),
        recount=partial(_recount, options, columns, report.corpus.hash),
    )


def _quote(
    measured: Mapping[str, Measurement | HarnessError], priced: PricedTokenizer
) -> Quote | None:
    found = measured[priced.handle.name]
    if isinstance(found, HarnessError):
        return None
    longest = max(found.total.lengths)
    limit = priced.pricing.limit or inf
    return Quote(total_dollars(priced, found.total), longest, fits=longest <= limit)


def _git_note(ignored: Sequence[str], report: Report) -> Iterator[str]:
    unread = {file.path for file in report.corpus.skipped}
    read = [path for path in ignored if path not in unread]
    if read:
        yield (
            f"This counts {counted(len(read), 'file')} that git ignores, such as {read[0]}. "
            "`harness count` follows .gitignore, and --exclude leaves out what you name."
        )


def _together_note(report: Report) -> Iterator[str]:
    """An overflow of 0 is easily taken to mean that all the text fits at once."""
    too_small = []
    for row in shown(report.tokenizers):
        if not (row.total and row.context and row.context.limit):
            continue
        if row.total.tokens > row.context.limit and not row.context.overflow:
            too_small.append(row.label)
    if too_small and report.is_about_own_text:
        whose = listed(list(short_names(too_small).values()))
        yield (
            f"Each document fits the window of {whose}, but all of them together do not. "
            "`harness count` shows by how much."
        )


def _recount(
    options: CostOptions, columns: Mapping[str, PricedTokenizer], corpus_hash: str
) -> "pandas.DataFrame":
    """Read the corpus again for `Report.per_document`, since a report keeps only sums."""
    with Study.open(options, ()) as study:
        if study.dataset.summary.hash != corpus_hash:
            raise InputError("The corpus has changed since this report was made. Run cost again.")
        lines = list(priced_lines(study, columns))
    frame = data_frame(with_empty_texts(lines, options.texts) if options.texts else lines)
    return frame if options.index is None else frame.set_axis(options.index)


def _column(priced: PricedTokenizer) -> str:
    """Each document's count is the tokenizer's own, so an estimate's column says so."""
    if priced.model and priced.model.assumed and priced.factor == 1:
        return f"{priced.label} (estimate)"
    if priced.estimate:
        return f"{priced.label}, before its factor"
    return f"{priced.label} (tokens)" if priced.label in OWN_COLUMNS else priced.label
