"""Texts and documents held as arrays, with all that is the same for every tokenizer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from harness.base.arrays import Counts, lengths_of
from harness.base.characters import code_points, traits_of
from harness.base.hashing import Keys
from harness.base.text import split_at_special
from harness.corpus.document import Document
from harness.corpus.survey import group_keys
from harness.measure.prompt_breaks import count_word_ends
from harness.measure.tally import BUCKETS
from harness.measure.word_spans import WordSpans


class Texts:
    """Some texts. Each fact about them is worked out once, when it is first asked for."""

    def __init__(self, texts: Sequence[str] | bytes) -> None:
        """Take the texts as strings, or as they are `joined`. The second needs `chars` set too."""
        self._is_decoded = not isinstance(texts, bytes)
        if isinstance(texts, bytes):
            self.joined = texts
        else:
            self.strings = texts

    @cached_property
    def strings(self) -> Sequence[str]:
        self._is_decoded = True
        joined = self.joined.decode()
        ends = np.cumsum(self.chars + 1).tolist()
        return [joined[start : end - 1] for start, end in pairwise([0, *ends])]

    @cached_property
    def joined(self) -> bytes:
        """All the texts in UTF-8, with a NUL between each two."""
        return "\0".join(self.strings).encode()

    @cached_property
    def chars(self) -> Counts:
        return lengths_of(self.strings)

    @cached_property
    def word_ends(self) -> int:
        """How many words a space follows."""
        return count_word_ends(self.joined)

    @cached_property
    def words(self) -> WordSpans:
        return WordSpans.of(traits_of(code_points("\n".join(self.strings))))

    def text(self, at: int) -> str:
        """Return one text, without the cost of decoding them all."""
        if self._is_decoded or self.has_nul:
            return self.strings[at]
        start = self._ends[at - 1] + 1 if at else 0
        return self.joined[start : self._ends[at]].decode()

    @property
    def has_nul(self) -> bool:
        """Whether some text holds a NUL, so that `joined` cannot be split again."""
        return len(self._ends) > len(self.chars)

    @cached_property
    def _ends(self) -> Counts:
        nuls = np.flatnonzero(np.frombuffer(self.joined, np.uint8) == 0)
        return np.append(nuls, len(self.joined))


class Batch(Texts):
    """Documents of one language, with each of their fields as a column."""

    places: Counts
    """Where each document stood among those of all languages that were read with it."""

    def __init__(self, texts: Sequence[str] | bytes, columns: Mapping[str, Sequence[Any]]) -> None:
        super().__init__(texts)
        self.columns = columns

    @classmethod
    def of(cls, documents: Sequence[Document], places: Sequence[int] = ()) -> "Batch":
        texts, *columns = zip(*documents, strict=True)
        batch = cls(texts, dict(zip(Document._fields[1:], columns, strict=True)))
        batch.documents = documents
        batch.places = np.array(places, np.int64)
        return batch

    @property
    def language(self) -> str:
        return str(self.columns["language"][0])

    @cached_property
    def documents(self) -> Sequence[Document]:
        return list(map(Document._make, zip(self.strings, *self.columns.values(), strict=True)))

    @cached_property
    def buckets(self) -> Counts:
        """The bootstrap's bucket for each document."""
        return buckets_of(group_keys(self.documents))

    def document(self, at: int) -> Document:
        """Return one document, without the cost of making them all."""
        return Document(self.text(at), *(column[at] for column in self.columns.values()))


def buckets_of(group_hashes: Keys) -> Counts:
    """Turn the hashes of documents' groups into their buckets."""
    return np.asarray(group_hashes % np.uint64(BUCKETS), np.int64)


def batches_by_language(documents: Sequence[Document]) -> list[Batch]:
    """Sort documents into one batch for each language."""
    languages = [document.language for document in documents]
    if languages.count(languages[0]) == len(languages):
        return [Batch.of(documents, range(len(documents)))]
    places = defaultdict(list)
    for place, language in enumerate(languages):
        places[language].append(place)
    return [Batch.of([documents[at] for at in own], own) for own in places.values()]


class Spellings:
    """Tokens to look for in text. Some vocabularies have thousands, too many to try at each `<`."""

    def __init__(self, tokens: Iterable[str]) -> None:
        self._by_start = defaultdict(list)
        for token in tokens:
            self._by_start[token.encode()[:3]].append(token)
        self._first_bytes = {first for start in self._by_start for first in start[:1]}

    def possibly_in(self, texts: Texts) -> list[str]:
        """Return the tokens whose first bytes may stand somewhere in the texts."""
        utf8 = np.frombuffer(texts.joined, np.uint8)
        # Searching only where a first byte stands is far quicker than searching all of the text.
        near = b"".join(
            utf8.take(np.add.outer(np.flatnonzero(utf8 == first), range(3)), mode="clip").tobytes()
            for first in self._first_bytes
            if first in texts.joined
        )
        starts = (start for start in self._by_start if start in near)
        return [token for start in starts for token in self._by_start[start]]

    def counted_in(self, texts: Texts) -> Counter[str]:
        """Count how often each of the tokens stands in the texts."""
        tokens = self.possibly_in(texts)
        if not tokens:
            return Counter()
        return Counter(split_at_special(texts.joined.decode(), tokens)[1::2])
