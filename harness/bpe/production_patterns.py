"""The production tokenizers' split patterns, as rules and tables for the kernels.

Each library is asked for its character classes, so the kernels follow its version of Unicode.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from harness.base.characters import code_points
from harness.bpe.classes import CLASSES, CODE_POINTS, HAN, LETTER, MARK, OTHER
from harness.bpe.fast.arrays import Bytes
from harness.bpe.fast.splitter import (
    AS_DEEPSEEK,
    CL100K,
    CONTRACTION_LAST,
    GPT2,
    NEWLINE_ENDS_SPACE,
    O200K,
    SLASH_AFTER_SYMBOLS,
    Splitting,
)

Matcher = Callable[[str, str], str]
"""Takes the members of a character class and a text, and keeps the characters of that class."""

# Unicode has no plans for planes 4 to 13, and the last two are for private use.
_RANGES_IN_USE = (range(0xD800), range(0xE000, 0x40000), range(0xE0000, 0xE1000))


def matched_by_tiktoken(members: str, text: str) -> str:
    """Keep the characters of a class. tiktoken drops what its pattern does not match."""
    import tiktoken

    ranks = {bytes([byte]): byte for byte in range(256)}
    pattern = f"[{members}]{{1,16}}"
    encoding = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return bytes(encoding.encode_ordinary(text)).decode()


def matched_by_tokenizers(members: str, text: str) -> str:
    """Keep the characters of a class."""
    from tokenizers import Regex, normalizers

    return str(normalizers.Replace(Regex(f"[^{members}]+"), "").normalize_str(text))


def _usual(rule: int, matcher: Matcher, digits: int = 0) -> Splitting:
    return Splitting(rule, digits, _class_table(matcher))


def _kimi(matcher: Matcher) -> Splitting:
    """Han characters are no part of a word here, but some are still numbers or symbols."""
    classes = _class_table(matcher).copy()
    han = _points_of(r"\p{Han}", matcher)
    classes[han[classes[han] == MARK]] = OTHER
    classes[han] = classes[han] & ~np.uint8(LETTER) | HAN
    return Splitting(O200K & ~SLASH_AFTER_SYMBOLS, 0, classes)


def _deepseek(matcher: Matcher) -> Splitting:
    classes = _class_table(matcher) & ~np.uint8(OTHER)
    classes[_points_of(r"\p{P}\p{S}", matcher)] = OTHER
    classes[_points_of("\u4e00-\u9fa5\u3040-\u30ff", matcher)] |= HAN
    return Splitting(AS_DEEPSEEK, 0, classes)


@cache
def _class_table(matcher: Matcher) -> Bytes:
    table = np.full(CODE_POINTS, OTHER, np.uint8)
    for bit, members in CLASSES.values():
        table[_points_of(members, matcher)] = bit
    return table


def _points_of(members: str, matcher: Matcher) -> np.ndarray:
    points = np.concatenate([np.arange(each.start, each.stop) for each in _RANGES_IN_USE])
    return code_points(matcher(members, points.astype("<u4").tobytes().decode("utf-32-le")))


# Each is known by the digest of a rank table's pattern, or of a tokenizer.json's pre-tokenizer.
BY_PATTERN: dict[str, Callable[[Matcher], Splitting]] = {
    "0448ae0cb985ec42": partial(_usual, GPT2),
    "5057cad97c5f3171": partial(_usual, CL100K),
    "0d1134dc2ca9c9dc": partial(_usual, O200K),
    "acbe78e81cbb98a0": partial(_usual, CL100K | NEWLINE_ENDS_SPACE),  # Llama 3
    "82259c5741b1dc91": partial(_usual, O200K & ~CONTRACTION_LAST, digits=1),  # Tekken
    "53b8a239a0b13071": _kimi,
}
BY_PRE_TOKENIZER: dict[str, Callable[[Matcher], Splitting]] = {
    "d2413f27facd0746": partial(_usual, GPT2),
    "51e120dac4d70f39": partial(_usual, CL100K | NEWLINE_ENDS_SPACE, digits=1),  # Qwen
    "26992898c4c0615f": _deepseek,
}
