"""Encoding many texts into arrays, with the tokenizer's own library or with a faster engine.

An engine is trusted with ordinary text only. The library takes every text that is unusual, or that
the engine does not give back, and it checks a sample of the rest.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from harness.abilities import Engine
from harness.base.arrays import Counts, flattened, lengths_of
from harness.errors import RunError
from harness.measure.batch import Spellings, Texts
from harness.protocol import BaseTokenizer

CHECKED_SHARE = 200
"""The library checks one character in this many, and something of every batch."""
_LONGEST_CHECKED = 1000
_SPACE = re.compile(r"\s")
_NOT_SPACE = re.compile(r"\S")


class EngineDiffers(RunError):
    """An engine gave other ids than the library, so nothing that it counted can be trusted."""


class Encoded(NamedTuple):
    """The ids of several texts, end to end, and how many belong to each."""

    ids: Counts
    lengths: Counts
    changed: dict[int, str]
    """What decoding gave, by place, for each text that did not come back as it was."""


class BulkEncoder:
    """Encodes for one thread, with the engine if there is one.

    Args:
        load: Gives the tokenizer. With an engine, it is called only once the library is needed.
        sampled: Whether the library checks a sample of what the engine encodes.
    """

    def __init__(
        self,
        load: Callable[[], BaseTokenizer],
        engine: Engine | None = None,
        allow_special: bool = False,
        sampled: bool = True,
    ) -> None:
        self.engine = engine
        self._load = load
        self._allowed = list(load().special_tokens) if allow_special else []
        self._sampled = sampled
        self._unchecked = 0.0
        """How many characters the library is still due to check."""

    def encode(self, texts: Texts, decode: bool) -> Encoded:
        """Encode the texts. Without `decode`, the result does not say which of them changed."""
        if self.engine and len(texts.chars):
            self._unchecked = 0
            return self._with_engine(self.engine, texts, decode)
        if not (decode or self._allowed):
            ids, lengths = self._load().encode_flat(texts.strings)
            return Encoded(np.asarray(ids, np.int64), np.asarray(lengths, np.int64), {})
        lists, changed = self._with_library(texts.strings, decode)
        return Encoded(*flattened(lists), changed)

    def for_one_shard(self) -> Callable[[Sequence[str]], list[list[int]]]:
        """Return an `encode_batch` for many small calls, which share one sample between them."""
        engine = self.engine
        if not engine:
            return self._load().encode_batch
        self._unchecked = 0

        def encode_batch(texts: Sequence[str]) -> list[list[int]]:
            ids, lengths, _ = self._with_engine(engine, Texts(texts), decode=False)
            bounds = [0, *lengths.cumsum().tolist()]
            return [ids[start:end].tolist() for start, end in pairwise(bounds)]

        return encode_batch

    def _with_library(
        self, texts: Sequence[str], decode: bool
    ) -> tuple[list[list[int]], dict[int, str]]:
        tokenizer = self._load()
        if self._allowed:
            lists = [tokenizer.encode(text, allow_special=True) for text in texts]
        else:
            lists = tokenizer.encode_batch(list(texts))
        if not decode:
            return lists, {}
        decoded = map(tokenizer.decode, lists)
        return lists, {at: back for at, back in enumerate(decoded) if back != texts[at]}

    def _with_engine(self, engine: Engine, texts: Texts, decode: bool) -> Encoded:
        unusual = set(self._unusual(engine, texts))
        given = _without(texts, unusual)
        normal = _normalized(engine, given)
        normalized = {at: text.decode() for at, text in _changes(given, normal).items()}
        if normalized:  # Normalising can make an added token.
            places = list(normalized)
            now_unusual = self._unusual(engine, Texts(list(normalized.values())))
            unusual.update(places[at] for at in now_unusual)
        run = engine.roundtrip if decode else getattr(engine, "encode", engine.roundtrip)
        ids, lengths, decoded = run(normal)
        if len(lengths) != len(texts.chars):
            raise EngineDiffers(f"{engine.name} lost count of the texts.")
        unusual.update(_changes(normal, decoded))
        bounds = np.concatenate(([0], np.cumsum(lengths)))
        if self._sampled:
            self._unchecked += texts.chars.sum() / CHECKED_SHARE
            self._check(engine, _sample(engine, texts, unusual, ids, bounds))
        if not unusual:
            return Encoded(ids, lengths, normalized)

        places = sorted(unusual)
        lists, changed = self._with_library([texts.text(at) for at in places], decode)
        # Splitting at the start and the end of each unusual text makes it every second part.
        parts = np.split(ids, bounds[np.add.outer(places, (0, 1))].ravel())
        parts[1::2] = [np.array(own, np.int64) for own in lists]
        lengths[places] = lengths_of(lists)
        changed = {places[at]: back for at, back in changed.items()}
        changed |= {at: text for at, text in normalized.items() if at not in unusual}
        return Encoded(np.concatenate(parts), lengths, dict(sorted(changed.items())))

    def _check(self, engine: Engine, sample: Iterator[tuple[str, Counts]]) -> None:
        """Compare the engine's ids with the library's, until enough text has been checked."""
        while self._unchecked > 0 and (drawn := next(sample, None)):
            text, engine_ids = drawn
            self._unchecked -= len(text) + 1
            library_ids, _ = self._with_library([text], decode=False)
            if library_ids != [engine_ids.tolist()]:
                raise EngineDiffers(f"{engine.name} and the library gave different ids.")

    @cached_property
    def _reserved(self) -> Spellings:
        reserved = self.engine.reserved if self.engine else ()
        return Spellings([*self._allowed, *reserved])

    def _unusual(self, engine: Engine, texts: Texts) -> Iterator[int]:
        if texts.has_nul:
            yield from (at for at, text in enumerate(texts.strings) if "\0" in text)
        tokens = self._reserved.possibly_in(texts)
        if tokens:
            search = re.compile("|".join(map(re.escape, tokens))).search
            yield from (at for at, text in enumerate(texts.strings) if search(text))
        for at in np.flatnonzero(texts.chars > engine.longest_run).tolist():
            if _may_have_run(texts.text(at), engine.longest_run):
                yield at


def require_equal(engine: Engine, tokenizer: BaseTokenizer, texts: Sequence[str]) -> None:
    """Raise `EngineDiffers` unless the engine leads to the library's ids for these texts."""
    encoder = BulkEncoder(lambda: tokenizer, engine, sampled=False)
    if encoder.for_one_shard()(texts) != tokenizer.encode_batch(texts):
        raise EngineDiffers(f"{engine.name} and the library gave different ids.")


