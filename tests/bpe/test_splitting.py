"""Both splitters against tiktoken's."""

from itertools import chain, pairwise, product

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st
from tiktoken_ext import openai_public

from harness.bpe import classes
from harness.bpe import pretokens as words
from harness.bpe.fast.chunks import Chunk, as_utf8, capacity_for
from harness.bpe.fast.splitter import splitting_of
from harness.bpe.patterns import PATTERNS
from harness.bpe.settings import Settings
from tools.unicode_classes import every_character, table_text

every_pattern = pytest.mark.parametrize("pattern", ["gpt2", "cl100k", "o200k"])

# One of each class, and each character that a pattern names.
ONE_OF_EACH = "aA猫\u03011.\t \r\n/'sſ"
AWKWARD = ONE_OF_EACH + "SdDmMtTlLvVeErRǅʰ²Ⅷ😀\x00\x1c\x85\xa0\u200b\u2028\u3000\u212a’"


def engine_split(texts, pattern):
    settings = Settings(pattern)
    documents = as_utf8(texts, settings)
    chunk = Chunk(splitting_of(settings), capacity_for(documents))
    bounds = chunk.bounds[: chunk.split_documents(documents, settings) + 1].tolist()
    joined = b"".join(documents)
    return [joined[start:end] for start, end in pairwise(bounds)]


def assert_split_as_tiktoken_does(texts, pattern):
    """tiktoken shows only ids, so give it a token for each expected piece and each two in a row.

    If it cuts inside a piece it cannot give that piece. If it misses a cut it joins the two.
    """
    pieces = engine_split(texts, pattern)
    plain = chain.from_iterable(words.split(text, Settings(pattern)) for text in texts)
    assert [piece.encode() for piece in plain] == pieces
    tokens = {*(bytes([byte]) for byte in range(256)), *pieces, *map(b"".join, pairwise(pieces))}
    by_id = list(tokens)
    ranks = {token: id for id, token in enumerate(by_id)}
    theirs = tiktoken.Encoding(
        "split", pat_str=PATTERNS[pattern], mergeable_ranks=ranks, special_tokens={}
    )
    assert [by_id[id] for text in texts for id in theirs.encode_ordinary(text)] == pieces


@pytest.mark.parametrize(
    ("pattern", "name"), [("gpt2", "r50k_base"), ("cl100k", "cl100k_base"), ("o200k", "o200k_base")]
)
def test_the_patterns_are_tiktokens(pattern, name, monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *args, **options: {})
    assert PATTERNS[pattern] == getattr(openai_public, name)()["pat_str"]


def test_the_class_of_every_character_is_tiktokens():
    assert classes.TABLE.read_text().splitlines() == table_text().splitlines(), (
        "run python -m tools.unicode_classes"
    )


def test_only_the_long_s_folds_into_a_contraction():
    ranks = {bytes([byte]): byte for byte in range(256)}
    folding = tiktoken.Encoding(
        "", pat_str="(?i:[sdmtlver])", mergeable_ranks=ranks, special_tokens={}
    )
    assert folding.decode(folding.encode_ordinary(every_character())) == "DELMRSTVdelmrstvſ"


@pytest.mark.slow
@every_pattern
def test_all_of_unicode_in_a_row(pattern):
    text = every_character()
    assert_split_as_tiktoken_does([text[at : at + 999] for at in range(0, len(text), 999)], pattern)


@every_pattern
def test_both_ends_of_every_class_range_in_context(pattern):
    starts, _ = classes.class_ranges()
    edges = map(chr, sorted({*range(256), *starts, *(start - 1 for start in starts[1:])}))
    texts = [f"a{c}a A{c}Aa 1{c}1 .{c}. {c}{c}\n{c}a'{c}a" for c in edges if c != "\udfff"]
    assert_split_as_tiktoken_does(texts, pattern)


@every_pattern
def test_every_short_arrangement_of_the_classes(pattern):
    texts = ["".join(letters) for n in range(5) for letters in product(ONE_OF_EACH, repeat=n)]
    assert_split_as_tiktoken_does(texts, pattern)


@every_pattern
def test_every_contraction(pattern):
    parts = product(["", "a", "A", " "], "'", AWKWARD, ["", *"lLeEa"])
    assert_split_as_tiktoken_does(list(map("".join, parts)), pattern)


@every_pattern
@given(st.lists(st.text(AWKWARD) | st.text(" \n\ta") | st.text("aA猫\u030112") | st.text()))
def test_arbitrary_text(pattern, texts):
    assert_split_as_tiktoken_does(texts, pattern)
