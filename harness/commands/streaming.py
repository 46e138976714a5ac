"""Encoding and decoding a text of any length, a window at a time, with the whole text's result."""

import re
from collections.abc import Callable, Iterable, Iterator

from harness.protocol import BaseTokenizer

OVERLAP = 4096
"""The characters that one window shares with the next."""
# How a Unigram model cuts the start of a run such as "ababab" depends on where the run ends.
_RUN = re.compile(r"(\S{1,16}|\s{1,16})\1+.{0,15}", re.DOTALL)


def encode_stream(encode: Callable[[str], list[int]], chunks: Iterable[str]) -> Iterator[list[int]]:
    """Yield, in parts, the ids of the text that `chunks` make together.

    Cutting a text changes the tokens near the cut, and no place is safe for every tokenizer. So
    windows overlap, and one hands over to the next in the middle of the overlap, where neither's
    edge has any effect. Where the two disagree there, or a run goes on, they are joined.
    """
    window, waiting = "", ""
    ids: list[int] = []
    given, least = 0, 0
    for chunk in chunks:
        if len(waiting := waiting + chunk) < least:
            continue
        overlap = window[-OVERLAP:]
        shared, following = encode(overlap), encode(overlap + waiting)
        quarter = len(shared) // 4
        middle, held = 2 * quarter, len(shared) - 2 * quarter
        if not window:
            window, ids = waiting, following
        elif (
            quarter
            and not _RUN.fullmatch(overlap[-128:])
            and given < len(ids) - held
            and ids[-held - quarter :] == shared[quarter:]
            and following[: middle + quarter] == shared[: middle + quarter]
        ):
            yield ids[given:-held]
            window, ids, given, least = overlap + waiting, following, middle, 0
        else:
            # Doubling the window each time keeps the work linear.
            ids, least = encode(window := window + waiting), len(window)
        waiting = ""
    yield (encode(window + waiting) if waiting else ids)[given:]


def decode_stream(tokenizer: BaseTokenizer, parts: Iterable[list[int]]) -> Iterator[str]:
    """Yield, in parts, the text of the ids that `parts` make together.

    Decoders treat the start of a text specially, so a few earlier tokens go before each part.
    """
    before: list[int] = []
    waiting: list[int] = []

    def after_before(ids: list[int]) -> str:
        return tokenizer.decode(before + ids)[len(tokenizer.decode(before)) :]

    for part in parts:
        if cut := _last_character_start(tokenizer, waiting):
            ready, waiting = waiting[:cut], waiting[cut:]
            yield after_before(ready)
            before = ready[_last_character_start(tokenizer, ready[:-4]) :]
        waiting += part
    yield after_before(waiting)


def _last_character_start(tokenizer: BaseTokenizer, ids: list[int]) -> int:
    """The place of the last token that does not start inside a character, or 0."""
    places = reversed(range(len(ids)))
    return next((at for at in places if not b"\x80" <= tokenizer.token_bytes(ids[at]) < b"\xc0"), 0)
