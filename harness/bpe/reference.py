"""The textbook version behind the same calls as the fast engine, which must equal it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.bpe import textbook
from harness.bpe.model import Model, Settings
from harness.bpe.ties import tie_rule
from harness.bpe.words import spell, split, untrained


def train(texts: Sequence[str], vocab_size: int, settings: Settings) -> Model:
    base = untrained(texts, settings)
    wanted = base.merges_within(vocab_size)
    weights = Counter(word for text in texts for word in split(text, settings))
    merges = learn(base, spell(weights, base), list(weights.values()), wanted)
    return replace(base, merges=tuple(merge.pair for merge in merges))


def encode(model: Model, text: str) -> list[int]:
    words = spell(split(text, model.settings), model)
    for merge in textbook.encode(words, model.merges, model.base_size):
        words = merge.words
    return [id for word in words for id in word]


def learn(
    base: Model, words: list[textbook.Word], weights: Sequence[int], wanted: int
) -> Iterator[textbook.Merge]:
    """At most `wanted` merges, under the settings of an untrained model."""
    merges = textbook.learn(
        words, weights, base.tokens, tie_rule(base), base.settings.min_frequency
    )
    return (merge for _, merge in zip(range(wanted), merges, strict=False))
