"""The page of `check`."""

from harness.base.text import counted
from harness.commands.check.job import TraceCheck
from harness.output.blocks import Block, Bullets, Page, Table, Text, WordColumn
from harness.output.result import page_of
from harness.study.ending import scalars


@page_of.register
def check_page(result: TraceCheck) -> Page:
    by_case: dict[str, dict[str, str]] = {}
    differences: dict[str, str] = {}
    for one in result.outcomes:
        by_case.setdefault(one.case, {})[one.runner] = one.status
        if one.difference:
            found = f"{one.case} ({one.runner}), {one.difference}. {one.hint or ''}"
            differences.setdefault(one.case, found.rstrip())
    runners = [WordColumn(runner) for runner in next(iter(by_case.values()))]
    cases = counted(len(by_case), "trace")
    answer = f"Passed: {cases}." if result.passed else f"Failed: {len(differences)} of {cases}."
    body: list[Block] = [
        Text(answer, strong=True),
        *([Bullets(list(differences.values()))] if differences else []),
        Table(
            "", ["trace", *runners], [[case, *found.values()] for case, found in by_case.items()]
        ),
    ]
    body += [Text(f"{o.case}: {o.hint}") for o in result.outcomes if o.hint and not o.difference]
    if any(one.status == "not run" for one in result.outcomes):
        body.append(
            Text("The libraries run byte-level tables only, and the engine always marks word ends.")
        )
    return Page("Expected traces", body, records=[scalars(one) for one in result.outcomes])
