"""What `explain` returns. The names of the fields are those of the JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.corpus.savings import Saving
from harness.measure.loss import LossReport, loses_text
from harness.measure.pieces import Piece
from harness.output.result import Result
from harness.output.row import BaseRow
from harness.report.why import Cause, why_line


@dataclass(frozen=True)
class AppliedMerge:
    pre_token: str
    left: str
    right: str
    result: str
    rank: int


@dataclass(frozen=True, kw_only=True)
class Explained(BaseRow):
    """What one tokenizer makes of the text."""

    tokens: int | None = None
    ids: tuple[int, ...] = ()
    pieces: tuple[Piece, ...] = ()
    unk_tokens: int | None = 0
    """None for a tokenizer that only counts, as are `decoded` and `lossless`."""
    decoded: str | None = None
    lossless: bool | None = None
    normalized: str | None = None
    """Only where the normaliser changed the text."""
    loss: LossReport | None = None
    merges: tuple[AppliedMerge, ...] | None = None
    merges_note: str | None = None
    why: str = ""
    """One line on what it loses, or else on most of the tokens that it takes beyond the fewest."""
    causes: tuple[Cause, ...] = ()
    savings: tuple[Saving, ...] = ()
    estimate: bool = False
    """Whether the tokenizer is not known to be the model's own."""

    @property
    def can_win(self) -> bool:
        return bool(self.tokens) and not (self.estimate or loses_text(self.loss))


@dataclass(frozen=True, kw_only=True)
class Explanation(Result):
    """The result of `explain`."""

    text: str
    chars: int
    bytes: int
    tokenizers: tuple[Explained, ...]
    complete: bool
    notes: tuple[str, ...] = ()

    @property
    def exit_code(self) -> int:
        return 0 if self.complete else 3


def ranked(rows: Sequence[Explained]) -> list[Explained]:
    """List the rows that can win, the fewest tokens first."""
    return sorted((row for row in rows if row.can_win), key=lambda row: row.tokens or 0)


def explanation(
    text: str, rows: Sequence[Explained], notes: Sequence[str], all_needed: bool = True
) -> Explanation:
    """Gather rows into a result. It is incomplete if they are `all_needed`, and one failed."""
    fewest = next(iter(ranked(rows)), None)
    if fewest:
        rows = [_beside(fewest, row, text) for row in rows]
    return Explanation(
        kind="explain",
        text=text,
        chars=len(text),
        bytes=len(text.encode()),
        tokenizers=tuple(rows),
        complete=not (all_needed and any(row.error for row in rows)),
        notes=tuple(notes),
    )


def _beside(fewest: Explained, row: Explained, text: str) -> Explained:
    """Give a row the reason why it takes more tokens than the winner."""
    if not row.causes or (row.tokens or 0) <= (fewest.tokens or 0):
        return row
    return replace(row, why=why_line(text, row.causes, fewest.causes))
