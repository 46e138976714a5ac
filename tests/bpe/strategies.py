"""Texts from small alphabets, so that ties, overlaps and repeats are common."""

from hypothesis import strategies as st

from harness.bpe.settings import Settings

ALPHABETS = ["a", "ab", "ab ", "abcde  ", "aAb 's\n\r1/.", "猫狗é😀 \u0301", "a\x01\xad\x7f!< "]

small_texts = st.sampled_from(ALPHABETS).flatmap(lambda letters: st.text(letters, max_size=50))
# Past the length at which the encoder changes its method.
long_runs = st.builds(
    lambda unit, times: unit * times, st.text("ab猫", max_size=5), st.integers(1, 90)
)
texts = st.one_of(small_texts, small_texts, long_runs, st.text(max_size=20))
corpora = st.lists(texts, max_size=4)


def settings(**fixed):
    return st.builds(
        Settings,
        min_frequency=st.sampled_from([1, 1, 2, 3]),
        special=st.sampled_from([(), ("<s>", "ab")]),
        **{name: st.just(value) for name, value in fixed.items()},
    )
