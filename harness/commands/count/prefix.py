"""Truncating a text to a budget of tokens, by counts alone, so that it needs no ids."""

from collections.abc import Callable, Iterator
from itertools import takewhile

import regex

from harness.base.text import require_unicode
from harness.commands.count.strings import check_budget, counter_for
from harness.study.tokenizers import DEFAULT_COUNTER, GivenTokenizer

Count = Callable[[str], int]

# Adding characters can take tokens away, but hardly ever further ahead than a long word.
_REACH = 24
_GRAPHEME = regex.compile(r"\X")


def truncate(text: str, max_tokens: int, tokenizer: GivenTokenizer = DEFAULT_COUNTER) -> str:
    """Return the longest prefix of a text that it finds within a budget of tokens.

        harness.truncate("tea for two, and two for tea", 3)  # "tea for two"

    It never splits a character or a grapheme, such as an emoji with a skin tone. Like
    `count_tokens`, it counts the text alone, with no BOS or EOS.

    Args:
        text: Any text. One that fits is returned whole.
        max_tokens: The most tokens that the prefix may take.
        tokenizer: A spec, a path, a name such as `claude-sonnet-4-5`, or a tokenizer object.
    """
    require_unicode(text)
    check_budget(max_tokens)
    count = counter_for(tokenizer).count
    end, tokens = _near_the_budget(text, max_tokens, count)
    if end == len(text):
        return text
    # The last few words show what an ending adds, and are quicker to count than the whole prefix.
    tail = max(end - 2 * _REACH, 0)
    room = max_tokens - tokens + count(text[tail:end])
    for stop in reversed(list(_grapheme_ends(text, end + _REACH))):
        if count(text[tail:stop]) <= room and count(text[:stop]) <= max_tokens:
            return text[:stop]
    return ""


def _near_the_budget(text: str, max_tokens: int, count: Count) -> tuple[int, int]:
    """Find a prefix that fits and is nearly the longest. Return its length and its tokens."""
    short = short_tokens = 0
    long = min(max_tokens + _REACH, len(text))
    long_tokens = count(text[:long])
    while long_tokens <= max_tokens:
        if long == len(text):
            return long, long_tokens
        short, short_tokens = long, long_tokens
        long = min(2 * long, len(text))
        long_tokens = count(text[:long])
    while long - short > _REACH // 4:
        # Tokens grow almost in step with length. The bounds limit what an uneven text can waste.
        share = (max_tokens + 0.5 - short_tokens) / (long_tokens - short_tokens)
        step = (long - short) * min(max(share, 0.05), 0.95)
        middle = short + max(int(step), 1)
        tokens = count(text[:middle])
        if tokens <= max_tokens:
            short, short_tokens = middle, tokens
        else:
            long, long_tokens = middle, tokens
    return short, short_tokens


def _grapheme_ends(text: str, last: int) -> Iterator[int]:
    ends = (grapheme.end() for grapheme in _GRAPHEME.finditer(text))
    return takewhile(lambda end: end <= last, ends)
