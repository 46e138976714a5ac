"""Repeat a recorded `compare`, `cost` or `bill`, and say what moved and why."""

import os
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel

from harness.base.files import as_path
from harness.base.stored import read_stored, validated
from harness.base.version import VERSION
from harness.catalog.kinds import library_versions, parse_spec
from harness.commands.baseline_check import BaselineCheck, Move, moves_of
from harness.commands.baseline_corpus import RecordedCorpus
from harness.commands.bill.recheck import recheck_bill
from harness.commands.compare import compare
from harness.commands.cost import cost
from harness.commands.report.result import Report
from harness.errors import HarnessError, InputError
from harness.study.rows import Row


class _RecordedFigures(BaseModel):
    tokens: int
    chars: int
    roundtrip_rate: float
    lost_chars: int


class _RecordedPremium(BaseModel):
    tokens: int


class _RecordedRow(BaseModel):
    spec: str
    origin: str
    fingerprint: str | None = None
    total: _RecordedFigures | None = None
    languages: dict[str, _RecordedFigures] = {}
    premium: dict[str, _RecordedPremium] = {}


class _RecordedReport(BaseModel):
    kind: Literal["compare", "cost"]
    settings: dict[str, Any]
    versions: dict[str, str]
    corpus: RecordedCorpus
    tokenizers: list[_RecordedRow]


def check_baseline(
    path: str | os.PathLike[str], tolerance: float = 0.0, *, jobs: int | None = None
) -> BaselineCheck:
    """Repeat a recorded `compare`, `cost` or `bill`, and say what moved and why.

    The check fails if tokens rise by more than the tolerance, a tokenizer loses more text than it
    did, or one no longer runs. Relative paths in the report are taken from the current folder.

    Args:
        path: The report's JSON.
        tolerance: How far tokens may rise, as a fraction: 0.01 allows 1%.
        jobs: The most worker processes.

    Returns:
        A `BaselineCheck`, whose `passed` is the answer.
    """
    if not (isinstance(tolerance, int | float) and 0 <= tolerance < float("inf")):
        raise InputError(f"--tolerance cannot be {tolerance!r}. It is a fraction: 0.01 allows 1%.")
    path = as_path(path, "path")
    content = read_stored(path)
    if content.get("kind") == "bill":
        return recheck_bill(path, content, tolerance, jobs)
    baseline = validated(
        _RecordedReport, content, path, "Give the JSON of `harness compare`, `cost` or `bill`."
    )
    recorded = {row.spec: row for row in baseline.tokenizers if row.total}
    if not recorded:
        raise InputError(f"No tokenizer ran in {path}, so it guards nothing. Record it again.")
    errors = {spec: error for spec in recorded if (error := _cannot_parse(spec))}
    report = _repeat(path, baseline, [spec for spec in recorded if spec not in errors], jobs)
    rows = {row.spec: row for row in report.tokenizers} if report else {}
    errors |= {spec: row.error for spec, row in rows.items() if row.error}
    corpus_changed = bool(report and report.corpus.hash != baseline.corpus.hash)
    causes = baseline.corpus.changes(report.corpus) if report else []
    moved = []
    for spec, before in recorded.items():
        if spec in errors:
            moved.append(Move(spec, "runs", "yes", "no", None, fails=True))
            causes.append(f"{spec} can no longer run. {errors[spec]}")
        else:
            moved += _moves(before, rows[spec], tolerance, corpus_changed)
            causes += _causes(baseline, before, rows[spec], corpus_changed)
    return BaselineCheck(
        kind="baseline",
        passed=not any(move.fails for move in moved),
        baseline=path,
        tolerance=tolerance,
        checked=tuple(recorded),
        corpus_changed=corpus_changed,
        causes=tuple(dict.fromkeys(causes)),
        moved=tuple(moved),
        skipped=report.corpus.skipped if report else (),
    )


def _cannot_parse(spec: str) -> str | None:
    try:
        parse_spec(spec)
    except HarnessError as error:
        return str(error)
    return None


def _repeat(
    path: str, baseline: _RecordedReport, specs: list[str], jobs: int | None
) -> Report | None:
    if not specs:
        return None
    repeat = {"compare": compare, "cost": cost}[baseline.kind]
    try:
        settings = repeat.__dict__["request_type"].replayable(baseline.settings)
        return repeat(**baseline.corpus.read_alike(settings) | {"tokenizers": specs, "jobs": jobs})
    except InputError as error:
        raise InputError(
            f"{path} cannot be repeated from this folder, or without its input. {error}"
        ) from error


def _moves(
    before: _RecordedRow, now: Row, tolerance: float, corpus_changed: bool
) -> Iterator[Move]:
    def move(what: str, old: float, new: float, guarded: bool, form: str = ",") -> list[Move]:
        return moves_of(now.spec, what, old, new, tolerance if guarded else None, form)

    if not (before.total and now.total):
        return
    if (before.total.roundtrip_rate == 1) != now.total.lossless:
        states = ("no", "yes") if now.total.lossless else ("yes", "no")
        yield Move(now.spec, "lossless", *states, None, fails=not now.total.lossless)
    elif not now.total.lossless:
        # Losing more text saves tokens, and must not pass for an improvement.
        lost = before.total.lost_chars, now.total.lost_chars
        yield from move("lost chars", *lost, guarded=not corpus_changed)
    yield from move("tokens", before.total.tokens, now.total.tokens, True)
    if len(before.languages) > 1:
        for tag in sorted(before.languages.keys() & now.languages.keys()):
            old, new = before.languages[tag].tokens, now.languages[tag].tokens
            yield from move(f"tokens, {tag}", old, new, True)
    if corpus_changed and before.total.chars:
        # A smaller corpus must not hide a worse tokenizer.
        guarded = before.fingerprint != now.fingerprint and now.origin == "pretrained"
        rate = before.total.tokens / before.total.chars
        yield from move("tokens/char", rate, now.total.tokens_per_char, guarded, ".4f")
    for tag in sorted(before.premium.keys() & now.premium.keys()):
        yield from move(
            f"aligned, {tag}", before.premium[tag].tokens, now.premium[tag].tokens, False
        )


def _causes(
    baseline: _RecordedReport, before: _RecordedRow, now: Row, corpus_changed: bool
) -> Iterator[str]:
    current = {"tokenizer-harness": VERSION, **library_versions(parse_spec(now.spec).kind)}
    for name, version in current.items():
        if baseline.versions.get(name, version) != version:
            yield f"The library {name} changed from {baseline.versions[name]} to {version}."
    # One that is trained on other text is bound to differ.
    if before.fingerprint != now.fingerprint and not (corpus_changed and now.origin == "trained"):
        yield f"The tokenizer {now.spec} changed: its saved files are not the recorded ones."
