"""The page of a folder: its totals, and where its tokens are."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby

from harness.base.figures import BLANK, dollars, format_count, percent
from harness.base.text import counted
from harness.commands.count.result import Count, Total
from harness.output.blocks import BarChart, Block, Bullets, Mark, Page, Table, Value, WordColumn
from harness.output.result import page_of
from harness.report.labels import short_names
from harness.study.shortlist import shown


@page_of.register
def count_page(count: Count) -> Page:
    count = _first_rows(count, len(shown(count.tokenizers)))
    records = [_record(count, file.path, file.tokens) for file in count.files]
    names = short_names(total.label for total in count.tokenizers)
    totals = [replace(total, label=names[total.label]) for total in count.tokenizers]
    what = count.files[0].path if len(count.files) == 1 else counted(len(count.files), "file")
    title = f"Tokens in {what}"
    if count.skipped:
        title += f", with {len(count.skipped):,} left out"
    bars = {
        total.name: [Mark("tokens", total.tokens)] for total in totals if total.tokens is not None
    }
    body: list[Block] = [_totals(title, totals)]
    if len(bars) > 1:
        body.append(BarChart("tokens", "The totals", "tokens", bars, show=format_count))
    if len(count.files) > 1:
        body += _heaviest(count, totals)
    rows = [[file.path, *map(format_count, file.tokens)] for file in count.files]
    details: list[Block] = [Table("Each file", ["file", *(total.name for total in totals)], rows)]
    if count.skipped:
        reasons = [[file.path, file.reason] for file in count.skipped]
        details.append(Table("Left out", ["path", WordColumn("reason")], reasons))
    remarks = count.remarks()
    if remarks:
        details.append(Bullets(remarks))
    return Page("Token count", body, details, records=records)


def _first_rows(count: Count, rows: int) -> Count:
    if rows == len(count.tokenizers):
        return count
    files = (replace(file, tokens=file.tokens[:rows]) for file in count.files)
    return replace(count, tokenizers=count.tokenizers[:rows], files=tuple(files))


def _record(count: Count, path: str, tokens: tuple[int | None, ...]) -> dict[str, Value]:
    record: dict[str, Value] = {"path": path}
    for total, amount in zip(count.tokenizers, tokens, strict=True):
        column = "path (tokens)" if total.name == "path" else total.name
        record[column] = amount
    return record


def _totals(title: str, totals: list[Total]) -> Table:
    cells: dict[str, Callable[[Total], str]] = {
        "tokenizer": lambda total: total.name,
        "tokens": lambda total: format_count(total.tokens),
        "to send once": lambda total: dollars(total.dollars),
        "input limit": lambda total: format_count(total.limit),
        "used": _share_of_limit,
        WordColumn("fits"): lambda total: {True: "yes", False: "no", None: BLANK}[total.fits],
    }
    return Table.of(title, totals, cells, break_names=True).without_blank_columns()


def _share_of_limit(total: Total) -> str:
    if total.tokens is None or not total.limit:
        return BLANK
    return percent(total.tokens / total.limit)


def _heaviest(count: Count, totals: list[Total]) -> Iterator[Table]:
    """Rank by the first tokenizer that ran."""
    at = next(at for at, total in enumerate(totals) if total.tokens is not None)
    files = Counter({file.path: file.tokens[at] or 0 for file in count.files})
    whose = f", with {totals[at].name}" if len(totals) > 1 else ""
    for kind, weights in (("folder", _folders(files)), ("file", files)):
        rows = [
            [path, format_count(tokens), percent(tokens / files.total())]
            for path, tokens in weights.most_common(count.top)
            if tokens
        ]
        if rows:
            yield Table(
                f"The heaviest {kind}s{whose}", [kind, "tokens", "share"], rows, break_names=True
            )


def _folders(files: Mapping[str, int]) -> Counter[str]:
    """Weigh each folder with all that is below it.

    One that holds every file, or nothing but another folder, says nothing and is left out.

    >>> list(_folders({"top/a/b/x": 2, "top/a/b/y": 3, "top/z": 1}).values())
    [5]
    """
    tokens: Counter[str] = Counter()
    files_below: Counter[str] = Counter()
    for folder, paths in groupby(files, os.path.dirname):
        own = [files[path] for path in paths]
        below = None
        while folder not in (below, ""):
            tokens[folder] += sum(own)
            files_below[folder] += len(own)
            below, folder = folder, os.path.dirname(folder)
    left_out = set()
    for folder, size in files_below.items():
        parent = os.path.dirname(folder)
        if size == files_below[parent]:
            left_out.add(parent)
        if size == len(files):
            left_out.add(folder)
    kept = [folder for folder in tokens if folder not in left_out]
    return Counter({os.path.join(folder, ""): tokens[folder] for folder in kept})
