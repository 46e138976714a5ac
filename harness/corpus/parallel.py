"""Aligned text: the same lines in several languages."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.base.text import counted
from harness.corpus.document import Document, MemoryShard, ReadLog, Shard, normalizing
from harness.corpus.entries import catalog
from harness.corpus.io.language import stated_language
from harness.corpus.io.read_options import CorpusPath, ReadOptions
from harness.corpus.named import named_shards
from harness.corpus.passages import SAMPLE_CHARACTERS, Passage
from harness.corpus.plan import read_lines
from harness.corpus.savings import byte_note
from harness.errors import InputError, did_you_mean


@dataclass(frozen=True)
class Parallel:
    """The aligned text on which the premium of each language is measured."""

    name: str
    reference: str
    shards: Mapping[str, Shard]
    """By language, the reference first. Each yields one document a line."""
    credits: Sequence[str] = ()
    notes: Sequence[str] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """The language of each of the user's files, by its real path."""

    def lines(self) -> Iterator[list[str]]:
        """Yield the list of lines of each language."""
        for shard in self.shards.values():
            yield [document.text for document in shard.documents(ReadLog())]


def parse_source(argument: str) -> CorpusPath:
    """Read a `PATH` or `LANG=PATH` argument. An existing file with `=` in its name is a path."""
    language, equals, path = argument.partition("=")
    if not (equals and language and path) or "/" in language or os.path.lexists(argument):
        return CorpusPath(argument)
    if any(glob.iglob(argument, recursive=True)):  # Such as year=2024/*.txt.
        return CorpusPath(argument)
    return CorpusPath(path, stated_language(language) or language)


def open_parallel(
    arguments: Sequence[str],
    languages: Sequence[str] | None,
    reference: str,
    options: ReadOptions,
    scratch: Path,
) -> Parallel:
    """Open the `--parallel` arguments: one named corpus, or `LANG=PATH` for each language."""
    aligned = [name for name, entry in catalog().items() if entry.aligned]
    if len(arguments) == 1 and arguments[0] in aligned:
        entry = catalog()[arguments[0]]
        (reference,) = entry.choose_languages([reference])
        wanted = dict.fromkeys([reference, *entry.choose_languages(languages)])
        shards = {
            shard.language: normalizing(shard, options.normalize)
            for shard in named_shards(entry.name, list(wanted))
        }
        name = "the model-written sample" if entry.form == "sample" else entry.name
        return Parallel(name, reference, shards, entry.credits)
    sources = [parse_source(argument) for argument in arguments]
    for argument, source in zip(arguments, sources, strict=True):
        if not source.language:
            raise InputError(
                f"--parallel {argument} is not aligned text.{did_you_mean(argument, aligned)} "
                f"Give one of {', '.join(aligned)} or none, or LANG=PATH once for each language."
            )
    paths = {str(source.language): source.path for source in sources}
    if len(paths) < max(len(sources), 2):
        raise InputError("--parallel needs two languages or more, with one file for each.")
    reference = stated_language(reference) or reference
    if reference not in paths:
        raise InputError(
            f"The premium is measured against {reference}, and --parallel gives only "
            f"{', '.join(paths)}. Add {reference}=PATH, or choose one with --reference."
        )
    return _read_aligned({reference: paths[reference], **paths}, options, scratch)


def _read_aligned(paths: Mapping[str, str], options: ReadOptions, scratch: Path) -> Parallel:
    log = ReadLog()
    lines: dict[str, list[str]] = {}
    for language, path in paths.items():
        lines[language], file_log = read_lines(path, options, scratch)
        log.add(file_log)
    if len({len(texts) for texts in lines.values()}) > 1:
        counts = (f"{paths[tag]} has {counted(len(texts), 'line')}" for tag, texts in lines.items())
        raise InputError(
            f"The aligned files differ in length: {', '.join(counts)}. "
            "Each line must be the same sentence in every file."
        )
    reference = next(iter(paths))
    filled = [all(map(str.strip, texts)) for texts in zip(*lines.values(), strict=True)]
    kept = [number for number, is_filled in enumerate(filled) if is_filled]
    if not kept:
        raise InputError(f"No line has text in all of {', '.join(paths.values())}. Check them.")
    notes = log.notes()
    for language, path in paths.items():
        notes += byte_note([Passage(path, "\n".join(lines[language])[:SAMPLE_CHARACTERS])])
    blank = filled.count(False)
    if blank:
        notes.append(
            f"Left out of the aligned text, being blank in some file: {counted(blank, 'line')}, "
            f"first line {filled.index(False) + 1}."
        )
    shards = {}
    groups = lines[reference]
    for language, path in paths.items():
        texts = lines[language]
        documents = [Document(texts[at], language, path, at + 1, groups[at]) for at in kept]
        shards[language] = MemoryShard.of(documents)
    files = {os.path.realpath(os.path.expanduser(path)): tag for tag, path in paths.items()}
    return Parallel(", ".join(paths.values()), reference, shards, notes=notes, files=files)
