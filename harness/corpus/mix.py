"""`--mix`: a seeded sample in which each language has a chosen share of the training bytes."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from harness.base.figures import percent
from harness.base.hashing import keys_of
from harness.base.option import comma_list
from harness.corpus.split import Mask, sample_within
from harness.corpus.survey import DocumentKeys
from harness.errors import InputError

_HEAVIEST = 1e18


@dataclass(frozen=True)
class MixShare:
    """One language's part of the training text. Shares are fractions of its bytes."""

    language: str
    asked: float
    reached: float
    bytes: int
    unused_bytes: int
    """The language's train text that was left out."""


def mix_terms(given: Mapping[str, float] | str | Iterable[str] | None) -> list[str]:
    """Check a mix, and give it as terms: `"ko=2, en=1"` gives `["ko=2", "en=1"]`."""
    if isinstance(given, Mapping):
        given = [f"{language}={weight}" for language, weight in given.items()]
    if terms := ["".join(term.split()) for term in comma_list(given)]:
        _asked_shares(terms)
    return terms


def _asked_shares(terms: Sequence[str]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for term in terms:
        language, _, written = term.partition("=")
        weight = math.nan
        with suppress(ValueError):
            weight = float(written.removesuffix("%"))
        if not (language and 0 <= weight <= _HEAVIEST):
            raise InputError(
                f"--mix cannot hold {term!r}. Write weights up to {_HEAVIEST:g}, as in ko=2,en=1."
            )
        if _folded(language) in map(_folded, weights):
            raise InputError(f"--mix names {language} twice. Give it one weight.")
        weights[language] = weight
    if not (total := sum(weights.values())):
        raise InputError("--mix gives every language a weight of 0. Give one a larger weight.")
    return {language: weight / total for language, weight in weights.items()}


def _folded(tag: str) -> str:
    return tag.lower().replace("_", "-") + "-"


def _term_for(tag: str, named: Iterable[str]) -> str:
    """The most exact name that covers a tag, as `zh` covers `zh-Hant`; else the tag itself."""
    covering = (name for name in named if _folded(tag).startswith(_folded(name)))
    return max(covering, key=len, default=tag)


def mixed_sample(
    keys: DocumentKeys,
    train: Mask,
    languages: Collection[str],
    terms: Sequence[str],
    most_bytes: int,
    seed: int,
) -> tuple[Mask, list[MixShare]]:
    """Choose whole train documents, so that each language has its share of their bytes.

    No document is repeated, so the language that runs out first sets the size of the sample. A
    language that `terms` does not name has a share of 0.

    Returns:
        The chosen documents, and what each language asked for and reached.
    """
    asked = _asked_shares(terms)
    tags: dict[str, list[str]] = {name: [] for name in asked}
    for tag in sorted(languages):
        tags.setdefault(_term_for(tag, asked), []).append(tag)
    offered = {name: train & np.isin(keys["language"], keys_of(tags[name])) for name in tags}
    sizes = {name: int(keys["bytes"][mask].sum()) for name, mask in offered.items()}
    wanted = {name: share for name, share in asked.items() if share}
    for name in asked:
        if not tags[name] or (name in wanted and not sizes[name]):
            raise InputError(
                f"--mix names {name}, and there is no train text in it. The corpus has "
                f"{', '.join(sorted(languages))}. To name a language, give --corpus LANG=PATH."
            )
    total = min(most_bytes, *(sizes[name] / share for name, share in wanted.items()))
    sample = np.zeros_like(train)
    for name, share in wanted.items():
        try:
            sample |= sample_within(keys, offered[name], round(total * share), seed)
        except InputError:
            raise InputError(
                f"--mix leaves {name} {round(total * share):,} bytes, and none of its documents "
                "fits. Give it a larger share, or make documents smaller with --unit."
            ) from None
    used = {name: int(keys["bytes"][mask & sample].sum()) for name, mask in offered.items()}
    return sample, [
        MixShare(name, asked.get(name, 0.0), size / sum(used.values()), size, sizes[name] - size)
        for name, size in used.items()
    ]


def mix_notes(shares: Sequence[MixShare]) -> list[str]:
    """Say which shares were asked for and reached, and what text was left unused."""
    reached = ", ".join(
        f"{share.language} {percent(share.reached)} (asked {percent(share.asked)})"
        for share in shares
        if share.asked
    )
    total = sum(share.bytes for share in shares)
    notes = [f"The train text is a mix of {total:,} bytes: {reached}."]
    if unused := [share for share in shares if share.unused_bytes]:
        parts = ", ".join(
            f"{percent(share.unused_bytes / (share.bytes + share.unused_bytes))} "
            f"of {share.language}"
            for share in unused
        )
        notes.append(
            f"To keep to the mix and its size, {sum(s.unused_bytes for s in unused):,} "
            f"bytes of train text were left unused: {parts}."
        )
    return notes
