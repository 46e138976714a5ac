"""The split patterns, written out as kernel code over UTF-8.

Each `end_of_...` function takes the text, where a pre-token starts and where the document ends,
and gives where the pre-token ends. Comments quote the part of the pattern that a step stands for.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from harness.bpe import classes
from harness.bpe.classes import CASELESS, HAN, LETTER, LOWER, MARK, NUMBER, OTHER, SPACE, UPPER
from harness.bpe.fast.arrays import Bytes, Int32s
from harness.bpe.fast.jit import Kernel, inlined
from harness.bpe.fast.trie import Trie, trie_of
from harness.bpe.settings import Settings

# A rule is one of these,
GPT2, NO_SPLIT, AT_WHITESPACE, AS_DEEPSEEK, AT_PIECES = range(5)
# or the sum of the ways in which its pattern differs from others of cl100k's family.
CONTRACTION_FIRST = 1 << 3
CONTRACTION_LAST = 1 << 4
CASE_SPLITS_WORDS = 1 << 5
SLASH_AFTER_SYMBOLS = 1 << 6
NEWLINE_ENDS_SPACE = 1 << 7
"""Whitespace is split after its last newline even at the end of the text."""

CL100K = CONTRACTION_FIRST
O200K = CONTRACTION_LAST | CASE_SPLITS_WORDS | SLASH_AFTER_SYMBOLS | NEWLINE_ENDS_SPACE
_RULES = {"gpt2": GPT2, "cl100k": CL100K, "o200k": O200K}

NEIGHBOUR_BITS = 1 << 21

_SYMBOL = MARK | OTHER  # [^\s\p{L}\p{N}]
_EITHER_CASE = CASELESS | MARK
BLANK, _APOSTROPHE, _SLASH, _CR, _LF = b" '/\r\n"
_D, _E, _L, _M, _R, _S, _T, _V = b"delmrstv"
_LOWER_CASE_BIT = 0x20
_LONG_S_LEAD, _LONG_S_TAIL = "\u017f".encode()


class ClassifiedText(NamedTuple):
    """Text, with the table that gives each code point's character class."""

    utf8: Bytes
    classes: Bytes


class Splitting(NamedTuple):
    """How text is split."""

    rule: int
    digits: int
    """The most digits in a pre-token, or 0 to leave numbers to the rule."""
    classes: Bytes
    user_defined: Trie = trie_of({})
    neighbours: Bytes = np.empty(0, np.uint8)
    """A Bloom filter of the characters that stand side by side in some piece."""

    def is_valid(self) -> bool:
        """Say whether splitting stays inside the arrays."""
        neighbour_bits = NEIGHBOUR_BITS if self.rule == AT_PIECES else 0
        return (
            len(self.classes) == classes.CODE_POINTS
            and 8 * len(self.neighbours) == neighbour_bits
            and self.user_defined.is_valid()
        )


class SplitState(NamedTuple):
    """What `split` reads and writes."""

    text: ClassifiedText
    splitting: Splitting
    document_ends: Int32s
    bounds: Int32s
    """Filled in: pre-token i is utf8[bounds[i]:bounds[i + 1]]."""


def splitting_of(settings: Settings) -> Splitting:
    """Give a local BPE's way of splitting."""
    rule = AT_WHITESPACE if settings.alphabet == "chars" else _RULES.get(settings.pattern, NO_SPLIT)
    return Splitting(rule, settings.digits or 0, class_table())


@cache
def class_table() -> Bytes:
    """Make the array of every code point's character class."""
    starts, kinds = classes.class_ranges()
    return np.repeat(np.array(kinds, np.uint8), np.diff([*starts, classes.CODE_POINTS]))


@Kernel
def split(state: SplitState, documents: int, _: int) -> int:
    """Find the bounds of the pre-tokens in the first `documents`, and return their number."""
    text = state.text
    rule, digits = state.splitting.rule, state.splitting.digits
    at = count = 0
    state.bounds[0] = 0
    for document in range(documents):
        end = state.document_ends[document]
        while at < end:
            kind, second = peek(text, at)
            if digits and kind == NUMBER:
                at = end_of_digits(text, second, end, digits - 1)
            elif rule == GPT2:
                at = _end_of_gpt2(text, at, end, digits)
            elif rule == NO_SPLIT:
                at = end_of_run(text, at, end, ~NUMBER) if digits else end
            elif rule == AT_WHITESPACE:
                at = end_of_run(text, at, end, SPACE if kind == SPACE else ~SPACE)
            elif kind & HAN:  # Kimi's [\p{Han}]+
                at = end_of_run(text, at, end, HAN)
            else:
                at = _end_of_cl100k_family(text, at, end, rule)
            # No table may keep it in one place, where it would write past the end of `bounds`.
            at = max(at, second)
            count += 1
            state.bounds[count] = at
    return count


@inlined
def code_point(utf8: Bytes, at: int) -> tuple[int, int]:
    """Decode the character at `at`. Return it, and where the next one starts."""
    lead = utf8[at]
    if lead < 0x80:
        return lead, at + 1
    point = (lead << 6) | (utf8[at + 1] & 0x3F)
    if lead < 0xE0:
        return point & 0x7FF, at + 2
    point = (point << 6) | (utf8[at + 2] & 0x3F)
    if lead < 0xF0:
        return point & 0xFFFF, at + 3
    point = (point << 6) | (utf8[at + 3] & 0x3F)
    return point & 0x1FFFFF, at + 4


