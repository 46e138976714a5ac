"""From tallies to figures. Every ratio is a ratio of sums."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harness.measure.bootstrap import ratio_interval
from harness.measure.loss import CAUSES, Loss, Place
from harness.measure.tally import Counts, Tally

RENYI_ORDER = 2.5
_MOST_UNSPACED_SHARE = 0.1
_CHARACTERS_LISTED = 10


@dataclass(frozen=True)
class Metrics:
    documents: int
    chars: int
    bytes: int
    tokens: int
    tokens_per_char: float
    tokens_per_char_low: float | None
    tokens_per_char_high: float | None
    bytes_per_token: float | None
    unk_tokens: int
    unk_rate: float
    roundtrip_rate: float
    lost_chars: int
    fragment_rate: float
    fertility: float | None
    whole_word_rate: float | None
    vocabulary_use: float
    renyi_efficiency: float | None

    @property
    def lossless(self) -> bool:
        return self.roundtrip_rate == 1


@dataclass(frozen=True)
class Premium:
    tokens: int
    ratio: float | None
    low: float | None
    high: float | None
    lossless: bool
    """False if this language or the reference was damaged, which makes the ratio meaningless."""


@dataclass(frozen=True)
class LostCharacter:
    character: str
    code_point: str
    cause: str
    count: int


@dataclass(frozen=True)
class LossReport:
    causes: Mapping[str, int]
    characters: tuple[LostCharacter, ...]
    places: tuple[Place, ...]


def metrics_of(tally: Tally, vocab_size: int, seed: int) -> Metrics:
    sums = tally.sums
    tokens = sums["tokens"]
    low, high = ratio_interval(tally.bucket_tokens, tally.bucket_chars, seed) or (None, None)
    spaced = sums["unspaced"] <= _MOST_UNSPACED_SHARE * sums["chars"]
    return Metrics(
        documents=sums["documents"],
        chars=sums["chars"],
        bytes=sums["bytes"],
        tokens=tokens,
        tokens_per_char=tokens / sums["chars"],
        tokens_per_char_low=low,
        tokens_per_char_high=high,
        bytes_per_token=_ratio(sums["bytes"], tokens),
        unk_tokens=sums["unk"],
        unk_rate=_ratio(sums["unk"], tokens) or 0.0,
        roundtrip_rate=sums["intact"] / sums["documents"],
        lost_chars=tally.loss.characters.total(),
        fragment_rate=_ratio(sums["fragments"], tokens) or 0.0,
        fertility=_ratio(tokens, sums["words"]) if spaced else None,
        whole_word_rate=_ratio(sums["whole_words"], sums["placed_words"]) if spaced else None,
        vocabulary_use=len(tally.ids) / vocab_size,
        renyi_efficiency=renyi_efficiency(tally.id_counts, vocab_size),
    )


def _ratio(above: int, below: int) -> float | None:
    return above / below if below else None


def renyi_efficiency(counts: Counts, vocab_size: int) -> float | None:
    if not len(counts) or vocab_size < 2:
        return None
    entropy = math.log2(np.sum((counts / counts.sum()) ** RENYI_ORDER)) / (1 - RENYI_ORDER)
    # Rounded, because the last digits of a power differ between processors.
    return abs(round(entropy / math.log2(vocab_size), 9))


def gini(values: Sequence[float]) -> float:
    """The mean difference between any two values, over twice their mean."""
    differences = math.fsum(abs(one - other) for one in values for other in values)
    return differences / (2 * len(values) * math.fsum(values))


def premium_of(tally: Tally, reference: Tally, seed: int) -> Premium:
    interval = ratio_interval(tally.bucket_tokens, reference.bucket_tokens, seed)
    low, high = interval or (None, None)
    return Premium(
        tokens=tally.sums["tokens"],
        ratio=_ratio(tally.sums["tokens"], reference.sums["tokens"]),
        low=low,
        high=high,
        lossless=all(side.sums["intact"] == side.sums["documents"] for side in (tally, reference)),
    )


def code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def loss_report(loss: Loss) -> LossReport:
    causes = dict.fromkeys(CAUSES, 0)
    for (_, cause), count in loss.characters.items():
        causes[cause] += count
    worst = sorted(loss.characters.items(), key=lambda item: (-item[1], item[0]))
    characters = tuple(
        LostCharacter(character, code_point(character), cause, count)
        for (character, cause), count in worst[:_CHARACTERS_LISTED]
    )
    return LossReport(causes, characters, tuple(loss.places))


def percentile(lengths: Counter[int], percent: int) -> int:
    """By nearest rank: the smallest length that at least `percent` of documents do not exceed."""
    ordered = sorted(lengths)
    rank = -(-lengths.total() * percent // 100)
    return ordered[int(np.searchsorted(np.cumsum([lengths[n] for n in ordered]), rank))]


def median(lengths: Counter[int]) -> float:
    negated = Counter({-length: count for length, count in lengths.items()})
    return (percentile(lengths, 50) - percentile(negated, 50)) / 2
