"""Which of a BPE's tokens a text still uses, worked out from one encoding."""

from collections import Counter
from collections.abc import Sequence

from harness.catalog.foreign import unwrapped, wrapped
from harness.protocol import Adapter, BaseTokenizer

_FIRST_LOOK = 2000


def merges_all_used(merges: Sequence[tuple[int, int, int]], final: Counter[int]) -> int:
    """How many merges can be kept before some merged token no longer appears in the text.

    `final` counts ids under all the merges. A token is gone after the last merge that takes it.
    """
    made = Counter(final)
    last_taken: dict[int, int] = {}
    limit = len(merges)
    for rank in reversed(range(len(merges))):
        left, right, result = merges[rank]
        if not final[result]:
            limit = min(limit, max(rank, last_taken.get(result, rank)))
        if made[result]:
            for part in (left, right):
                made[part] += made[result]
                last_taken.setdefault(part, rank)
    return limit


def size_all_used(
    cutter: Adapter, largest: BaseTokenizer, minimum: int, texts: Sequence[str]
) -> int | None:
    """The answer is usually small, so small cuts of the one training are looked at first."""
    look = _FIRST_LOOK
    while True:
        size = min(minimum + look, largest.vocab_size)
        tokenizer = wrapped(cutter.cut(unwrapped(largest), size))
        if (merges := tokenizer.merges()) is None:
            return None
        final: Counter[int] = Counter()
        for start in range(0, len(texts), 256):
            for ids in tokenizer.encode_batch(texts[start : start + 256]):
                final.update(ids)
        kept = merges_all_used(merges, final)
        if kept < len(merges) or size == largest.vocab_size:
            return minimum + kept
        look *= 8
