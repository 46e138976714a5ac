"""The aligned lines on which every row's premium is measured."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from harness.base.hashing import Keys, digest_of, keys_of
from harness.base.text import counted
from harness.corpus.document import ReadLog, Shard
from harness.corpus.entries import DEFAULT_LANGUAGES, catalog
from harness.corpus.named import named_documents
from harness.corpus.overlap import lines_in
from harness.corpus.parallel import Parallel, open_parallel
from harness.corpus.split import Mask, Selection
from harness.errors import InputError, UnavailableError
from harness.study.dataset import Dataset
from harness.study.option_groups import AlignedRequest
from harness.study.workbench import Workbench

_EXCERPT_LANGUAGES = 3
_EXCERPT_CHARACTERS = 60
_SEARCHED_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class ParallelSummary:
    """The aligned text that premiums were measured on."""

    name: str
    reference: str
    languages: tuple[str, ...]
    lines: int
    hash: str
    credits: tuple[str, ...]


@dataclass(frozen=True)
class Aligned:
    summary: ParallelSummary | None = None
    shards: Sequence[Shard] = ()
    notes: Sequence[str] = ()
    example: Mapping[str, str] = field(default_factory=dict)
    """One line of the built-in sample, in each of its languages."""
    excerpt: Mapping[str, str] = field(default_factory=dict)
    """The start of the user's own text, in its main languages."""
    missing: bool = False
    """Whether aligned text that the user named could not be had."""


def find_parallel(bench: Workbench, request: AlignedRequest) -> Parallel | Aligned:
    """Open the aligned text. Where there is none, give the `Aligned` that says why."""
    named = request.parallel
    if "none" in named:
        if len(named) > 1:
            raise InputError("--parallel none cannot stand beside another --parallel. Keep one.")
        return Aligned()
    arguments = aligned_arguments(request)
    try:
        return open_parallel(
            arguments, request.languages, request.reference, bench.read_options, bench.scratch
        )
    except UnavailableError as error:
        cause = str(error).partition("\n")[0]
        note = f"No premium. {cause} Set HARNESS_MIRROR, or use --parallel sample (model-written)."
        return Aligned(notes=[note], missing=bool(named))


def aligned_arguments(request: AlignedRequest) -> list[str]:
    """Give `--parallel`, or its default, which needs a download only if the corpus does."""
    downloaded = any(n in catalog() and catalog()[n].form != "sample" for n in request.corpus)
    return request.parallel or ["ntrex" if downloaded else "sample"]


def choose_lines(
    parallel: Parallel | Aligned,
    dataset: Dataset,
    part: str,
    seen: Sequence[str],
    steered: Mask | None = None,
) -> Aligned:
    """Keep the aligned lines that are neither in the train text (`seen`) nor in another part.

    `steered` marks the lines that steered training, which are left out too.
    """
    if isinstance(parallel, Parallel):
        parallel = _usable(parallel, dataset, part, seen, steered)
    return replace(parallel, example=_example(dataset, part), excerpt=_excerpt(dataset, part))


def _usable(
    parallel: Parallel, dataset: Dataset, part: str, seen: Sequence[str], steered: Mask | None
) -> Aligned:
    usable, quoted, hashes = np.array(True), set[str](), []
    if seen:
        quoted = lines_in((line for lines in parallel.lines() for line in lines), seen)
    for lines in parallel.lines():
        hashes.append(keys_of(lines))
        usable = usable & outside_other_parts(hashes[-1], dataset, part)
        usable &= [line not in quoted for line in lines]
    notes, left_out = list(parallel.notes), ~usable
    if steered is not None:
        usable, left_out = usable & ~steered, left_out & ~steered
        notes.append("Every row's premium leaves out the lines that steered balance=parity.")
    if not usable.any():
        notes.append(
            f"No premium: every line of {parallel.name} is in the train text or outside {part}. "
            "Give other aligned text with --parallel."
        )
        return Aligned(notes=notes)
    if left_out.any():
        notes.append(
            f"The premium leaves out {counted(int(left_out.sum()), 'line')} of {parallel.name} "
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
    return Aligned(summary, shards, notes)


def outside_other_parts(keys: Keys, dataset: Dataset, part: str) -> Mask:
    """Mark the texts, given by their hashes, that no other part of the dataset holds."""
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
        [outside_other_parts(keys_of(texts), dataset, part) for texts in lines.values()], axis=0
    )
    return {language: texts[int(unseen.argmax())] for language, texts in lines.items()}


def _excerpt(dataset: Dataset, part: str) -> dict[str, str]:
    """Take the start of the first document in each main language. Credited text is never quoted."""
    if dataset.summary.credits:
        return {}
    main = [tag for tag, _ in Counter(dataset.summary.languages).most_common(_EXCERPT_LANGUAGES)]
    documents = (one for shard in dataset.parts[part] for one in shard.documents(ReadLog()))
    found: dict[str, str] = {}
    characters = 0
    for document in documents:
        found.setdefault(document.language, document.text.strip()[:_EXCERPT_CHARACTERS])
        characters += len(document.text)
        if characters > _SEARCHED_CHARACTERS or found.keys() >= set(main):
            break
    return {tag: found[tag] for tag in main if found.get(tag)}
