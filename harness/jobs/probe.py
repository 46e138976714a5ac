"""The vocabulary sizes that each trainer can reach on a text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Unpack

from harness import progress
from harness.corpus.gather import gather
from harness.errors import HarnessError, InputError
from harness.jobs.candidates import DEFAULT_TRAINERS, Candidate, candidates, status_of
from harness.jobs.dataset import split_corpus
from harness.jobs.options import (
    DEFAULT_SEED,
    DEFAULT_TRAIN_BYTES,
    Names,
    Options,
    as_list,
    comma_list,
    one_of,
)
from harness.jobs.record import record
from harness.jobs.results import CorpusResult
from harness.jobs.trainer import Trainer
from harness.jobs.workbench import Workbench, workbench
from harness.measure.usage import size_all_used
from harness.protocol import Cuts, HasFiller
from harness.registry import adapter
from harness.run.handle import Handle
from harness.training import UNBOUNDED_SIZE, check_request


@dataclass(frozen=True, kw_only=True)
class Range:
    spec: str
    status: str = "ok"
    error: str | None = None
    min: int | None = None
    max: int | None = None
    min_parts: Mapping[str, int] = field(default_factory=dict)
    min_explanation: str | None = None
    max_all_used: int | None = None
    """The largest size at which every merged token appears in the encoded train text."""
    max_without_filler: int | None = None
    """Past this, the trainer adds only pieces that the text never forms."""
    below_min: str | None = None
    above_max: str | None = None


@dataclass(frozen=True, kw_only=True)
class Probe(CorpusResult):
    shared: Mapping[str, int] | None
    tokenizers: tuple[Range, ...]


def probe(
    corpus: Names = "sample",
    tokenizers: Names | None = None,
    *,
    split: str = "train",
    special: Sequence[str] = (),
    languages: str | Iterable[str] | None = None,
    seed: int = DEFAULT_SEED,
    max_train_bytes: int = DEFAULT_TRAIN_BYTES,
    **options: Unpack[Options],
) -> Probe:
    one_of("--split", split, "train", "none")
    check_request(None, special)
    corpus, named, languages = (
        as_list(corpus) or ["sample"],
        as_list(tokenizers),
        comma_list(languages),
    )
    chosen = candidates(named or DEFAULT_TRAINERS)
    for one in chosen:
        if not one.spec.trained:
            raise InputError(f"{one.spec.text} is loaded, so its size is fixed. Name a trainer.")
    with workbench(options) as bench:
        gathered = gather(corpus, languages, bench.scratch)
        dataset = split_corpus(bench, gathered, len(chosen), seed, max_train_bytes, split != "none")
        trainer = Trainer(bench, dataset, special)
        ranges = bench.each_row(partial(_range_of, bench, trainer), chosen)
    settings = {
        "corpus": corpus,
        "tokenizers": named,
        "split": split,
        "special": list(special),
        "languages": languages,
        "seed": seed,
        "max_train_bytes": max_train_bytes,
        **bench.reading,
    }
    low = max((one.min for one in ranges if one.min), default=1)
    high = min((one.max for one in ranges if one.max), default=0)
    return Probe(
        **record("probe", settings, dataset, chosen, trainer.notes, trainer.hash),
        complete=not (named and any(one.error for one in ranges)),
        shared={"min": low, "max": high} if low <= high else None,
        tokenizers=tuple(ranges),
    )


def _range_of(bench: Workbench, trainer: Trainer, one: Candidate) -> Range:
    spec = one.spec
    try:
        if (limits := trainer.limits(spec)) is None:
            raise InputError(f"The adapter {spec.kind} does not report its limits.")
        largest = trainer.train(spec, UNBOUNDED_SIZE)
        with progress.task(f"Checking which tokens {spec.text} uses"):
            maximum, all_used, without_filler = bench.ask(
                _ends, largest, limits.minimum, trainer.texts
            )
    except HarnessError as error:
        return Range(spec=spec.text, status=status_of(error), error=str(error))
    return Range(
        spec=spec.text,
        min=limits.minimum,
        max=maximum,
        min_parts={name: count for name, count in limits.parts.items() if count},
        min_explanation=limits.explanation,
        max_all_used=all_used,
        max_without_filler=without_filler,
        below_min=limits.below,
        above_max=limits.above,
    )


def _ends(handle: Handle, minimum: int, texts: Sequence[str]) -> tuple[int, int | None, int | None]:
    largest, cutter = handle.open(), adapter(handle.spec.kind)
    size = largest.vocab_size
    if not (isinstance(cutter, Cuts) and cutter.can_cut(handle.spec)):
        return size, None, None
    without_filler = largest.size_without_filler(texts) if isinstance(largest, HasFiller) else size
    return size, size_all_used(cutter, largest, minimum, texts), without_filler
