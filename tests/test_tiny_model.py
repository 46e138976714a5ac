"""The example trains a real model on our shards."""

from pathlib import Path

import pytest

import harness
from tests.outside import corpus_texts, shared, with_torch

EXAMPLE = Path(__file__).parents[1] / "examples" / "tiny_model.py"


@pytest.mark.slow
def test_a_borrowed_vocabulary_is_clearly_worse_than_one_trained_on_the_text(tmp_path):
    corpus_texts("ko_wiki")
    harness.train_to(tmp_path / "tok", "local", "ko_wiki", vocab_size=4096, eos="<|end|>")
    printed = []
    for name, tokenizer in (("own", tmp_path / "tok"), ("other", shared("tokenizers", "minimind"))):
        harness.encode_to(tmp_path / name, tokenizer, "ko_wiki", shuffle=True)
        printed.append(with_torch(EXAMPLE, tmp_path / name).stdout.partition(" "))
    (own, _, unit), (borrowed, _, same_unit) = printed
    assert unit == same_unit == "bits per byte on val (119,894 bytes)\n"
    # An independent run of the same recipe gave 2.05 and 2.52.
    assert 1.95 < float(own) < 2.2
    assert float(borrowed) > 1.1 * float(own)
