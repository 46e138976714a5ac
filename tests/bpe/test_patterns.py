"""The recipe options: the fast engine equals the readable version, which equals the libraries."""

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.bpe import engine, reference
from harness.bpe.patterns import PATTERNS, described, expression, for_tokenizers
from harness.bpe.pretokens import split
from harness.bpe.settings import TIE_BREAKS, Settings
from harness.errors import InputError
from tests.bpe import strategies

texts = st.one_of(strategies.texts, st.text("12²３ a'\n.ﬁe\u0301", max_size=30))
recipes = st.one_of(
    st.fixed_dictionaries(
        {"pattern": st.sampled_from(list(PATTERNS)), "digits": st.sampled_from([None, 1, 3])}
    ),
    st.fixed_dictionaries({"pattern": st.sampled_from([r" ?\S+|\s", r"(?s).{1,3}"])}),
)


@settings(max_examples=300)
@given(
    st.lists(texts, max_size=4),
    texts,
    recipes,
    st.sampled_from([None, 2, 3, 5]),
    st.sampled_from([None, "nfc", "nfkc"]),
    st.sampled_from(TIE_BREAKS),
)
def test_the_engine_equals_the_reference(corpus, text, recipe, longest, form, ties):
    chosen = Settings(**recipe, max_token_length=longest, normalize=form, tie_break=ties)
    model = engine.train(corpus, 290, chosen)
    assert model == reference.train(corpus, 290, chosen)
    assert engine.Encoder(model).encode(text) == reference.encode(model, text)
    assert max(map(len, model.tokens)) <= (longest or 10**6)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_digits_are_grouped_from_the_left_and_stand_alone(pattern):
    assert split("a 12345.", Settings(pattern, digits=1))[-6:] == [*"12345."]
    assert split("a 12345.", Settings(pattern, digits=3))[-3:] == ["123", "45", "."]


@pytest.mark.parametrize("pattern", ["gpt2", "cl100k", "o200k"])
@given(texts)
def test_a_pasted_pattern_splits_as_its_name_does(pattern, text):
    assert split(text, Settings(PATTERNS[pattern])) == split(text, Settings(pattern))


def test_a_pattern_is_known_in_either_syntax():
    assert described(for_tokenizers(PATTERNS["cl100k"])) == "cl100k"
    assert described(expression("o200k", 1)) == "o200k with digits=1"
    assert described(r"[\s\S]+") == described(None) == "none"
    assert regex.findall(described(r"\w+|\W"), "a b") == ["a", " ", "b"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pattern": r"\w+|\s+"}, "drops text"),
        ({"pattern": r"\S+|."}, r"matches '\\n"),
        ({"pattern": "[^猫]+"}, "猫"),
        ({"pattern": "(a"}, "not a regular expression"),
        ({"pattern": "o200"}, "Did you mean o200k"),
        ({"pattern": "(?s).", "digits": "1"}, "named pattern"),
        ({"digits": "2"}, "1, 3"),
        ({"max_token_length": "1"}, "2 or more"),
        ({"max_token_length": "4", "alphabet": "chars"}, "alphabet=chars"),
    ],
)
def test_a_senseless_recipe_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Settings.from_options(options)
