"""The aligned lines on which every row's premium is measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from harness.corpus.catalog import DEFAULT_LANGUAGES, catalog
from harness.corpus.document import Shard
from harness.corpus.named import named_documents
from harness.corpus.overlap import lines_in
from harness.corpus.parallel import Parallel, open_parallel
from harness.corpus.split import Mask, Selection
from harness.errors import InputError, UnavailableError
from harness.hashing import Keys, digest_of, keys_of
from harness.jobs.dataset import Dataset
from harness.jobs.report import ParallelSummary
from harness.jobs.workbench import Workbench
from harness.text import counted


@dataclass(frozen=True)
class Aligned:
    summary: ParallelSummary | None = None
    shards: Sequence[Shard] = ()
    notes: Sequence[str] = ()
    example: Mapping[str, str] = field(default_factory=dict)
    """One line of the built-in sample, in each of its languages."""


def find_parallel(
    bench: Workbench,
    named: Sequence[str],
    corpus: Sequence[str],
    languages: Sequence[str] | None,
    reference: str,
) -> Parallel | UnavailableError | None:
    if "none" in named:
        if len(named) > 1:
            raise InputError("--parallel none cannot stand beside another --parallel. Keep one.")
        return None
    downloaded = any(name in catalog() and catalog()[name].form != "sample" for name in corpus)
    arguments = named or ["ntrex" if downloaded else "sample"]
    try:
        return open_parallel(arguments, languages, reference, bench.read_options, bench.scratch)
    except UnavailableError as error:
        return error


def choose_lines(
    parallel: Parallel | UnavailableError | None, dataset: Dataset, part: str, seen: Sequence[str]
) -> Aligned:
    """`seen` is the train text. A line that is in it, or in another part, is left out."""
    example = _example(dataset, part)
    if parallel is None:
        return Aligned(example=example)
    if isinstance(parallel, UnavailableError):
        cause = str(parallel).partition("\n")[0]
        note = f"No premium. {cause} Set HARNESS_MIRROR, or use --parallel sample (model-written)."
        return Aligned(notes=[note], example=example)
    usable, quoted, hashes = np.array(True), set[str](), []
    if seen:
        quoted = lines_in((line for lines in parallel.lines() for line in lines), seen)
    for lines in parallel.lines():
        hashes.append(keys_of(lines))
        usable = usable & _outside_other_parts(hashes[-1], dataset, part)
        usable &= [line not in quoted for line in lines]
    notes = list(parallel.notes)
    if not usable.any():
        notes.append(
            f"No premium: every line of {parallel.name} is in the train text or outside {part}. "
            "Give other aligned text with --parallel."
        )
        return Aligned(notes=notes, example=example)
    if not usable.all():
        notes.append(
            f"The premium leaves out {counted(int((~usable).sum()), 'line')} of {parallel.name} "
            f"found in the train text or outside {part}."
        )
    summary = ParallelSummary(
        name=parallel.name,
        reference=parallel.reference,
        languages=tuple(parallel.shards),
        lines=int(usable.sum()),
        hash=digest_of(list(parallel.shards), [keys[usable].tobytes().hex() for keys in hashes]),
        credits=tuple(parallel.credits),
    )
    shards = [s if usable.all() else Selection(s, usable) for s in parallel.shards.values()]
    return Aligned(summary, shards, notes, example)


def _outside_other_parts(keys: Keys, dataset: Dataset, part: str) -> Mask:
    outside = np.ones(len(keys), np.bool_)
    for name, others in dataset.text_keys.items():
        if name != part:
            outside &= ~np.isin(keys, others)
    return outside


def _example(dataset: Dataset, part: str) -> dict[str, str]:
    lines = {
        language: [document.text for document in named_documents("sample", [language])]
        for language in DEFAULT_LANGUAGES
    }
    unseen = np.all(
        [_outside_other_parts(keys_of(texts), dataset, part) for texts in lines.values()], axis=0
    )
    return {language: texts[int(unseen.argmax())] for language, texts in lines.items()}
