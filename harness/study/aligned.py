"""The aligned lines on which every row's premium is measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.base.digest import digest_of
from harness.base.hashing import keys_of
from harness.base.text import Aside, counted
from harness.corpus.document import Shard
from harness.corpus.entries import catalog
from harness.corpus.overlap import lines_in
from harness.corpus.parallel import Parallel, open_parallel
from harness.corpus.split import Mask, Selection
from harness.errors import InputError, UnavailableError
from harness.study.dataset import Dataset
from harness.study.option_groups import AlignedOptions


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
class AlignedLines:
    """The lines to measure premiums on, with one shard a language. There may be none."""

    summary: ParallelSummary | None = None
    shards: Sequence[Shard] = ()
    notes: Sequence[str] = ()
    missing: bool = False
    """Whether aligned text that the user named was not available."""


def find_parallel(options: AlignedOptions, scratch: Path) -> Parallel | None:
    """Open the aligned text, unless `--parallel` is none. It may raise UnavailableError."""
    if "none" in options.parallel:
        if len(options.parallel) > 1:
            raise InputError("--parallel none cannot stand beside another --parallel. Keep one.")
        return None
    arguments = aligned_arguments(options)
    read_options = options.read_options()
    return open_parallel(arguments, options.languages, options.reference, read_options, scratch)


def no_lines(options: AlignedOptions, error: UnavailableError) -> AlignedLines:
    """Say that the aligned text is not available. A report is still made, with no premiums."""
    cause = str(error).partition("\n")[0]
    note = f"No premium. {cause} Set HARNESS_MIRROR, or use --parallel sample (model-written)."
    return AlignedLines(notes=[note], missing=bool(options.parallel))


def aligned_arguments(options: AlignedOptions) -> list[str]:
    """Give `--parallel`, or its default, which needs a download only if the corpus does."""
    named = [catalog()[name] for name in options.corpus if name in catalog()]
    downloaded = any(entry.form != "sample" for entry in named)
    return options.parallel or ["ntrex" if downloaded else "sample"]


def choose_lines(
    parallel: Parallel,
    dataset: Dataset,
    part: str,
    seen: Sequence[str] = (),
    steered: Mask | None = None,
) -> AlignedLines:
    """Keep the aligned lines that no tokenizer may have seen in training.

    Left out are those in the train text (`seen`), in another part, or among the `steered` lines.
    """
    usable = np.array(True)
    hashes = []
    quoted: set[str] = set()
    if seen:
        quoted = lines_in((line for lines in parallel.lines() for line in lines), seen)
    for lines in parallel.lines():
        hashes.append(keys_of(lines))
        usable = usable & dataset.not_in_other_parts(hashes[-1], part)
        usable &= [line not in quoted for line in lines]
    notes = list(parallel.notes)
    left_out = ~usable
    if steered is not None:
        usable = usable & ~steered
        left_out = left_out & ~steered
        notes.append(Aside("Every row's premium leaves out the lines that steered balance=parity."))
    if not usable.any():
        notes.append(
            f"No premium: every line of {parallel.name} is in the train text or outside {part}. "
            "Give other aligned text with --parallel."
        )
        return AlignedLines(notes=notes)
    if left_out.any():
        note = (
            f"The premium leaves out {counted(int(left_out.sum()), 'line')} of {parallel.name} "
            f"found in the train text or outside {part}."
        )
        notes.append(Aside(note))
    summary = ParallelSummary(
        name=parallel.name,
        reference=parallel.reference,
        languages=tuple(parallel.shards),
        lines=int(usable.sum()),
        hash=digest_of(list(parallel.shards), [keys[usable].tobytes().hex() for keys in hashes]),
        credits=tuple(parallel.credits),
    )
    shards: list[Shard] = list(parallel.shards.values())
    if not usable.all():
        shards = [Selection(shard, usable) for shard in shards]
    return AlignedLines(summary, shards, notes)
