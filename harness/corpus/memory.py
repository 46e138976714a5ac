"""Texts that a Python caller holds in memory, as a corpus."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from harness.base.text import require_unicode
from harness.corpus.document import Document, ReadLog
from harness.corpus.formats.plain_text import finished
from harness.corpus.gather import Gathered
from harness.corpus.io.find import Found, FoundFile
from harness.corpus.io.language import stated_language
from harness.corpus.io.read_options import ReadOptions
from harness.corpus.io.reading import EMPTY_NOTE, Reading
from harness.errors import InputError

IN_MEMORY = "<texts>"
"""What stands for such a corpus in a report and its settings."""
_SHARD_CHARACTERS = 1_000_000

Texts = Mapping[str | None, Sequence[str]]
"""By language, or all under None."""


def held_texts(given: object) -> Texts:
    """Check an iterable of strings, or a dict of them by language, and keep a copy."""
    if not isinstance(given, Mapping):
        return {None: _strings(given, name_of(None))}
    for tag in given:
        if tag is not None and not (isinstance(tag, str) and tag):
            raise InputError(f"The keys of texts must be languages, such as 'ko', not {tag!r}.")
    return {tag: _strings(texts, name_of(tag)) for tag, texts in given.items()}


def name_of(language: str | None) -> str:
    return "texts" if language is None else f"texts[{language!r}]"


def _strings(given: object, name: str) -> list[str]:
    if isinstance(given, str):
        raise InputError(f"{name} is one string. Pass a list of documents: [text].")
    # Looping over a table gives its columns' names, which would pass for texts.
    if hasattr(given, "columns"):
        raise InputError(f'{name} is a whole table. Pass one column of it, such as df["text"].')
    if isinstance(given, bytes | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be an iterable of strings, not {type(given).__name__}.")
    texts = list(given)
    for position, text in enumerate(texts):
        # NaN and pandas' NA are how tables mark a missing value.
        if text is None or (not isinstance(text, str) and str(text) in ("nan", "<NA>")):
            raise InputError(
                f"{name} has a missing value at position {position}, counting from 0. "
                'Drop such values or fill them, as with dropna() or fillna("").'
            )
        try:
            require_unicode(text)
        except InputError as error:
            raise InputError(f"{name}, at position {position}: {error}") from None
    return [str(text) for text in texts]


@dataclass(frozen=True)
class MemoryShard:
    """Some of the texts. A document's line is its position among them all, counted from 0."""

    language: str | None
    first: int
    texts: Sequence[str]
    options: ReadOptions

    @property
    def size(self) -> int:
        return 2 * sum(map(len, self.texts))

    def documents(self, log: ReadLog) -> Iterator[Document]:
        name, tag = name_of(self.language), self.language
        file = FoundFile("", name, self.size, tag and (stated_language(tag) or tag))
        reading = Reading(file, self.options, log)
        for position, text in enumerate(self.texts, self.first):
            if not text:
                reading.note_at(EMPTY_NOTE, position)
                continue
            text = finished(reading, text, position)
            language, guessed = reading.language(text)
            yield Document(text, language, name, position, guessed=guessed)


def gather_texts(texts: Texts, options: ReadOptions) -> Gathered:
    """Cut the texts into shards. Each string is one document, with its line ends as they are."""
    shards = []
    for language, strings in texts.items():
        first = size = 0
        for end, text in enumerate(strings, 1):
            size += len(text)
            if size >= _SHARD_CHARACTERS or end == len(strings):
                shards.append(MemoryShard(language, first, strings[first:end], options))
                first, size = end, 0
    return Gathered([IN_MEMORY], [], shards, Found((), ()), [])