def _without(texts: Texts, places: set[int]) -> bytes:
    """Join the texts, with an empty one in each of these places."""
    if not places:
        return texts.joined
    return Texts(["" if at in places else text for at, text in enumerate(texts.strings)]).joined


def _normalized(engine: Engine, joined: bytes) -> bytes:
    normalize = getattr(engine, "normalize", None)
    return normalize(joined) if normalize else joined


def _changes(before: bytes, after: bytes) -> dict[int, bytes]:
    """Compare texts that NULs join, and give the new form of those that differ, by place."""
    if before == after:
        return {}
    old = before.split(b"\0")
    new = after.split(b"\0") + [b""] * len(old)
    return {at: new[at] for at, text in enumerate(old) if new[at] != text}


def _sample(
    engine: Engine, texts: Texts, unusual: set[int], ids: Counts, bounds: Counts
) -> Iterator[tuple[str, Counts]]:
    """Draw texts without end, each with the engine's ids. The text itself is the seed."""
    seeded = random.Random(texts.joined[:1000])
    places = np.delete(np.arange(len(texts.chars)), list(unusual))
    while len(places):
        at = places[seeded.randrange(len(places))]
        text = texts.text(at)
        found = ids[bounds[at] : bounds[at + 1]]
        if len(text) > _LONGEST_CHECKED:
            start = seeded.randrange(len(text) - _LONGEST_CHECKED)
            text = text[start : start + _LONGEST_CHECKED]
            found, _, _ = engine.roundtrip(_normalized(engine, text.encode()))
        yield text, found


def _may_have_run(text: str, length: int) -> bool:
    """A run of `length` spaces, or of other characters, would fill a window of half that size."""
    windows = pairwise(range(0, len(text) + 1, max(length // 2, 1)))
    for start, end in windows:
        if not (_SPACE.search(text, start, end) and _NOT_SPACE.search(text, start, end)):
            return True
    return False
