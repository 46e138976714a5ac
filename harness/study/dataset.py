"""A corpus made ready for a job: surveyed, and split if anything is to be trained."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.base.hashing import Keys, keys_of
from harness.base.text import counted
from harness.corpus.document import Shard, sampling
from harness.corpus.mix import mixed_sample
from harness.corpus.mix_terms import mix_notes
from harness.corpus.passages import Passage
from harness.corpus.plan import Plan, no_text
from harness.corpus.savings import byte_note
from harness.corpus.sources import CorpusSources
from harness.corpus.split import (
    LEFT_OUT,
    PARTS,
    TRAIN,
    Mask,
    Parts,
    Selection,
    assign_parts,
    sample_within,
    with_long_texts_whole,
)
from harness.corpus.survey import DocumentKeys, Survey
from harness.errors import InputError
from harness.measure.stored_shard import survey_and_store
from harness.study.executor import Executor
from harness.study.options import CorpusOptions
from harness.study.record import CorpusSummary
from harness.workers.process import WorkerDied

FEWEST_DOCUMENTS = 10
_SURVEY_HERE_BYTES = 20_000_000
STORED_BYTES = 2_000_000_000
"""A larger corpus is read again for each row, and not kept in scratch files."""


@dataclass(frozen=True)
class Dataset:
    summary: CorpusSummary
    parts: Mapping[str, Sequence[Shard]]
    """Either `all`, or `train` (the sample that is trained on), `val` and `test`."""
    notes: Sequence[str]
    chars: int
    """In the whole corpus, also outside the sample of train."""
    catalog_size: int | None = None
    text_keys: Mapping[str, Keys] = field(default_factory=dict)
    """The hashes of each part's documents."""
    assigned: Sequence[tuple[Shard, Parts]] = ()
    """After a split: every shard, with the number in `PARTS` of each of its documents, or
    `LEFT_OUT` for one that the sample of train leaves out."""
    planned: Sequence[Shard] = ()
    """The shards of "all" as they were planned, before they were stored."""
    passages: Sequence[Passage] = ()
    """An even sample of "all", or none of a named corpus."""

    def size(self, *parts: str) -> int:
        return sum(shard.size for part in parts for shard in self.parts[part])

    def not_in_other_parts(self, keys: Keys, part: str) -> Mask:
        """Mark the texts, given by their hashes, that no part but this one holds."""
        outside = np.ones(len(keys), np.bool_)
        for name, others in self.text_keys.items():
            if name != part:
                outside &= ~np.isin(keys, others)
        return outside

    def require_held_out(self, part: str) -> None:
        if not self.summary.documents[part]:
            raise InputError(
                f"{self.summary.name} is too small to split: it has "
                f"{counted(sum(self.summary.documents.values()), 'document')}, and none is left "
                f"for {part}. It takes three different documents or articles in one language. "
                "Give more text, try --unit line, or measure it whole with `harness cost`."
            )


@dataclass(frozen=True)
class Split:
    """How a corpus is divided into train, val and test, and how its train part is sampled."""

    seed: int
    held_out: bool = True
    """If not, all the text is train."""
    most_bytes: int = sys.maxsize
    mix: Sequence[str] = ()
    long_texts_whole: bool = False
    """If not, each section of a very long text is split as a document of its own."""


def read_corpus(
    executor: Executor, options: CorpusOptions, sources: CorpusSources, rows: int
) -> Dataset:
    """Read all of a corpus as one part, on which `rows` tokenizers will be measured."""
    read_options = options.read_options()
    unit = read_options.unit
    plan, survey, shards = _survey(executor, options, sources, unit, rows, keep_keys=False)
    summary = _summary(sources, plan, survey, unit, {"all": survey.documents.total()})
    notes = _notes(sources, survey)
    if survey.long_texts:
        notes.append("A very long text counts as one document.")
    if survey.has_chats and not read_options.as_conversations:
        notes.append(
            "A conversation counts as one request of all its messages, for lengths, overflow and "
            "rates. `harness bill` adds the chat template and the history sent again."
        )
    parts = {"all": shards}
    passages = survey.log.passages
    return Dataset(summary, parts, notes, survey.chars, planned=plan.shards, passages=passages)


def split_corpus(
    executor: Executor, options: CorpusOptions, sources: CorpusSources, rows: int, split: Split
) -> Dataset:
    """Read a corpus, split it, and sample its train part."""
    given_unit = options.reading.get("unit")
    for unit in _units_to_try(given_unit, split):
        plan, survey, shards = _survey(executor, options, sources, unit, rows, keep_keys=True)
        if not plan.text_files or _enough_to_split(survey):
            break
    notes = _notes(sources, survey) + byte_note(survey.log.passages)
    if unit != "file" and not given_unit:
        notes.append(f"Too few files to split, so text files were split into {unit}s; see --unit.")

    keys = np.concatenate(survey.keys)
    if split.held_out:
        parts, moved = assign_parts(keys, split.seed)
    else:
        parts = np.zeros(len(keys), np.uint8)
        moved = 0
    if split.long_texts_whole:
        parts = with_long_texts_whole(keys, parts)
    elif survey.long_texts:
        notes.append("Each section of a very long text counts as a document of its own.")
    masks = {name: parts == number for number, name in enumerate(PARTS)}
    counts = {name: _documents_in(keys["long_text"][mask], split) for name, mask in masks.items()}
    if split.held_out:
        notes += _split_notes(survey, keys, parts, moved)

    train = masks["train"]
    if split.mix:
        sample, shares = mixed_sample(
            keys, train, survey.documents, split.mix, split.most_bytes, split.seed
        )
        notes += mix_notes(shares)
    else:
        sample = sample_within(keys, train, split.most_bytes, split.seed)
        shares = []
        if sample.sum() < train.sum():
            notes.append(
                f"Training used a seeded sample, the same for every trainer: {sample.sum():,} of "
                f"{counts['train']:,} train documents, {keys['bytes'][sample].sum():,} bytes. "
                "--max-train-bytes sets its size."
            )

    documents = counts if split.held_out else {"all": counts["train"]}
    summary = _summary(sources, plan, survey, unit, documents)
    selected = masks | {"train": sample}
    is_one_named_corpus = len(sources.entries) == len(sources.arguments) == 1
    return Dataset(
        summary=replace(summary, mix=tuple(shares)),
        parts={name: _select(shards, survey, mask) for name, mask in selected.items()},
        notes=notes,
        chars=survey.chars,
        catalog_size=sources.entries[0].vocab_size if is_one_named_corpus else None,
        text_keys={name: keys["text"][mask] for name, mask in masks.items()},
        assigned=_by_shard(shards, survey, np.where(train & ~sample, LEFT_OUT, parts)),
    )


