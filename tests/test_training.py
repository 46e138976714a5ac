import pytest

import harness
from harness.errors import InputError
from harness.training import LONGEST_RUN, training_texts


@pytest.mark.parametrize("unit", ["a", "猫", " ", "7", "-"])
def test_a_long_run_is_cut_and_nothing_is_lost(unit):
    text = "\u0301" + unit * (2 * LONGEST_RUN + 5) + "\u0301"
    pieces, note = training_texts([text, "short"])
    assert [len(piece) for piece in pieces] == [LONGEST_RUN + 1, LONGEST_RUN, 6, 5]
    assert "".join(pieces) == text + "short"
    assert "every trainer" in note


def test_long_text_with_punctuation_is_left_whole():
    text = "天下大势，分久必合。" * 2000
    assert training_texts([text]) == ([text], None)


@pytest.mark.parametrize("texts", [[], [""], "one string", ["a\ud800"], [b"bytes"]])
def test_what_cannot_be_trained_on_is_refused(texts):
    with pytest.raises(InputError):
        harness.train("hf", texts, 300)
