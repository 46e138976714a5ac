r"""DeepSeek's three split patterns, each of which splits the parts that the one before left.

The first isolates \p{N}{1,3}, and the second runs of Han and kana. Comments quote the third.
"""

from harness.bpe.classes import HAN, LETTER, MARK, NUMBER, OTHER, SPACE
from harness.bpe.fast.jit import Kernel, inlined
from harness.bpe.fast.splitter import (
    BLANK,
    NEWLINE_ENDS_SPACE,
    ClassifiedText,
    SplitState,
    end_of_digits,
    end_of_run,
    end_of_whitespace,
    is_newline,
    peek,
)

_IN_WORD = LETTER | MARK
_A, _Z = b"az"


@Kernel
def split_as_deepseek(state: SplitState, documents: int, _: int) -> int:
    r"""Do as `split` does. In this class table, OTHER is only \p{P} and \p{S}."""
    text = state.text
    at = count = 0
    state.bounds[0] = 0
    for document in range(documents):
        end = state.document_ends[document]
        part_end = at
        while at < end:
            kind, second = peek(text, at)
            if kind & NUMBER:
                at = end_of_digits(text, second, end, 2)
            else:
                if at >= part_end:
                    part_end = _end_of_part(text, at, end)
                at = max(_end_of_match(text, at, part_end), second)
            count += 1
            state.bounds[count] = at
    return count


@inlined
def _end_of_part(text: ClassifiedText, at: int, end: int) -> int:
    """Pass over Han and kana, or else over all that is neither of them and no number."""
    first, at = peek(text, at)
    while at < end:
        kind, after = peek(text, at)
        if (kind ^ first) & (HAN | NUMBER):
            break
        at = after
    return at


@inlined
def _end_of_match(text: ClassifiedText, start: int, end: int) -> int:
    utf8 = text.utf8
    kind, second = peek(text, start)
    at = second
    if kind & OTHER and utf8[start] < 0x80:  # ASCII punctuation, and then [A-Za-z]+
        while at < end and _A <= utf8[at] | 0x20 <= _Z:
            at += 1
    elif not (kind & OTHER or is_newline(utf8[start])):  # [^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+
        at = end_of_run(text, second, end, _IN_WORD)
    if at > second or kind & _IN_WORD:
        return at
    symbols = second if utf8[start] == BLANK else start
    at = end_of_run(text, symbols, end, OTHER)  # " ?[\p{P}\p{S}]+[\r\n]*"
    if at > symbols:
        while at < end and is_newline(utf8[at]):
            at += 1
        return at
    if kind & SPACE:
        return end_of_whitespace(text, start, end, NEWLINE_ENDS_SPACE)
    # What nothing matches stays together, but a word takes the last character of it.
    at, last = second, start
    while at < end:
        kind, after = peek(text, at)
        if kind & ~HAN:
            return last if kind & _IN_WORD else at
        at, last = after, at
    return at
