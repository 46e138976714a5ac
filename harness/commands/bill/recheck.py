"""`check --baseline` for a recorded bill."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from harness.base.stored import validated
from harness.commands.baseline_check import BaselineCheck, Move, moves_of
from harness.commands.baseline_corpus import RecordedCorpus
from harness.commands.bill.bill_request import BillRequest
from harness.commands.bill.job import bill
from harness.commands.bill.result import BillRow
from harness.errors import InputError


class _RecordedBillRow(BaseModel):
    label: str
    error: str | None
    fingerprint: str | None
    exact: bool | None
    requests: int | None
    input_tokens: int | None
    output_tokens: int | None
    overflow: int | None
    dollars: float | None
    lossless: bool | None = None


class _RecordedBill(BaseModel):
    settings: dict[str, Any]
    versions: dict[str, str]
    corpus: RecordedCorpus
    tokenizers: list[_RecordedBillRow]


def recheck_bill(
    path: str, content: dict[str, Any], tolerance: float, jobs: int | None
) -> BaselineCheck:
    """Replay a recorded bill at the prices of its own day, and say what moved."""
    baseline = validated(_RecordedBill, content, path, "Give the JSON of `harness bill`.")
    if all(row.error for row in baseline.tokenizers):
        raise InputError(f"No model ran in {path}, so it guards nothing. Record it again.")
    try:
        result = bill(
            **baseline.corpus.read_alike(BillRequest.replayable(baseline.settings)), jobs=jobs
        )
    except InputError as error:
        raise InputError(
            f"{path} cannot be repeated from this folder, or without its input. {error}"
        ) from error
    corpus_changed = result.corpus.hash != baseline.corpus.hash
    causes = baseline.corpus.changes(result.corpus)
    causes += [
        f"The library {name} changed from {baseline.versions[name]} to {version}."
        for name, version in result.versions.items()
        if baseline.versions.get(name, version) != version and name not in result.corpus.extractors
    ]
    moved, unmatched = [], list(result.tokenizers)
    for before in baseline.tokenizers:
        # Two rows may have one label, so each is matched once.
        if now := next((row for row in unmatched if row.label == before.label), None):
            unmatched.remove(now)
        if before.error:
            continue
        if now is None or now.error:
            moved.append(Move(before.label, "runs", "yes", "no", None, fails=True))
            causes.append(f"{before.label} can no longer run. {now.error if now else ''}")
            continue
        moved += _moves(before, now, tolerance)
        if before.fingerprint != now.fingerprint:
            causes.append(f"The tokenizer or the chat template of {now.label} changed.")
    return BaselineCheck(
        kind="baseline",
        passed=not any(move.fails for move in moved),
        baseline=path,
        tolerance=tolerance,
        checked=tuple(row.label for row in baseline.tokenizers if not row.error),
        corpus_changed=corpus_changed,
        causes=tuple(causes),
        moved=tuple(moved),
        skipped=result.corpus.skipped,
    )


def _moves(before: _RecordedBillRow, now: BillRow, tolerance: float) -> Iterator[Move]:
    # A template or a tokenizer that drops text saves tokens, and must not pass for an improvement.
    for name in ("exact", "lossless"):
        if getattr(before, name) not in (None, holds := getattr(now, name)):
            states = ("no", "yes") if holds else ("yes", "no")
            yield Move(now.label, name, *states, None, fails=not holds)
    allowed = {"requests": None, "input_tokens": tolerance, "output_tokens": tolerance}
    for name, rise in (allowed | {"overflow": 0, "dollars": None}).items():
        old, new = getattr(before, name), getattr(now, name)
        if old is not None and new is not None:
            form = ",.6g" if name == "dollars" else ","
            yield from moves_of(now.label, name.replace("_", " "), old, new, rise, form)
