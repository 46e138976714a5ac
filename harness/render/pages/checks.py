"""The pages of `check`."""

from typing import TYPE_CHECKING

from harness.render.blocks import Block, Bullets, Page, Table, Text, Words
from harness.render.figures import BLANK
from harness.render.pages.common import scalars
from harness.text import counted

if TYPE_CHECKING:
    from harness.jobs.baseline import BaselineCheck
    from harness.jobs.check import TraceCheck


def check_page(result: "TraceCheck") -> Page:
    by_case: dict[str, dict[str, str]] = {}
    differences: dict[str, str] = {}
    for one in result.outcomes:
        by_case.setdefault(one.case, {})[one.runner] = one.status
        if one.difference:
            differences.setdefault(one.case, f"{one.case} ({one.runner}), {one.difference}.")
    runners = [Words(runner) for runner in next(iter(by_case.values()))]
    cases = counted(len(by_case), "trace")
    answer = f"Passed: {cases}." if result.passed else f"Failed: {len(differences)} of {cases}."
    body: list[Block] = [
        Text(answer, strong=True),
        *[Bullets(list(differences.values()))] * bool(differences),
        Table(
            "", ["trace", *runners], [[case, *found.values()] for case, found in by_case.items()]
        ),
    ]
    if any(one.status == "not run" for one in result.outcomes):
        body.append(Text("The libraries run byte-level tables only."))
    return Page("Expected traces", body, records=[scalars(one) for one in result.outcomes])


def baseline_page(result: "BaselineCheck") -> Page:
    checked = f"{counted(len(result.checked), 'tokenizer')} against {result.baseline}"
    answer = f"{'Passed' if result.passed else 'Failed'}: {checked}"
    body: list[Block] = [Text(f"{answer}, with a tolerance of {result.tolerance * 100:g}%.", True)]
    rows = [
        [
            move.spec,
            move.what,
            move.before,
            move.now,
            BLANK if move.change is None else f"{move.change:+.2%}",
            "FAIL" if move.fails else "ok",
        ]
        for move in result.moved
    ]
    columns = ["tokenizer", "what", "before", "now", "change", Words("")]
    body.append(Table("What moved", columns, rows, keys=2) if rows else Text("Nothing moved."))
    same = ["The corpus is the same."] * (bool(rows) and not result.corpus_changed)
    if causes := [*same, *result.causes]:
        body.append(Bullets(causes))
    return Page("Baseline check", body, records=[scalars(move) for move in result.moved])
