"""What each token id is, as arrays. Only the ids that turn up are ever looked up."""

from functools import partial

import numpy as np

from harness.base.arrays import Counts, lengths_of
from harness.measure.prompt_breaks import word_ends_spanned
from harness.protocol import BaseTokenizer

_IS_SPACE = np.array([bytes([byte]).isspace() for byte in range(256)])


class TokenFacts:
    def __init__(self, tokenizer: BaseTokenizer) -> None:
        self.tokenizer = tokenizer
        self._table = np.zeros((6, 0), np.int32)
        self._name_rows()

    def _name_rows(self) -> None:
        self._known, self.characters_begun, self.fragment = self._table[:3]
        self.continues, self.blank, self.word_ends_spanned = self._table[3:]

    def learn(self, distinct_ids: Counts) -> None:
        lacking = int(distinct_ids.max(initial=0)) + 1 - len(self._known)
        if lacking > 0:
            self._table = np.pad(self._table, ((0, 0), (0, lacking)))
            self._name_rows()
        new = distinct_ids[self._known[distinct_ids] == 0]
        if not len(new):
            return
        tokens = list(map(self.tokenizer.token_bytes, new.tolist()))
        # A newline after each token keeps two fragments from making a character.
        joined = b"\n".join([*tokens, b""])
        utf8 = np.frombuffer(joined, np.uint8)
        starts = np.append(0, np.cumsum(lengths_of(tokens) + 1)[:-1])
        in_each = partial(np.add.reduceat, indices=starts, dtype=np.int32)
        continues = utf8 & 0xC0 == 0x80
        # Each byte that is not valid becomes a question mark.
        repaired = joined.decode(errors="surrogateescape").encode(errors="replace")
        self._known[new] = 1
        self.characters_begun[new] = in_each(~continues) - 1
        self.fragment[new] = in_each(utf8 != np.frombuffer(repaired, np.uint8)) > 0
        self.continues[new] = continues[starts]
        self.blank[new] = in_each(~_IS_SPACE[utf8]) == 0
        is_space = utf8 == ord(" ")
        spaced = np.flatnonzero(in_each(is_space) > is_space[starts])
        spanned = word_ends_spanned(self.tokenizer, [tokens[at] for at in spaced])
        self.word_ends_spanned[new[spaced]] = spanned
