"""Repeat a recorded `compare` or `cost`, and say what moved and why."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from harness.errors import HarnessError, InputError
from harness.jobs.compare import compare
from harness.jobs.cost import cost
from harness.jobs.report import Report, Row
from harness.jobs.results import Result
from harness.jobs.stored import read_stored, validated
from harness.registry import library_versions, parse_spec
from harness.version import VERSION


class _Figures(BaseModel):
    tokens: int
    chars: int
    roundtrip_rate: float
    lost_chars: int


class _Premium(BaseModel):
    tokens: int


class _Row(BaseModel):
    spec: str
    origin: str
    fingerprint: str | None = None
    total: _Figures | None = None
    languages: dict[str, _Figures] = {}
    premium: dict[str, _Premium] = {}


class _Hashed(BaseModel):
    hash: str


class _Settings(BaseModel):
    """Only what decides token counts. A stored file cannot choose where the work runs."""

    corpus: list[str]
    seed: int
    parallel: list[str] = []
    languages: list[str] | None = None
    reference: str = "en"
    vocab_size: int | None = None
    special: list[str] = []
    on: str = "val"
    max_train_bytes: int | None = None
    unit: str | None = None
    field: str | None = None
    encoding: str | None = None
    input_format: str | None = None
    keep_newlines: bool = False
    normalize: str | None = None
    skip_bad: bool = False


class _Baseline(BaseModel):
    kind: Literal["compare", "cost"]
    settings: _Settings
    versions: dict[str, str]
    corpus: _Hashed
    tokenizers: list[_Row]


@dataclass(frozen=True)
class Move:
    spec: str
    what: str
    before: str
    now: str
    change: float | None
    fails: bool


@dataclass(frozen=True, kw_only=True)
class BaselineCheck(Result):
    passed: bool
    baseline: str
    tolerance: float
    checked: tuple[str, ...]
    corpus_changed: bool
    causes: tuple[str, ...]
    moved: tuple[Move, ...]

    @property
    def exit_code(self) -> int:
        return 0 if self.passed else 1


def check_baseline(
    path: str | os.PathLike[str], tolerance: float = 0.0, *, jobs: int | None = None
) -> BaselineCheck:
    if not 0 <= tolerance < float("inf"):
        raise InputError(f"--tolerance cannot be {tolerance}. It is a fraction: 0.01 allows 1%.")
    path = os.fspath(path)
    content = read_stored(path)
    baseline = validated(_Baseline, content, path, "Give the JSON of `harness compare` or `cost`.")
    recorded = {row.spec: row for row in baseline.tokenizers if row.total}
    if not recorded:
        raise InputError(f"No tokenizer ran in {path}, so it guards nothing. Record it again.")
    errors = {spec: error for spec in recorded if (error := _cannot_parse(spec))}
    report = _repeat(path, baseline, [spec for spec in recorded if spec not in errors], jobs)
    rows = {row.spec: row for row in report.tokenizers} if report else {}
    errors |= {spec: row.error for spec, row in rows.items() if row.error}
    corpus_changed = bool(report and report.corpus.hash != baseline.corpus.hash)
    causes = ["The corpus changed, so these counts are not of the same text."] * corpus_changed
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
    )


def _cannot_parse(spec: str) -> str | None:
    try:
        parse_spec(spec)
    except HarnessError as error:
        return str(error)
    return None


def _repeat(path: str, baseline: _Baseline, specs: list[str], jobs: int | None) -> Report | None:
    if not specs:
        return None
    settings: dict[str, Any] = baseline.settings.model_dump(exclude_none=True)
    try:
        if baseline.kind == "compare":
            return compare(tokenizers=specs, jobs=jobs, **settings)
        for name in ("vocab_size", "special", "on", "max_train_bytes"):
            settings.pop(name, None)
        return cost(tokenizers=specs, jobs=jobs, **settings)
    except InputError as error:
        raise InputError(
            f"{path} cannot be repeated from this folder, or without its input. {error}"
        ) from error


def _moves(before: _Row, now: Row, tolerance: float, corpus_changed: bool) -> Iterator[Move]:
    def move(what: str, old: float, new: float, guarded: bool, form: str = ",") -> Iterator[Move]:
        if old != new:
            change = (new - old) / old if old else None
            rose = guarded and (change is None or change > tolerance)
            yield Move(now.spec, what, format(old, form), format(new, form), change, rose)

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


def _causes(baseline: _Baseline, before: _Row, now: Row, corpus_changed: bool) -> Iterator[str]:
    current = {"tokenizer-harness": VERSION, **library_versions(parse_spec(now.spec).kind)}
    for name, version in current.items():
        if baseline.versions.get(name, version) != version:
            yield f"The library {name} changed from {baseline.versions[name]} to {version}."
    # One that is trained on other text is bound to differ.
    if before.fingerprint != now.fingerprint and not (corpus_changed and now.origin == "trained"):
        yield f"The tokenizer {now.spec} changed: its saved files are not the recorded ones."
