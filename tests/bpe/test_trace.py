"""Examples worked by hand."""

import pytest

import harness
from harness.bpe import engine, reference
from harness.bpe.settings import Settings
from harness.bpe.steps import trace_encode, trace_text, trace_words
from harness.errors import InputError

UNSPLIT = Settings(pattern="none")
CHARS = Settings(alphabet="chars")
WORDS = [("low", 5), ("lower", 2), ("newest", 6), ("widest", 3)]


@pytest.mark.parametrize(
    ("text", "merges", "ids"),
    [
        ("aaabdaaabac", [(97, 97), (256, 97), (257, 98)], [258, 100, 258, 97, 99]),
        ("aaabdaaabac", [(97, 97), (256, 97), (257, 98), (258, 100)], [259, 258, 97, 99]),
        ("ababa", [(97, 98), (256, 256)], [257, 97]),
        ("AAA", [(65, 65)], [256, 65]),
        (
            "ABCDCDABCDCDE",
            [(67, 68), (65, 66), (257, 256), (258, 256), (259, 259), (260, 69)],
            [261],
        ),
        ("", [], []),
    ],
)
def test_merges_and_ids_in_every_version(text, merges, ids):
    model = trace_text(text, len(merges), UNSPLIT).model
    assert list(model.merges) == merges
    assert engine.train([text], 256 + len(merges), UNSPLIT) == model
    assert reference.train([text], 256 + len(merges), UNSPLIT) == model
    assert list(trace_encode(model, text).ids) == ids
    assert engine.Encoder(model).encode(text) == reference.encode(model, text) == ids
    assert model.decode(ids) == text


def test_a_round_shows_its_counts_and_ties():
    first, second, _ = trace_text("aaabdaaabac", 3, UNSPLIT).rounds
    once = [((98, 100), 1), ((100, 97), 1), ((98, 97), 1), ((97, 99), 1)]
    assert list(first.counts) == [((97, 97), 4), ((97, 98), 2), *once]
    assert (first.tied, first.id, first.count, first.replaced) == (((97, 97),), 256, 4, 2)
    assert first.sequences == ((256, 97, 98, 100, 256, 97, 98, 97, 99),)
    assert second.tied == ((256, 97), (97, 98))


def test_running_out_is_reported():
    assert not trace_text("aaabdaaabac", 7, UNSPLIT).ran_out
    trace = trace_text("aaabdaaabac", 10**30, UNSPLIT)
    assert (len(trace.rounds), trace.ran_out) == (7, True)


@pytest.mark.parametrize(
    ("tie_break", "pair"), [("first", b"mz"), ("last", b" c"), ("greatest", b"zb"), ("hf", b"b ")]
)
def test_each_tie_rule(tie_break, pair):
    settings = Settings(pattern="none", tie_break=tie_break)
    assert trace_text("mzb c", 1, settings).model.merges == (tuple(pair),)


def test_last_goes_by_first_occurrence():
    settings = Settings(pattern="none", tie_break="last")
    assert trace_text("ab-cd+cd*ab", 1, settings).model.merges == (tuple(b"cd"),)


@pytest.mark.parametrize(
    ("text", "ids"),
    [("aab", (256, 98)), ("baaa", (98, 257)), ("aaab", (258,)), ("é猫", (195, 169, 231, 140, 171))],
)
def test_new_text(text, ids):
    model = trace_text("aaabdaaabac", 3, UNSPLIT).model
    assert trace_encode(model, text).ids == ids
    assert engine.Encoder(model).encode(text) == list(ids)


def test_encoding_steps_come_in_rank_order_across_pre_tokens():
    model = trace_text("ab ab cd", 3, Settings()).model
    assert model.merges == ((97, 98), (32, 256), (32, 99))
    encoding = trace_encode(model, " c ab ab")
    assert encoding.start == tuple(b" c ab ab")
    assert [(step.id, step.replaced) for step in encoding.steps] == [(256, 2), (257, 2), (258, 1)]
    assert encoding.steps[-1].ids == encoding.ids == (258, 257, 257)


def test_words_with_counts():
    trace = trace_words(WORDS, 9, CHARS)
    model = trace.model
    merged = ["+".join(map(model.token_label, pair)) for pair in model.merges]
    assert " ".join(merged) == "e+s es+t est+</w> l+o lo+w n+e ne+w new+est</w> low+</w>"
    assert trace.weights == (5, 2, 6, 3)
    assert (trace.rounds[0].count, trace.rounds[0].replaced) == (9, 9)
    text = " ".join(word for word, count in WORDS for _ in range(count))
    assert engine.train([text], model.vocab_size, CHARS) == model
    for word, labels in (("lowest", "low est</w>"), ("powest", "<unk> o w est</w>")):
        assert " ".join(map(model.token_label, trace_encode(model, word).ids)) == labels


@pytest.mark.parametrize(
    ("words", "merges"), [([("a", 0)], 1), ([("", 1)], 1), ([("a b", 1)], 1), ([("a", 1)], -1)]
)
def test_bad_requests_are_refused(words, merges):
    with pytest.raises(InputError):
        trace_words(words, merges, CHARS)


def test_one_special_token_may_be_given_as_a_string():
    assert harness.trace("aa", 1, special="<s>").settings.special == ("<s>",)
