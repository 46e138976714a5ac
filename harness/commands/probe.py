"""The vocabulary sizes that each trainer can reach on a text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from harness.base import progress
from harness.base.figures import whole
from harness.catalog.kinds import adapter
from harness.corpus.training_text import UNBOUNDED_SIZE
from harness.errors import HarnessError, InputError
from harness.measure.usage import size_all_used
from harness.output.blocks import Block, Bullets, Heading, Page, Table, Text
from harness.output.result import page_of
from harness.protocol import Cuts, HasFiller
from harness.study import ending
from harness.study.candidates import DEFAULT_TRAINERS, Candidate, candidates, status_of
from harness.study.corpus_result import CorpusResult
from harness.study.option_groups import SplitRequest
from harness.study.request import job
from harness.study.study import TrainingStudy
from harness.study.training import Trainer
from harness.study.workbench import Workbench
from harness.workers.handle import Handle


@dataclass(frozen=True, kw_only=True)
class Range:
    """The smallest and largest vocabulary that one trainer can make of the text."""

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
    """The result of `probe`. `shared` is the range that every trainer can reach."""

    shared: Mapping[str, int] | None
    tokenizers: tuple[Range, ...]


@dataclass(frozen=True, kw_only=True)
class ProbeRequest(SplitRequest):
    command = "probe"
    always_recorded = "split special languages seed max_train_bytes"


@job(ProbeRequest)
def probe(request: ProbeRequest) -> Probe:
    """Find the smallest and largest vocabulary that each trainer can make of a corpus.

    Each trainer runs until no pair is left to merge, so this takes longer than `compare`.

        harness.probe("ko_wiki").shared  # {"min": ..., "max": ...}

    Returns:
        A `Probe` with one range for each trainer.
    """
    chosen = candidates(request.tokenizers or DEFAULT_TRAINERS)
    for one in chosen:
        if not one.spec.trained:
            raise InputError(f"{one.spec.text} is loaded, so its size is fixed. Name a trainer.")
    with TrainingStudy.open(request, chosen) as study:
        ranges = study.bench.each_row(partial(_range_of, study.bench, study.trainer), chosen)
    low = max((one.min for one in ranges if one.min), default=1)
    high = min((one.max for one in ranges if one.max), default=0)
    return Probe(
        **study.record(study.trainer.hash),
        complete=not (request.tokenizers and any(one.error for one in ranges)),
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


@page_of.register
def probe_page(probe: Probe) -> Page:
    text = "all of" if probe.settings["split"] == "none" else "the train split of"
    answer = f"No size suits every trainer on {text} {probe.corpus.name}."
    if probe.shared:
        every = (
            "Every trainer that ran"
            if any(one.error for one in probe.tokenizers)
            else "Every trainer"
        )
        answer = (
            f"{every} can reach sizes {probe.shared['min']:,} to {probe.shared['max']:,} on "
            f"{text} {probe.corpus.name}."
        )
    rows = [
        [one.spec, *map(whole, (one.min, one.max, one.max_without_filler, one.max_all_used))]
        for one in probe.tokenizers
    ]
    columns = ["trainer", "minimum", "maximum", "without filler", "all tokens used"]
    body: list[Block] = [
        Text(answer, strong=True),
        Text(f"The corpus has {ending.split_sizes(probe)}."),
        Table("", columns, rows),
        *ending.failures(probe.tokenizers),
        Heading("Why"),
        Bullets(
            [
                *(" ".join(_reasons(one)) for one in probe.tokenizers if not one.error),
                "The maximum is where no pair is left to merge. Up to the last column's size, "
                "every merged token still appears in the encoded text; past it, some serve only "
                "as steps to longer ones.",
            ]
        ),
    ]
    records = [ending.scalars(one) for one in probe.tokenizers]
    return Page(
        f"Vocabulary limits on {probe.corpus.name}", body, (), ending.ending(probe), records
    )


def _reasons(one: Range) -> Iterator[str]:
    yield f"{one.spec}: the minimum is {one.min_explanation}."
    yield f"Below it, the library {one.below_min}. Above the maximum, it {one.above_max}."
    if one.max_without_filler not in (None, one.max):
        yield (
            f"Past {one.max_without_filler:,} it adds only filler, pieces that no text uses, "
            "so its maximum cannot be compared with the others'."
        )
