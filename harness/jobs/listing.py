"""What can be named: corpora and tokenizers."""

from collections.abc import Mapping
from dataclasses import dataclass

from harness.corpus.catalog import catalog, language_names
from harness.errors import InputError, did_you_mean
from harness.jobs.results import Result
from harness.protocol import Trains
from harness.registry import kinds, library_versions, working_adapters


@dataclass(frozen=True)
class ListedCorpus:
    name: str
    summary: str
    aligned: bool
    languages: Mapping[str, str]
    download_bytes: int
    vocab_size: int | None
    credits: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Corpora(Result):
    corpora: tuple[ListedCorpus, ...]


@dataclass(frozen=True)
class ListedKind:
    kind: str
    summary: str
    trains: bool
    train_options: Mapping[str, tuple[str, ...] | None]
    load_options: Mapping[str, tuple[str, ...] | None]
    names: tuple[str, ...]
    versions: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class Kinds(Result):
    tokenizers: tuple[ListedKind, ...]
    broken: tuple[str, ...]


def list_corpora(name: str | None = None) -> Corpora:
    if name is not None and name not in catalog():
        raise InputError(
            f"There is no corpus {name}.{did_you_mean(name, catalog())} "
            "`harness corpora` lists them."
        )
    listed = (
        ListedCorpus(
            entry.name,
            entry.summary,
            entry.aligned,
            {tag: language_names()[tag] for tag in entry.languages},
            sum(source.size for part in entry.parts for source in part.sources),
            entry.vocab_size,
            tuple(entry.credits),
        )
        for entry in catalog().values()
        if name in (None, entry.name)
    )
    return Corpora(kind="corpora", corpora=tuple(listed))


def list_tokenizers() -> Kinds:
    working = working_adapters()
    listed = (
        ListedKind(
            kind,
            adapter.summary,
            isinstance(adapter, Trains),
            {
                name: tuple(values) if values else None
                for name, values in adapter.train_options.items()
            },
            {
                name: tuple(values) if values else None
                for name, values in adapter.load_options.items()
            },
            tuple(adapter.names()),
            library_versions(kind),
        )
        for kind, adapter in working.items()
    )
    broken = tuple(kind for kind in kinds() if kind not in working)
    return Kinds(kind="tokenizers", tokenizers=tuple(listed), broken=broken)
