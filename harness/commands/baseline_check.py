"""What `check --baseline` found, and its page."""

from dataclasses import dataclass

from harness.base.figures import BLANK
from harness.base.text import counted
from harness.corpus.document import Skipped
from harness.output.blocks import Block, Bullets, Page, Table, Text, WordColumn
from harness.output.result import Result, page_of
from harness.study.ending import left_out, scalars


@dataclass(frozen=True)
class Move:
    """One figure that is not what the baseline recorded."""

    spec: str
    what: str
    before: str
    now: str
    change: float | None
    fails: bool


@dataclass(frozen=True, kw_only=True)
class BaselineCheck(Result):
    """The result of `check_baseline`."""

    passed: bool
    baseline: str
    tolerance: float
    checked: tuple[str, ...]
    corpus_changed: bool
    causes: tuple[str, ...]
    moved: tuple[Move, ...]
    skipped: tuple[Skipped, ...] = ()
    """The files that the repeated run left out, which the check does not guard."""

    @property
    def exit_code(self) -> int:
        return 0 if self.passed else 1


def moves_of(
    spec: str, what: str, old: float, new: float, tolerance: float | None, form: str = ","
) -> list[Move]:
    """Give the move from `old` to `new`, if any. With no tolerance, no rise fails the check."""
    if old == new:
        return []
    change = (new - old) / old if old else None
    rose = tolerance is not None and (change is None or change > tolerance)
    return [Move(spec, what, format(old, form), format(new, form), change, rose)]


@page_of.register
def baseline_page(result: BaselineCheck) -> Page:
    checked = f"{counted(len(result.checked), 'tokenizer')} against {result.baseline}"
    answer = f"{'Passed' if result.passed else 'Failed'}: {checked}"
    answer += f", with a tolerance of {result.tolerance * 100:g}%."
    if result.skipped:
        answer += f" It does not cover {counted(len(result.skipped), 'file')} left out."
    body: list[Block] = [Text(answer, strong=True)]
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
    columns = ["tokenizer", "what", "before", "now", "change", WordColumn("")]
    body.append(Table("What moved", columns, rows, keys=2) if rows else Text("Nothing moved."))
    same = ["The corpus is the same."] if rows and not result.corpus_changed else []
    if causes := [*same, *result.causes, *left_out(result.skipped)]:
        body.append(Bullets(causes))
    return Page("Baseline check", body, records=[scalars(move) for move in result.moved])
