"""The tokens that a lossless rewrite of a text would save."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.corpus.passages import Passage
from harness.corpus.rewrites import REWRITES

WORTH_SAYING = 0.1
_LEAST_NOTED = 10
"""Nobody who counts one short line wants a note on a few tokens."""


class Size(NamedTuple):
    """A text's tokens, and whether they give it back."""

    tokens: int
    is_whole: bool = True


Sizes = Callable[[Sequence[str]], Sequence[Size]]


@dataclass(frozen=True)
class Saving:
    change: str
    """`escapes`, `decomposed` or `indentation`."""
    tokens: int
    """Before this change, and after those that are listed before it."""
    saved: int


def savings_in(
    texts: Sequence[str], sizes_of: Sizes, least_share: float = WORTH_SAYING
) -> Iterator[Saving]:
    """Apply each rewrite in turn, and keep it if it saves `least_share` of the tokens left."""
    texts = list(texts)
    tokens: list[int] = []
    for name, rewrite in REWRITES.items():
        rewritten = list(map(rewrite.apply, texts))
        changed = [at for at, text in enumerate(texts) if text != rewritten[at]]
        if not changed:
            continue
        tokens = tokens or [size.tokens for size in sizes_of(texts)]
        sizes = zip(changed, sizes_of([rewritten[at] for at in changed]), strict=True)
        # A tokenizer that lacks Hangul would "save" by turning it into unks.
        after = {at: size.tokens for at, size in sizes if size.is_whole}
        saved = sum(tokens[at] - after[at] for at in after)
        if saved and saved / max(sum(tokens), 1) >= least_share:
            yield Saving(name, sum(tokens), saved)
            for at in after:
                texts[at] = rewritten[at]
                tokens[at] = after[at]


def in_bytes(texts: Sequence[str]) -> list[Size]:
    """Measure texts where there is no tokenizer."""
    return [Size(len(text.encode())) for text in texts]


def saving_sentences(lead: str, savings: Sequence[Saving], unit: str = "tokens") -> str:
    """Name each change with what it saves. `lead` starts the first sentence."""
    sentences = []
    for saving in savings:
        share = saving.saved / saving.tokens
        amount = f"{saving.saved:,} of {saving.tokens:,} {unit} ({share:.0%})"
        sentences.append(f"{lead}, {REWRITES[saving.change].described} saves {amount}.")
        lead = "After that"
    return " ".join(sentences)


def sample_note(passages: Sequence[Passage], sizes_of: Sizes, tokenizer: str = "") -> list[str]:
    """Say what could be saved in a sample, in a `tokenizer`'s tokens or else in bytes."""
    savings = list(savings_in([passage.text for passage in passages], sizes_of))
    if sum(saving.saved for saving in savings) < _LEAST_NOTED:
        return []
    rewrite = REWRITES[savings[0].change].apply
    example = max(passages, key=lambda passage: len(passage.text) - len(rewrite(passage.text)))
    if tokenizer:
        note = saving_sentences(f"In a sample counted with {tokenizer}", savings)
    else:
        note = saving_sentences("In a sample", savings, "bytes")
    note += f" Such text is in {example.place}."
    if any(saving.change == "decomposed" for saving in savings):
        note += " --normalize nfc composes it."
    return [note]


def byte_note(passages: Sequence[Passage]) -> list[str]:
    """Say what could be saved in a sample, for a command that has no tokenizer yet."""
    return sample_note(passages, in_bytes)
