"""The options of `count`, and its totals, prices and budgets."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from harness.base.figures import listed
from harness.base.job import job
from harness.base.option import Bounds, Names, amount, as_list, option
from harness.catalog.rates import input_dollars
from harness.commands.count.file_tokens import FileTokens
from harness.commands.count.files import CountedFiles, count_files
from harness.commands.count.result import Count, Excess, FileCount, Total
from harness.corpus.io.read_options import ReadOptions, WholeFileOptions
from harness.errors import HarnessError, InputError
from harness.measure.spot_check import spot_check_notes
from harness.study.executor import Executor, engine_notes
from harness.study.option_groups import (
    WindowOptions,
    allow_special_option,
    engine_option,
)
from harness.study.options import FileOptions, cache_option
from harness.study.priced import PricedTokenizer, distinct_handles, priced_tokenizers
from harness.study.shortlist import Quote, shortlist, shown
from harness.study.tokenizers import DEFAULT_COUNTER, remarks, require_loaded

WINDOW = "window"


def _paths(given: Names) -> list[str]:
    paths = as_list(given)
    if not paths:
        raise InputError("paths is empty. Name files or folders.")
    return paths


def _budget(given: int | str) -> int | str:
    written = str(given).strip().lower()
    if written != WINDOW and not written[:1].isdigit():
        raise InputError(f"--max cannot be {given!r}. Give tokens, such as 100k, or {WINDOW}.")
    return WINDOW if written == WINDOW else amount(written)


@dataclass(frozen=True, kw_only=True)
class CountOptions(WindowOptions, FileOptions):
    positional = ("paths", "tokenizers")
    arguments = ("paths",)

    paths: list[str] = option(
        ".",
        "A file, folder or glob, a named corpus, or - for standard input. "
        "Default: standard input, and in Python the current folder.",
        "PATH",
        flags=("--corpus",),
        many=True,
        convert=_paths,
    )
    max: int | str | None = option(
        None,
        "The budget for all the files together: tokens, or each model's window.",
        f"N|{WINDOW}",
        convert=_budget,
    )
    max_each: int | None = option(
        None, "The budget for each file, in tokens.", "N", parse=amount, bounds=Bounds(least=0)
    )
    top: int = option(
        5, "How many of the largest folders and files to show.", "N", bounds=Bounds(least=0)
    )
    ignore: bool = option(True, "Follow .gitignore files.", flags=("--no-ignore",))
    allow_special: bool = allow_special_option()
    engine: str = engine_option()
    cache: bool = cache_option()

    def read_options(self) -> ReadOptions:
        """Every file is read as the text that it is."""
        return WholeFileOptions(**self.reading)


@job(CountOptions)
def count(options: CountOptions) -> Count:
    """Count the tokens of files and folders, each file as the text that a model would be sent.

    Folders follow their `.gitignore` files. Hidden and binary files are left out, and listed. For
    strings, use `count_tokens`. The default tokenizer is `tiktoken:o200k_base`.

        project = harness.count("src/", models="gpt-5", max="window")
        print(project.tokenizers[0].tokens, project.over)

    Returns:
        A `Count`. A tokenizer that fails is a row with an `error`, unless all do.
    """
    wanted = priced_tokenizers(options, [DEFAULT_COUNTER])
    handles = [
        replace(handle, allow_special=options.allow_special) for handle in distinct_handles(wanted)
    ]
    require_loaded(handles, "count")
    if options.max == WINDOW:
        _require_windows([priced for priced in wanted if not priced.matched_as])
    with Executor.open(handles, options.jobs, options.engine == "auto", options.cache) as executor:
        found = count_files(
            executor, handles, options.paths, options.read_options(), options.ignore
        )
    tokens_of = cache(partial(_tokens_of_each, found))

    def total_of(priced: PricedTokenizer) -> Total:
        return _total(priced, found, tokens_of(priced.handle.name, priced.factor))

    wanted, ranking_notes = shortlist(wanted, lambda priced: _quote(total_of(priced)))
    totals = tuple(map(total_of, wanted))
    columns = (tokens_of(priced.handle.name, priced.factor) for priced in wanted)
    files = tuple(map(FileCount, found.paths, zip(*columns, strict=True)))
    notes = [
        *found.saving,
        *ranking_notes,
        *found.log.notes(),
        *(note for priced in wanted for note in priced.notes),
    ]
    for name, own in found.by_handle.items():
        if isinstance(own, FileTokens):
            notes += spot_check_notes(name, own.checks)
    notes += remarks(handles)
    notes += engine_notes(executor.engine_agreed)
    has_budget = options.max is not None or options.max_each is not None
    return Count(
        paths=tuple(options.paths),
        folders=tuple(filter(os.path.isdir, options.paths)),
        top=options.top,
        tokenizers=totals,
        files=files,
        over=tuple(_excesses(options, shown(totals), files)),
        skipped=tuple(found.skipped),
        notes=tuple(dict.fromkeys(notes)),
        unchecked=tuple(file.path for file in found.skipped if has_budget and file.is_failure),
    )


def _require_windows(wanted: Sequence[PricedTokenizer]) -> None:
    lacking = [
        priced.label for priced in wanted if priced.handle.spec.kind and not priced.pricing.limit
    ]
    if lacking:
        raise InputError(
            f"--max {WINDOW} needs a context window, and none is known for {listed(lacking)}. "
            "Name a model with --model, or give --context TOKENS."
        )


def _tokens_of_each(found: CountedFiles, spec: str, factor: float) -> Sequence[int | None]:
    own = found.by_handle[spec]
    if isinstance(own, HarnessError):
        return [None] * len(found.paths)
    return [round(own.by_path[path] * factor) for path in found.paths]


def _quote(total: Total) -> Quote | None:
    if total.dollars is None or total.tokens is None:
        return None
    return Quote(total.dollars, total.tokens, fits=total.fits is not False)


def _total(priced: PricedTokenizer, found: CountedFiles, each: Sequence[int | None]) -> Total:
    spec = priced.handle.name
    pricing = priced.pricing
    outcome = found.by_handle[spec]
    if isinstance(outcome, HarnessError):
        return Total(spec=spec, label=priced.label).with_error(outcome)
    tokens = sum(filter(None, each))
    return Total(
        spec=spec,
        label=priced.label,
        tokens=tokens,
        dollars=input_dollars(pricing, {tokens: 1}, peak=pricing.is_peak()),
        limit=pricing.limit,
        fits=tokens <= pricing.limit if pricing.limit else None,
        estimate=priced.estimate,
        engine=outcome.engine,
        rank=priced.rank,
    )


def _excesses(
    options: CountOptions, totals: Sequence[Total], files: Sequence[FileCount]
) -> Iterator[Excess]:
    for at, total in enumerate(totals):
        budget = total.limit if isinstance(options.max, str) else options.max
        amounts = [(file.path, file.tokens[at], options.max_each) for file in files]
        for path, tokens, most in [*amounts, (None, total.tokens, budget)]:
            if tokens and most is not None and tokens > most:
                yield Excess(path, total.name, tokens, most)
