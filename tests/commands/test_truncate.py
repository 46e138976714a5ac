"""`truncate`, against trying every prefix with the library itself."""

import unicodedata

import pytest

import harness
from harness.errors import InputError
from tests.helpers import sample
from tests.outside import encoding, pretrained

GRAPHEMES = [
    *("👨‍👩‍👧‍👦", "🇰🇷", "🇯🇵", "👍🏽", "1️⃣", "e\u0301", "\r\n", "क्षि", "똠", "𠮷", " "),
    unicodedata.normalize("NFD", "한"),
]


def tokens(text):
    return len(encoding("o200k_base").encode_ordinary(text))


def longest(prefixes, budget, count=tokens):
    return max((prefix for prefix in prefixes if count(prefix) <= budget), key=len)


def prefixes_of(parts):
    return ["".join(parts[:end]) for end in range(len(parts) + 1)]


@pytest.mark.parametrize("language", ["ko", "zh-Hans", "en"])
def test_it_is_the_longest_prefix_that_fits(language):
    texts = sample(language)[:8]
    assert texts
    for number, text in enumerate(texts):
        budget = 5 * number
        expected = longest(prefixes_of(text[:300]), budget)
        assert harness.truncate(text, budget) == expected


def test_no_grapheme_is_split():
    parts = GRAPHEMES * 2
    text = "".join(parts)
    for budget in range(tokens(text) + 1):
        assert harness.truncate(text, budget) == longest(prefixes_of(parts), budget)


def test_claude_needs_no_ids():
    count = pretrained("claude-3").count
    text = sample("ko")[0][:60]
    for budget in (0, 1, 17, 40):
        expected = longest(prefixes_of(text), budget, count)
        assert harness.truncate(text, budget, "claude-sonnet-4-5") == expected


def test_an_uneven_text_is_filled_to_its_budget():
    text = " " * 20_000 + "똠" * 20_000
    budget = tokens(text[:20_100])
    assert harness.truncate(text, budget) == text[:20_100]


def test_a_text_that_fits_stays_whole_and_a_tokenizer_may_be_an_object():
    assert harness.truncate("tea for two", 3, encoding("o200k_base")) == "tea for two"
    assert harness.truncate("", 0) == ""
    assert harness.truncate("tea for two", 4, "tiktoken:o200k_base,factor=2") == "tea for"


@pytest.mark.parametrize(
    ("text", "budget", "message"),
    [(None, 1, "must be a str"), ("\ud83d", 1, "lone surrogate"), ("a", 1.5, "cannot be 1.5")],
)
def test_bad_input_is_refused(text, budget, message):
    with pytest.raises(InputError, match=message):
        harness.truncate(text, budget)
