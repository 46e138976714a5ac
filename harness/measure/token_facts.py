"""What each token id is, as arrays. Only the ids that turn up are ever looked up."""

import numpy as np

from harness.measure.tally import Counts
from harness.protocol import Tokenizer
from harness.text import is_whole

_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


class TokenFacts:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self._table = np.zeros((5, 0), np.int32)
        self._name_rows()

    def _name_rows(self) -> None:
        self._known, self.characters_begun, self.fragment, self.continues, self.blank = self._table

    def learn(self, distinct_ids: Counts) -> None:
        if (lacking := int(distinct_ids.max(initial=0)) + 1 - len(self._known)) > 0:
            self._table = np.pad(self._table, ((0, 0), (0, lacking)))
            self._name_rows()
        new = distinct_ids[self._known[distinct_ids] == 0]
        if len(new):
            facts = [_facts(self.tokenizer.token_bytes(id)) for id in new.tolist()]
            self._table[:, new] = np.array(facts).T


def _facts(token: bytes) -> tuple[int, int, bool, bool, bool]:
    begun = len(token.translate(None, _CONTINUATION_BYTES))
    return 1, begun, not is_whole(token), b"\x80" <= token[:1] < b"\xc0", not token.strip()