def _units_to_try(given_unit: str | None, split: Split) -> list[str]:
    """Smaller units are tried only to find enough documents to hold some out."""
    if given_unit:
        return [given_unit]
    return ["file", "paragraph", "line"] if split.held_out else ["file"]


def _documents_in(long_texts: Keys, split: Split) -> int:
    """Count the documents of a part, given which long text each is a section of."""
    if not split.long_texts_whole:
        return len(long_texts)
    sections = long_texts[long_texts != 0]
    return len(long_texts) - len(sections) + len(np.unique(sections))


def _survey(
    executor: Executor,
    options: CorpusOptions,
    sources: CorpusSources,
    unit: str,
    rows: int,
    keep_keys: bool,
) -> tuple[Plan, Survey, list[Shard]]:
    """Read the corpus once. The shards returned are stored copies, wherever one was made."""
    plan = sources.plan(replace(options.read_options(), unit=unit))
    size = sum(shard.size for shard in plan.shards)
    executor.start_workers(size, rows)
    is_small = size < _SURVEY_HERE_BYTES and not executor.cluster
    pool = executor.in_process if is_small else None
    # A cluster's workers cannot see this machine's scratch folder.
    folder = None if executor.cluster or size > STORED_BYTES else executor.scratch
    task = partial(survey_and_store, keep_keys, folder)

    def read_all() -> tuple[Survey, list[Shard]]:
        survey = Survey()
        shards: list[Shard] = []
        survey.log.add(plan.log)
        with executor.progress("Reading", size):
            for part, stored in executor.map(task, sampling(plan.shards), on=pool):
                survey.add(part)
                shards.append(stored or plan.shards[len(shards)])
        return survey, shards

    try:
        survey, shards = read_all()
    except WorkerDied:
        # This pass belongs to no row, so a death here must not end the run.
        survey, shards = read_all()
    if "unit" in options.reading and not plan.text_files:
        survey.log.note("--unit changed nothing: it applies to text files only", "this corpus")
    if not survey.documents:
        raise no_text(sources.arguments, plan.skipped, survey.log)
    return plan, survey, shards


def _enough_to_split(survey: Survey) -> bool:
    labelled = [n for language, n in survey.documents.items() if language not in survey.guessed]
    return min([survey.documents.total(), *labelled]) >= FEWEST_DOCUMENTS


def _by_shard(
    shards: Sequence[Shard], survey: Survey, values: NDArray[Any]
) -> list[tuple[Shard, NDArray[Any]]]:
    """Pair each shard with its own part of `values`, which has one for each document."""
    ends = np.cumsum([len(keys) for keys in survey.keys])
    return list(zip(shards, np.split(values, ends[:-1]), strict=True))


def _select(shards: Sequence[Shard], survey: Survey, mask: Mask) -> list[Shard]:
    masks = _by_shard(shards, survey, mask)
    return [Selection(shard, chosen) for shard, chosen in masks if chosen.any()]


def _summary(
    sources: CorpusSources, plan: Plan, survey: Survey, unit: str, documents: dict[str, int]
) -> CorpusSummary:
    credits = [credit for entry in sources.entries for credit in entry.credits]
    return CorpusSummary(
        name=sources.name,
        hash=f"{survey.digest:016x}",
        documents=documents,
        languages=dict(sorted(survey.documents.items())),
        guessed_languages=tuple(sorted(survey.guessed)),
        unit=unit if plan.text_files else None,
        skipped=tuple(plan.skipped),
        bad_records=survey.log.bad_records,
        credits=tuple(dict.fromkeys(credits)),
        extractors=dict(sorted(plan.extractors.items())),
    )


def _notes(sources: CorpusSources, survey: Survey) -> list[str]:
    return [*sources.notes, *survey.log.notes()]


def _split_notes(survey: Survey, keys: DocumentKeys, parts: Parts, moved: int) -> list[str]:
    notes = []
    if moved:
        notes.append(
            f"{counted(moved, 'document')} of an article or conversation went to an earlier part "
            "of the split, to stay with an exact repeat."
        )
    names = sorted(survey.documents)
    everywhere = np.ones(len(names), np.bool_)
    for part in range(TRAIN, len(PARTS)):
        everywhere &= np.isin(keys_of(names), np.unique(keys["language"][parts == part]))
    if not everywhere.all():
        scarce = ", ".join(name for name, ok in zip(names, everywhere, strict=True) if not ok)
        notes.append(f"Too few different documents to reach every part of the split: {scarce}.")
    return notes
