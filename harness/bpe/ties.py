"""Which pair to merge when several are equally frequent."""

from collections.abc import Callable, Sequence

from harness.bpe.model import Model, Pair

TieRule = Callable[[Sequence[Pair], Sequence[bytes]], Pair]
"""Picks from the tied pairs, listed by first occurrence, given the bytes of every token."""

VISIBLE_BYTES = frozenset((*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)))


def first(tied: Sequence[Pair], tokens: Sequence[bytes]) -> Pair:
    """Take the pair that occurs first in the text."""
    return tied[0]


def last(tied: Sequence[Pair], tokens: Sequence[bytes]) -> Pair:
    """Take the pair whose first occurrence comes last."""
    return tied[-1]


def greatest(tied: Sequence[Pair], tokens: Sequence[bytes]) -> Pair:
    """Take the pair whose left bytes, and then right bytes, sort last."""
    return max(tied, key=lambda pair: (tokens[pair[0]], tokens[pair[1]]))


def hf_numbers(model: Model) -> list[int]:
    """List the number that Hugging Face's trainer gives to each id of the base alphabet."""
    numbers = list(range(model.base_size))
    if model.settings.alphabet == "bytes":
        # ByteLevel writes the other bytes as characters from U+0100 on, so they sort last.
        in_order = sorted(range(256), key=lambda byte: byte not in VISIBLE_BYTES)
        for number, byte in enumerate(in_order, model.first_symbol):
            numbers[model.first_symbol + byte] = number
    return numbers


def tie_rule(model: Model) -> TieRule:
    """Get the rule that a model's `tie_break` setting names."""
    numbers = dict(enumerate(hf_numbers(model)))

    def hf(tied: Sequence[Pair], tokens: Sequence[bytes]) -> Pair:
        return min(tied, key=lambda pair: [numbers.get(id, id) for id in pair])

    rules: dict[str, TieRule] = {"first": first, "last": last, "greatest": greatest, "hf": hf}
    return rules[model.settings.tie_break]
