"""Expected traces, run against both versions of the local BPE and the libraries."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from typing import cast

from harness.bpe import engine, reference, store
from harness.bpe.model import Model, Pair
from harness.bpe.words import untrained
from harness.errors import InputError
from harness.files import scratch_folder
from harness.jobs.expected_traces import Case, ExpectedEncoding, ExpectedMerge, Token, read_cases
from harness.jobs.results import Result
from harness.jobs.trace import Traced, TracedMerge, trace
from harness.protocol import Exports
from harness.registry import adapter
from harness.spec import Spec

LIBRARIES = ("tiktoken", "hf")


@dataclass(frozen=True)
class Outcome:
    case: str
    runner: str
    status: str
    """"ok", "differs", or "not run" where a library cannot hold the table."""
    difference: str | None = None


@dataclass(frozen=True, kw_only=True)
class TraceCheck(Result):
    passed: bool
    outcomes: tuple[Outcome, ...]

    @property
    def exit_code(self) -> int:
        return 0 if self.passed else 1


def check(path: str | os.PathLike[str] | None = None) -> TraceCheck:
    """Without a path, the built-in traces."""
    outcomes: list[Outcome] = []
    for number, case in enumerate(read_cases(None if path is None else os.fspath(path)), 1):
        name = case.name or f"case {number}"
        name += f" ({number})" if any(outcome.case == name for outcome in outcomes) else ""
        try:
            for runner, differences in _run(case):
                first = next(differences, None) if differences else None
                status = "not run" if differences is None else "differs" if first else "ok"
                outcomes.append(Outcome(name, runner, status, first))
        except InputError as error:
            raise InputError(f"{path}, {name}: {error}") from error
    passed = all(outcome.status != "differs" for outcome in outcomes)
    return TraceCheck(kind="check", passed=passed, outcomes=tuple(outcomes))


def _run(case: Case) -> Iterator[tuple[str, Iterator[str] | None]]:
    rounds = len(case.merges) if case.rounds is None else case.rounds
    traced = trace(case.text, rounds, words=case.words, **case.settings.model_dump())
    words = case.words or {case.text or "": 1}
    base = untrained(list(words), traced.settings)
    textbook = replace(base, merges=tuple(merge.pair for merge in traced.merges))
    yield "textbook", _textbook(case, traced, textbook)

    texts = [word for word, count in words.items() for _ in range(count)]
    fast = engine.train(texts, base.base_size + rounds, traced.settings)
    yield "engine", _trained(case, fast, engine.Encoder(fast).encode)

    for kind in LIBRARIES:
        yield kind, None if base.unk_id is not None else _in_library(case, textbook, kind)


def _textbook(case: Case, traced: Traced, model: Model) -> Iterator[str]:
    for number, (wanted, merge) in enumerate(zip(case.merges, traced.merges, strict=False), 1):
        yield from (f"round {number}: {fault}" for fault in _round(wanted, merge, model))
    yield from _trained(case, model, partial(reference.encode, model))
    yield from _differ("ran_out", case.ran_out, traced.ran_out)
    yield from _differ_roughly(case.bytes_per_token, traced.bytes_per_token)


def _round(wanted: ExpectedMerge, merge: TracedMerge, model: Model) -> Iterator[str]:
    yield from _pair(wanted, merge.pair, merge.id, model)
    yield from _differ("count", wanted.count, merge.count)
    yield from _differ("replaced", wanted.replaced, merge.replaced)
    yield from _differ("bytes", wanted.bytes, list(merge.bytes))
    yield from _differ("sequences", wanted.sequences, [list(ids) for ids in merge.sequences])
    if wanted.counts is not None:
        expected = sorted((_labels(one.pair, model), one.count) for one in wanted.counts)
        found = sorted((_labels(one.pair, model), one.count) for one in merge.counts)
        yield from _differ("counts", expected, found)
    if wanted.tied is not None:
        tied = [
            sorted(_labels(pair, model) for pair in pairs) for pairs in (wanted.tied, merge.tied)
        ]
        yield from _differ("tied", *tied)


def _pair(wanted: ExpectedMerge, pair: Pair, id: int, model: Model) -> Iterator[str]:
    found = tuple(
        model.token_label(token) if isinstance(like, str) else token
        for like, token in zip(wanted.pair, pair, strict=True)
    )
    yield from _differ("pair", wanted.pair, found)
    yield from _differ("id", wanted.id, id)
    yield from _differ("token", wanted.token, model.token_label(id))


def _trained(case: Case, model: Model, encode: Callable[[str], list[int]]) -> Iterator[str]:
    for number, (wanted, pair) in enumerate(zip_longest(case.merges, model.merges), 1):
        if wanted is None or pair is None:
            faults = iter(
                [f"expected {wanted.pair if wanted else 'no merge'}, got {pair or 'none'}"]
            )
        else:
            faults = _pair(wanted, pair, model.base_size + number - 1, model)
        yield from (f"round {number}: {fault}" for fault in faults)
    yield from _differ("vocab_size", case.vocab_size, model.vocab_size)
    yield from _encoded(case, model, encode, model.decode)


def _in_library(case: Case, model: Model, kind: str) -> Iterator[str]:
    with scratch_folder() as folder:
        store.save(model, folder)
        local = adapter("local")
        cast(Exports, local).export(local.load(Spec(kind, "local", str(folder))), kind, folder)
        tokenizer = adapter(kind).load(Spec(kind, kind, str(folder)))
    return _encoded(case, model, tokenizer.encode, tokenizer.decode)


def _encoded(
    case: Case, model: Model, encode: Callable[[str], list[int]], decode: Callable[[list[int]], str]
) -> Iterator[str]:
    sources = list(case.words or [case.text or ""])
    yield from _differ("ids", case.ids, [id for source in sources for id in encode(source)])
    for text in sources + [one.text for one in case.encodings] if model.unk_id is None else ():
        yield from _differ("decoded text", text, decode(encode(text)))
    for wanted in case.encodings:
        faults = _encoding(wanted, encode(wanted.text), model)
        yield from (f"encoding {wanted.text!r}: {fault}" for fault in faults)


def _encoding(wanted: ExpectedEncoding, ids: list[int], model: Model) -> Iterator[str]:
    yield from _differ("ids", wanted.ids, ids)
    yield from _differ("tokens", wanted.tokens, [model.token_label(id) for id in ids])
    yield from _differ_roughly(
        wanted.bytes_per_token, len(wanted.text.encode()) / len(ids) if ids else None
    )


def _labels(pair: Sequence[Token], model: Model) -> tuple[str, ...]:
    return tuple(
        model.token_label(token)
        if isinstance(token, int) and 0 <= token < model.vocab_size
        else str(token)
        for token in pair
    )


def _differ(what: str, expected: object, found: object) -> Iterator[str]:
    if expected is not None and expected != found:
        yield f"expected {what} {expected!r}, got {found!r}"


def _differ_roughly(expected: float | None, found: float | None) -> Iterator[str]:
    """To two decimals, as people work it by hand."""
    yield from _differ(
        "bytes_per_token", expected and round(expected, 2), found and round(found, 2)
    )
