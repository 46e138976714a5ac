"""The named corpora as documents."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from harness.corpus.catalog import Entry, SourceFile, catalog, data_text
from harness.corpus.document import Document, ReadLog, Shard
from harness.corpus.read.options import ReadOptions
from harness.download import fetch
from harness.errors import UnavailableError

_SAMPLE_BYTES_A_LANGUAGE = 40_000


@dataclass(frozen=True)
class NamedShard:
    """One language of a named corpus."""

    corpus: str
    language: str
    size: int
    normalize: str | None = None

    def documents(self, log: ReadLog) -> Iterator[Document]:
        if not self.normalize:
            return self._as_published()
        form: Any = self.normalize.upper()
        return (d._replace(text=unicodedata.normalize(form, d.text)) for d in self._as_published())

    def _as_published(self) -> Iterator[Document]:
        entry = catalog()[self.corpus]
        if entry.form == "squad":
            return (d for d in _paragraphs(self.corpus) if d.language == self.language)
        read = _sample_lines if entry.form == "sample" else _aligned_lines
        return (
            Document(text, self.language, f"{entry.name}/{self.language}", line, group)
            for line, (text, group) in enumerate(read(entry, self.language), 1)
        )


def named_shards(name: str, languages: Sequence[str] | None = None) -> list[NamedShard]:
    """Fetches what is missing, so that workers find it in the cache."""
    shards: list[NamedShard] = []
    for entry in catalog()[name].parts:
        for language in entry.choose_languages(languages):
            for source in entry.sources:
                if source.language == language or not (source.language or shards):
                    _read(entry, source)
            size = sum(source.size for source in entry.sources if source.language == language)
            # About half of a SQuAD file is questions and answers.
            size //= 2 if entry.form == "squad" else 1
            shards.append(NamedShard(entry.name, language, size or _SAMPLE_BYTES_A_LANGUAGE))
    return shards


def normalizing(shard: Shard, options: ReadOptions) -> Shard:
    """Files are normalised by their readers; a named corpus has to be told."""
    return replace(shard, normalize=options.normalize) if isinstance(shard, NamedShard) else shard


def named_documents(name: str, languages: Sequence[str] | None = None) -> list[Document]:
    return [d for shard in named_shards(name, languages) for d in shard.documents(ReadLog())]


def _read(entry: Entry, source: SourceFile) -> bytes:
    try:
        return fetch(source.url, source.sha256, source.size)
    except UnavailableError as error:
        raise UnavailableError(
            f"The corpus {entry.name} cannot be had: {error}.\n"
            "Ways out:\n"
            "  --corpus sample     the built-in, model-written sample; needs no network\n"
            "  HARNESS_MIRROR=DIR  a mirror: a folder of source files named by SHA-256\n"
            "  --corpus PATH       your own files"
        ) from error


@lru_cache(maxsize=4)
def _paragraphs(name: str) -> list[Document]:
    entry = catalog()[name]
    by_text: dict[str, Document] = {}
    for source in entry.sources:
        for article in json.loads(_read(entry, source))["data"]:
            prefix = article["title"] + entry.title_mark if entry.title_mark else ""
            group = f"{name}/{article['title']}"
            for paragraph in article["paragraphs"]:
                text = paragraph["context"].removeprefix(prefix)
                document = Document(text, source.language, name, len(by_text) + 1, group)
                by_text.setdefault(text, document)
    return list(by_text.values())


def _aligned_lines(entry: Entry, language: str) -> Iterator[tuple[str, str]]:
    def lines(tag: str) -> list[str]:
        source = next(source for source in entry.sources if source.language == tag)
        return [line.decode() for line in _read(entry, source).splitlines()]

    return zip(lines(language), (f"{entry.name}/{name}" for name in lines("")), strict=True)


def _sample_lines(entry: Entry, language: str) -> Iterator[tuple[str, str]]:
    for number, article in enumerate(data_text(f"sample/{language}.txt").split("\n\n")):
        for line in article.strip("\n").split("\n"):
            yield line, f"{entry.name}/{number}"
