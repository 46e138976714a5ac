"""The prompt-break rate equals its definition: encode every prompt, and compare the ids."""

import re

import pytest

import harness
from tests.helpers import sample

SPECS = [
    "local",
    "local,alphabet=chars",
    "local,pattern=none",
    "local,method=multiword",
    "local,method=fewest",
    "tiktoken,pattern=none",
    "hf",
    "sentencepiece",
    r"local,pattern=\S+ ?|\s",
]


@pytest.mark.parametrize("spec", SPECS)
def test_the_rate_is_that_of_encoding_every_prompt(spec):
    lines = sample("en")
    tokenizer = harness.train(spec, lines[:250], 1200)
    texts = [*lines[250:290], " two  spaces, a\nline and an end "]
    broken = [
        tokenizer.encode(text)[: len(prompt)] != prompt
        for text in texts
        for cut in re.finditer(r"(?<=\S) ", text)
        for prompt in [tokenizer.encode(text[: cut.start()])]
    ]
    (row,) = harness.cost(texts=texts, tokenizers=[tokenizer], parallel="none").tokenizers
    assert row.total.prompt_break_rate == sum(broken) / len(broken)
    assert any(broken) == bool(re.search("pattern|method", spec))


def test_text_without_spaces_has_no_rate():
    tokenizer = harness.train("local", ["猫狗"], 257)
    (row,) = harness.cost(texts=["猫狗"], tokenizers=[tokenizer], parallel="none").tokenizers
    assert row.total.prompt_break_rate is None
