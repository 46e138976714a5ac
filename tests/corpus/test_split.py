from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.corpus.document import Document, MemoryShard, ReadLog
from harness.corpus.named import named_documents
from harness.corpus.split import Selection, assign_parts, sample_within
from harness.corpus.survey import survey_shard
from harness.errors import InputError


def keys_of(documents):
    return survey_shard(MemoryShard.of(tuple(documents)), keep_keys=True).keys[0]


def parts_of(documents, seed=42):
    return assign_parts(keys_of(documents), seed)[0].tolist()


def lines(count, language="en", **fields):
    return [Document(f"{language} line {number}", language, **fields) for number in range(count)]


def test_the_shares_are_rounded_down():
    assert Counter(parts_of(lines(32_033))) == {0: 25_626, 1: 3203, 2: 3204}


def test_guessed_languages_do_not_add_up_their_rounding():
    sizes = {"ko": 31_000, "zh": 517, "ja": 509, "und-Latn": 5, "und": 2}
    documents = [d for tag, count in sizes.items() for d in lines(count, tag, guessed=True)]
    assert Counter(parts_of(documents)) == {0: 25_626, 1: 3203, 2: 3204}


def test_only_the_seed_and_the_content_decide():
    documents = lines(200)
    moved = [document._replace(path="other", line=7) for document in reversed(documents)]
    assert parts_of(moved) == parts_of(documents)[::-1]
    assert parts_of(documents, seed=1) != parts_of(documents)


def test_every_language_reaches_every_part():
    documents = lines(1000) + lines(3, "ko")
    assert sorted(parts_of(documents)[1000:]) == [0, 1, 2]


def test_an_article_stays_with_its_translations():
    documents = named_documents("sample")
    sides = defaultdict(set)
    for document, part in zip(documents, parts_of(documents), strict=True):
        sides[document.group].add(part)
    assert Counter(map(tuple, sides.values())) == {(0,): 24, (1,): 3, (2,): 3}


@given(
    st.lists(st.tuples(st.integers(0, 30), st.sampled_from("ab"), st.integers(0, 15)), min_size=1)
)
def test_a_repeat_is_never_on_two_sides(rows):
    documents = [
        Document(f"t{text}", tag, group=f"g{group}" if group else None) for text, tag, group in rows
    ]
    sides = {(d.text, part) for d, part in zip(documents, parts_of(documents), strict=True)}
    assert len(sides) == len({document.text for document in documents})


def test_a_shared_greeting_does_not_join_all_conversations():
    documents = [
        Document(text, "en", group=f"chat {n}") for n in range(100) for text in ("hi", f"q{n}")
    ]
    parts, moved = assign_parts(keys_of(documents), 42)
    assert Counter(parts[1::2].tolist()) == {0: 80, 1: 10, 2: 10}
    assert (set(parts[::2].tolist()), moved) == ({0}, 20)


def test_the_training_sample_is_seeded_and_within_its_size():
    keys = keys_of(Document(f"{number:010}", "en") for number in range(100))
    train = np.arange(100) < 80
    sample = sample_within(keys, train, 305, seed=1)
    assert sample.sum() == (sample & train).sum() == 30
    assert (sample == sample_within(keys, train, 305, seed=1)).all()
    assert (sample != sample_within(keys, train, 305, seed=2)).any()


@pytest.mark.parametrize("surveyed", [2, 4])
def test_a_file_that_changed_between_passes_is_noticed(surveyed):
    selection = Selection(MemoryShard.of(tuple(lines(3))), np.ones(surveyed, bool))
    with pytest.raises(InputError, match="changed"):
        list(selection.documents(ReadLog()))
