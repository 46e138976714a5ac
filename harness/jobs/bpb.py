"""A model's loss per token as bits per byte, which can be compared across tokenizers."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np

from harness.corpus.gather import gather
from harness.errors import HarnessError, InputError
from harness.jobs.candidates import Candidate, candidate, require_loaded, status_of, versions
from harness.jobs.dataset import Dataset, whole_corpus
from harness.jobs.measuring import by_language, for_shards, handle_of, start_measuring
from harness.jobs.options import Names, Options, as_list, comma_list
from harness.jobs.record import record
from harness.jobs.results import CorpusResult
from harness.jobs.workbench import Workbench, workbench
from harness.measure.tally import total_of
from harness.text import counted


@dataclass(frozen=True, kw_only=True)
class BitsRow:
    spec: str
    status: str = "ok"
    error: str | None = None
    loss: float
    tokens: int | None = None
    bytes: int | None = None
    bits_per_byte: float | None = None
    lossless: bool | None = None


@dataclass(frozen=True, kw_only=True)
class BitsPerByte(CorpusResult):
    tokenizers: tuple[BitsRow, ...]


def bpb(
    corpus: Names,
    tokenizers: Names,
    *,
    losses: float | Sequence[float] = (),
    perplexities: float | Sequence[float] = (),
    languages: str | Iterable[str] | None = None,
    **options: Unpack[Options],
) -> BitsPerByte:
    """`losses` are in nats a token, one for each tokenizer, in order."""
    corpus, named, languages = (
        as_list(corpus) or ["sample"],
        as_list(tokenizers),
        comma_list(languages),
    )
    losses = [float(value) for value in np.ravel(losses)]
    perplexities = [float(value) for value in np.ravel(perplexities)]
    if losses and perplexities:
        raise InputError("Give --loss or --perplexity, not both: their order would be unclear.")
    if not all(1 <= value < math.inf for value in perplexities):
        raise InputError("A perplexity is a number from 1 up. For a loss in nats, use --loss.")
    if not all(0 <= value <= 1000 for value in losses):
        raise InputError(
            "A loss is a number from 0 to 1,000, in nats a token. Drop any minus sign."
        )
    losses = list(losses or map(math.log, perplexities))
    if not named or len(losses) != len(named):
        raise InputError(
            f"Got {counted(len(named), 'tokenizer')} and {counted(len(losses), 'value')}. "
            "Give one --loss or --perplexity for each -t, in the same order."
        )
    chosen = [candidate(spec) for spec in named]
    require_loaded(chosen, "bpb")
    with workbench(options) as bench:
        bench.connect(versions(chosen))
        dataset = whole_corpus(bench, gather(corpus, languages, bench.scratch), len(chosen))
        with bench.showing("Measuring", dataset.size("all") * len(chosen)):
            rows = bench.each_row(partial(_row, bench, dataset), zip(chosen, losses, strict=True))
    settings = {
        "corpus": corpus,
        "tokenizers": named,
        "losses": losses,
        "languages": languages,
        **bench.reading,
    }
    notes = [
        f"{row.spec} loses text, so its model predicts less than the others: do not compare them."
        for row in rows
        if row.lossless is False
    ]
    return BitsPerByte(
        **record("bpb", settings, dataset, chosen, notes, [row.tokens for row in rows]),
        complete=not any(row.error for row in rows),
        tokenizers=tuple(rows),
    )


def _row(bench: Workbench, dataset: Dataset, given: tuple[Candidate, float]) -> BitsRow:
    one, loss = given
    try:
        handle = for_shards(bench, handle_of(bench, one))
        tallies = by_language(start_measuring(bench, handle, dataset.parts["all"], words=False))
    except HarnessError as error:
        return BitsRow(spec=one.spec.text, loss=loss, status=status_of(error), error=str(error))
    sums = total_of(tallies.values()).sums
    return BitsRow(
        spec=one.spec.text,
        loss=loss,
        tokens=sums["tokens"],
        bytes=sums["bytes"],
        bits_per_byte=loss * sums["tokens"] / (sums["bytes"] * math.log(2)),
        lossless=sums["intact"] == sums["documents"],
    )
