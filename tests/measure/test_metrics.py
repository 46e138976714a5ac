"""Each metric against a value worked by hand."""

import math
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.corpus.document import Document, MemoryShard
from harness.measure.audit import audit
from harness.measure.meter import Meter
from harness.measure.metrics import metrics_of, renyi_efficiency
from harness.measure.premium import gini
from harness.measure.tally import median, percentile, total_of
from tests.helpers import sample
from tests.outside import encoding, pretrained


def tally(tok, texts, first_line=1):
    documents = (Document(text, "xx", "file", line) for line, text in enumerate(texts, first_line))
    return Meter(lambda: tok).measure(MemoryShard.of(tuple(documents)))["xx"]


def measure(tok, *texts):
    return metrics_of(tally(tok, texts), tok.vocab_size, seed=0)


@pytest.fixture(scope="module")
def tiny():
    """Bytes, and ab=256, " ab"=257."""
    return harness.train("local", ["ab ab"], 258)


def test_ratios_are_of_sums(tiny):
    # ab |␣ab| . | ␣ | c | d, and 猫 in three bytes
    figures = measure(tiny, "ab ab. cd", "猫")
    assert (figures.documents, figures.chars, figures.bytes, figures.tokens) == (2, 10, 12, 9)
    assert (figures.tokens_per_char, figures.bytes_per_token) == (9 / 10, 12 / 9)
    assert figures.fragment_rate == 3 / 9
    assert figures.vocabulary_use == 9 / 258
    assert figures.renyi_efficiency == pytest.approx(math.log2(9) / math.log2(258))
    assert (figures.roundtrip_rate, figures.lost_chars, figures.unk_rate) == (1, 0, 0)


def test_fertility_and_whole_words(tiny):
    # Four words and a dash in 2 + 1 + 3 + 2 + 3 tokens. ab and "ab." are whole; cd and é are not.
    figures = measure(tiny, "ab ab. cd -", "é ")
    assert figures.fertility == 11 / 5
    assert figures.whole_word_rate == 2 / 4


def test_words_are_blank_for_text_without_spaces(tiny):
    figures = measure(tiny, "今天 天气很好")
    assert figures.fertility is figures.whole_word_rate is None


def test_whole_words_of_a_lossy_tokenizer_come_from_offsets():
    # tea | , | token ##ization | [UNK] | hello
    bert = pretrained("hf:sentence-transformers/all-MiniLM-L6-v2")
    figures = measure(bert, "Tea,  tokenization ꙮ", "hello")
    assert (figures.whole_word_rate, figures.unk_rate) == (2 / 4, 1 / 6)


def test_text_that_nfc_composes_has_the_whole_words_of_the_composed_text():
    # Both forms give the same ids: é | ␣café | ␣ | x | z | q
    tok = harness.train("hf,normalize=nfc", ["é café"] * 9, 261)
    assert measure(tok, unicodedata.normalize("NFD", "é café xzq")).whole_word_rate == 2 / 3


def test_whole_words_agree_with_a_plain_count():
    library = encoding("o200k_base")
    whole = words = 0
    for text in sample("ko"):
        tokens = library.decode_tokens_bytes(library.encode(text))
        boundaries = set(np.cumsum([len(token) for token in tokens]).tolist())
        start = 0
        for word in text.split(" "):
            letters = [at for at, character in enumerate(word) if character.isalnum()]
            if letters:
                first = start + len(word[: letters[0]].encode())
                end = start + len(word[: letters[-1] + 1].encode())
                words += 1
                whole += boundaries.isdisjoint(range(first + 1, end))
            start += len(word.encode()) + 1
    assert (
        measure(pretrained("tiktoken:o200k_base"), *sample("ko")).whole_word_rate == whole / words
    )


def test_renyi_efficiency():
    # (3/4)^2.5 + (1/4)^2.5 = 0.518389; its log2 over -1.5 is 0.631928; log2(4) = 2
    assert renyi_efficiency(np.array([3, 1]), 4) == pytest.approx(0.315964, abs=1e-6)


def test_gini():
    assert gini([2, 2, 2]) == 0
    assert gini([1, 2, 3]) == pytest.approx(8 / (2 * 3 * 6))


def test_median_and_percentile():
    assert (median(Counter([1, 2, 9])), median(Counter([1, 2, 5, 9]))) == (2, 3.5)
    assert (percentile(Counter(range(1, 101)), 95), percentile(Counter([4, 7]), 95)) == (95, 7)


def test_the_audit_sorts_tokens_by_script():
    with pytest.warns(UserWarning, match="maximum"):
        tok = harness.train("local,pattern=none", ["가", "猫", "a猫"], 300, special=["<s>"])
    found = audit(tok)
    counts = {script: count for script, count in found.tokens_by_script.items() if count}
    # 52 of the 128 ASCII bytes are letters. 가 and 猫 each pass through a two-byte fragment.
    assert counts == {
        "Latin": 52,
        "no letters": 76,
        "fragment": 130,
        "Hangul": 1,
        "Han": 1,
        "mixed scripts": 1,
        "special": 1,
    }
    assert (found.hangul_syllables, found.han_characters) == (1, 1)


@pytest.mark.slow
@settings(max_examples=20)
@given(order=st.permutations(range(4)))
def test_tallies_add_up_in_any_order(order):
    tok, texts = harness.train("local,alphabet=chars", sample("ko")[:50], 600), sample("ko")[:240]
    summed = total_of(tally(tok, texts[60 * n : 60 * n + 60], 60 * n + 1) for n in order)
    whole = tally(tok, texts)
    assert metrics_of(summed, 600, 0) == metrics_of(whole, 600, 0)
    assert (summed.loss, summed.longest, summed.lengths) == (
        whole.loss,
        whole.longest,
        whole.lengths,
    )
