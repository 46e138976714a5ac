import pickle

import pytest

import harness
from harness.corpus.document import Document
from harness.corpus.training_text import LONGEST_RUN, training_texts
from harness.errors import InputError


@pytest.mark.parametrize("unit", ["a", "猫", " ", "7", "-"])
def test_a_long_run_is_cut_and_nothing_is_lost(unit):
    text = "\u0301" + unit * (2 * LONGEST_RUN + 5) + "\u0301"
    texts, note = training_texts([text, "short"])
    assert [len(part) for part in texts] == [LONGEST_RUN + 1, LONGEST_RUN, 6, 5]
    assert "".join(texts) == text + "short"
    assert "every trainer" in note


def test_each_text_keeps_its_language_and_group_on_its_way_to_a_worker():
    long = Document("가" * (LONGEST_RUN + 1), "ko", group="news/1")
    texts, _ = pickle.loads(pickle.dumps(training_texts([long, Document("a", "en"), "b"])))
    assert texts == ["가" * LONGEST_RUN, "가", "a", "b"]
    assert texts.languages == ["ko", "ko", "en", "und"]
    assert texts.groups == ["news/1", "news/1", None, None]


def test_long_text_with_punctuation_is_left_whole():
    text = "天下大势，分久必合。" * 2000
    assert training_texts([text]) == ([text], None)


@pytest.mark.parametrize("texts", [[], [""], "one string", ["a\ud800"], [b"bytes"]])
def test_what_cannot_be_trained_on_is_refused(texts):
    with pytest.raises(InputError):
        harness.train("hf", texts, 300)
