"""From the `--corpus` arguments to shards."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.corpus.catalog import Entry, catalog
from harness.corpus.document import Shard, Skipped
from harness.corpus.named import named_shards, normalizing
from harness.corpus.parallel import Parallel, parse_source
from harness.corpus.read.options import ReadOptions, Source
from harness.corpus.read.plan import Found, Plan, find_files, plan_shards
from harness.errors import InputError, did_you_mean
from harness.report_files import is_report_file


@dataclass(frozen=True)
class Gathered:
    """Everything that was named. Files are cut into documents later, when the unit is known."""

    arguments: Sequence[str]
    entries: Sequence[Entry]
    ready: Sequence[Shard]
    found: Found
    notes: Sequence[str]

    def plan(self, options: ReadOptions) -> Plan:
        plan = plan_shards(self.found, options)
        return replace(plan, shards=(*(normalizing(s, options) for s in self.ready), *plan.shards))


def gather(
    arguments: Sequence[str],
    languages: Sequence[str] | None,
    scratch: Path,
    aligned: Parallel | None = None,
) -> Gathered:
    """Files that are also in `aligned` are read as its lines, so translations stay together."""
    names = list(dict.fromkeys(argument for argument in arguments if argument in catalog()))
    ready = fetch_named(arguments, languages)
    notes = [
        f"{name} is the named corpus. For the file or folder of that name, write ./{name}."
        for name in names
        if os.path.exists(name)
    ]
    sources = [parse_source(argument) for argument in arguments if argument not in names]
    for source in sources:
        _refuse_misspelt_name(source)
    found = find_files(sources, scratch)
    files, skipped = [], list(found.skipped)
    for file in found.files:
        language = aligned and aligned.files.get(os.path.realpath(file.path))
        if aligned and language:
            ready.append(aligned.shards[language])
        elif not file.named and is_report_file(Path(file.path)):
            skipped.append(Skipped(file.name, "part of an earlier report"))
        else:
            files.append(file)
    entries = [catalog()[name] for name in names]
    return Gathered(arguments, entries, ready, Found(tuple(files), tuple(skipped)), notes)


def fetch_named(arguments: Sequence[str], languages: Sequence[str] | None) -> list[Shard]:
    names = (argument for argument in arguments if argument in catalog())
    return [*dict.fromkeys(shard for name in names for shard in named_shards(name, languages))]


def _refuse_misspelt_name(source: Source) -> None:
    name = source.path
    if name.replace("-", "_").isidentifier() and name != "-" and not os.path.lexists(name):
        hint = did_you_mean(name, [*catalog(), *os.listdir()]) if name not in catalog() else ""
        raise InputError(
            f"{name} is neither a file nor a named corpus on its own.{hint} "
            f"The named corpora are {', '.join(catalog())}."
        )