@inlined
def peek(text: ClassifiedText, at: int) -> tuple[int, int]:
    """Give the class of the character at `at`, and where the next one starts."""
    point, after = code_point(text.utf8, at)
    return text.classes[point], after


@inlined
def end_of_run(text: ClassifiedText, at: int, end: int, wanted: int) -> int:
    """Pass over the characters of the `wanted` classes."""
    while at < end:
        kind, after = peek(text, at)
        if not kind & wanted:
            break
        at = after
    return at


@inlined
def end_of_digits(text: ClassifiedText, at: int, end: int, most: int) -> int:
    """Pass over up to `most` digits."""
    for _ in range(most):
        if at < end:
            kind, after = peek(text, at)
            at = after if kind & NUMBER else at
    return at


@inlined
def _end_of_contraction(utf8: Bytes, at: int, end: int, fold: int) -> int:
    """'s 'd 'm 't 'll 've 're, or `at` if there is none. `fold` is 0 where case matters."""
    if at + 1 >= end or utf8[at] != _APOSTROPHE:
        return at
    first = utf8[at + 1] | fold
    if (first == _S) | (first == _D) | (first == _M) | (first == _T):
        return at + 2
    if at + 2 == end:
        return at
    second = utf8[at + 2] | fold
    ll = (first == _L) & (second == _L)
    ve_or_re = ((first == _V) | (first == _R)) & (second == _E)
    long_s = (fold != 0) & (utf8[at + 1] == _LONG_S_LEAD) & (utf8[at + 2] == _LONG_S_TAIL)
    return at + 3 if ll | ve_or_re | long_s else at


@inlined
def is_newline(byte: int) -> bool:
    """Say whether a byte is CR or LF."""
    return (byte == _LF) | (byte == _CR)


@inlined
def end_of_whitespace(text: ClassifiedText, start: int, end: int, rule: int) -> int:
    """Match the alternatives for whitespace, with which every pattern ends."""
    at = last = after_newline = start
    while at < end:
        kind, after = peek(text, at)
        if kind != SPACE:
            break
        if is_newline(text.utf8[at]):
            after_newline = after
        last = at
        at = after
    if at == end and not rule & NEWLINE_ENDS_SPACE:  # \s++$
        return at
    if after_newline > start and rule != GPT2:  # \s*[\r\n]
        return after_newline
    return last if at < end and last > start else at  # \s+(?!\S)|\s


@inlined
def _end_of_gpt2(text: ClassifiedText, start: int, end: int, digits: int) -> int:
    at = _end_of_contraction(text.utf8, start, end, 0)
    if at > start:
        return at
    leading_blanks = (text.utf8[start] == BLANK) & (start + 1 < end)  # " ?"
    kind, at = peek(text, start + leading_blanks)
    if kind == SPACE:
        return end_of_whitespace(text, start, end, GPT2)
    if digits and kind == NUMBER:  # A group of digits takes no space before it.
        return start + 1
    if kind & LETTER:
        wanted = LETTER
    elif kind == NUMBER:
        wanted = NUMBER
    else:
        wanted = _SYMBOL
    return end_of_run(text, at, end, wanted)


@inlined
def _end_of_cl100k_family(text: ClassifiedText, start: int, end: int, rule: int) -> int:
    utf8 = text.utf8
    if rule & CONTRACTION_FIRST:
        at = _end_of_contraction(utf8, start, end, _LOWER_CASE_BIT)
        if at > start:
            return at
    kind, second = peek(text, start)
    if kind == NUMBER:  # \p{N}{1,3}
        return end_of_digits(text, second, end, 2)
    in_word = LETTER | MARK if rule & CASE_SPLITS_WORDS else LETTER
    has_prefix = not kind & in_word and not is_newline(utf8[start])  # [^\r\n\p{L}\p{N}]?
    word = second if has_prefix else start
    if rule & CASE_SPLITS_WORDS:
        at = _end_of_cased_word(text, word, end)
    else:
        at = end_of_run(text, word, end, LETTER)
    if at > word:
        if rule & CONTRACTION_LAST:
            return _end_of_contraction(utf8, at, end, _LOWER_CASE_BIT)
        return at
    symbols = second if utf8[start] == BLANK else start
    at = end_of_run(text, symbols, end, _SYMBOL)  # " ?[^\s\p{L}\p{N}]+"
    if at == symbols:
        return end_of_whitespace(text, start, end, rule)
    takes_slash = (rule & SLASH_AFTER_SYMBOLS) != 0
    while at < end and (is_newline(utf8[at]) | (takes_slash & (utf8[at] == _SLASH))):
        at += 1
    return at


@inlined
def _end_of_cased_word(text: ClassifiedText, start: int, end: int) -> int:
    """o200k's upper*lower+ or else upper+, in which caseless letters and marks count as both."""
    at = after_either_case = start
    kind = OTHER
    while at < end:
        kind, after = peek(text, at)
        if not kind & (UPPER | _EITHER_CASE):
            break
        at = after
        if kind != UPPER:
            after_either_case = at
    if kind == LOWER:
        at = end_of_run(text, at, end, LOWER | _EITHER_CASE)
    elif after_either_case > start:
        at = after_either_case
    return at
