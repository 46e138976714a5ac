"""Multi-word BPE: learn tokens within words first, and then tokens that span several.

After SuperBPE (Liu et al. 2025). The result is an ordinary BPE that does not split its text.
"""

from collections.abc import Callable
from dataclasses import replace

from harness.bpe.methods import parity
from harness.bpe.methods.damping import MergeRule
from harness.bpe.methods.grouped_text import GroupedText
from harness.bpe.model import Model
from harness.bpe.settings import Settings

SHARE_WITHIN_WORDS = 0.8

Grow = Callable[[Model, GroupedText, int, MergeRule], Model]


def train(
    text: GroupedText,
    vocab_size: int,
    settings: Settings,
    rule: MergeRule,
    grow: Grow = parity.grow,
) -> Model:
    """Train under the settings' pattern, and then without it. `grow` does the merging."""
    # A word that occurs once is worth less than a phrase that recurs.
    recurring = rule._replace(min_frequency=max(rule.min_frequency, 2))
    words = grow(Model(settings, ()), text, int(SHARE_WITHIN_WORDS * vocab_size), recurring)
    unsplit = replace(words, settings=replace(settings, pattern="none"))
    return grow(unsplit, text, vocab_size, rule)
