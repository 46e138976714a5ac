"""The local BPE's fast encoder."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.base.arrays import flattened
from harness.base.text import split_at_special
from harness.bpe.fast.arrays import Int32s, Int64s
from harness.bpe.fast.chunks import Output, as_utf8, capacity_for, map_chunks, split_texts
from harness.bpe.fast.lattice import Prefixes
from harness.bpe.fast.vocabulary import vocabulary_of
from harness.bpe.fast.workspace import Workspaces
from harness.bpe.model import FewestModel, Model
from harness.bpe.settings import utf8

_FEWEST_IDS_TO_SHARE = 1 << 16


class Encoder:
    """Turns text into a model's ids. One encoder can be shared between threads.

    >>> from harness.bpe.settings import Settings
    >>> Encoder(Model(Settings(), merges=((97, 97),))).encode("aab")
    [256, 98]
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._workspaces = Workspaces(vocabulary_of(model))
        self._prefixes = Prefixes(model) if isinstance(model, FewestModel) else None

    def __reduce__(self) -> tuple[type["Encoder"], tuple[Model]]:
        return Encoder, (self.model,)

    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        """Encode one text. For many short texts, `encode_batch` is much faster.

        The text of a special token is ordinary text, so that a document cannot inject one. Pass
        `allow_special=True` to get the special token's id instead.
        """
        if not allow_special:
            return self.encode_batch([text])[0]
        utf8(text)  # This refuses a lone surrogate, and gives its place in the whole text.
        return self._encode_around([text], self.model.settings.special)[0]

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        """Encode each text, on several threads if there is enough to share."""
        added = self.model.settings.added
        if added:
            return self._encode_around(texts, added)
        return self._encode_plain(texts)

    def _encode_plain(self, texts: Sequence[str]) -> list[list[int]]:
        return [ids for lists in self._map(self._encode_to_lists, texts) for ids in lists]

    def _encode_around(self, texts: Sequence[str], tokens: Sequence[str]) -> list[list[int]]:
        """Give these tokens their own ids, and encode the text between them."""
        split = [split_at_special(text, tokens) for text in texts]
        plain_texts = [plain for parts in split for plain in parts[0::2]]
        plain_ids = iter(self._encode_plain(plain_texts))
        batch = []
        for parts in split:
            ids = next(plain_ids)
            for token in parts[1::2]:
                ids.append(self.model.settings.special.index(token))
                ids += next(plain_ids)
            batch.append(ids)
        return batch

    def encode_flat(self, texts: Sequence[str]) -> tuple[Int32s, Int64s]:
        """Encode into one array of all the ids, and one of how many belong to each text."""
        if any(token in text for token in self.model.settings.added for text in texts):
            ids, counts = flattened(self.encode_batch(texts))
            return ids.astype(np.int32), counts
        chunks = list(self._map(self._encode_chunk, texts))
        lengths = [np.diff(ends, prepend=0) for _, ends in chunks]
        return np.concatenate([ids for ids, _ in chunks]), np.concatenate(lengths, dtype=np.int64)

    def merge_counts(self, texts: Sequence[str]) -> Int64s:
        """Count how often each merge is applied in encoding `texts`. Each time saves one token."""
        model = self.model
        base_size = model.base_size
        final = np.zeros(model.vocab_size, np.int64)
        for ids, _ in self._map(self._encode_chunk, texts):
            np.add.at(final, ids, 1)
        # A token was made once for each time that it is left, or went into a later one.
        made = final.tolist()
        for id in reversed(range(base_size, model.vocab_size)):
            for part in model.merges[id - base_size]:
                made[part] += made[id]
        return np.array(made[base_size:], np.int64)

    def _map(
        self, work: Callable[[Sequence[str]], Output], texts: Sequence[str]
    ) -> Iterator[Output]:
        if not self._workspaces.idle:
            self._encode_chunk([])  # Any compiling is done on this thread, where Ctrl-C stops it.
        return map_chunks(work, texts)

    @cached_property
    def _python_ints(self) -> NDArray[Any]:
        return np.arange(self.model.vocab_size).astype(object)

    def _encode_to_lists(self, texts: Sequence[str]) -> list[list[int]]:
        ids, ends = self._encode_chunk(texts)
        if len(texts) == 1 and len(ids) < _FEWEST_IDS_TO_SHARE:
            return [ids.tolist()]
        # Sharing one int object for each id is quicker, and smaller, than making one a token.
        objects = self._python_ints.take(ids)
        return [objects[start:stop].tolist() for start, stop in pairwise([0, *ends.tolist()])]

    def _encode_chunk(self, texts: Sequence[str]) -> tuple[Int32s, Int32s]:
        settings = self.model.settings
        if self._prefixes:
            return self._prefixes.encode(split_texts(texts, settings))
        documents = as_utf8(texts, settings)
        with self._workspaces.one_for(capacity_for(documents)) as workspace:
            workspace.chunk.split_documents(documents, settings)
            return workspace.encode(len(documents))
