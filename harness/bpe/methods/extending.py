"""Extending a vocabulary: encode new text with it, and go on merging from there.

The new merges come after all the old ones, so every old id keeps its meaning, no text gets more
tokens, and each new token is what its own bytes encode to.
"""

from collections.abc import Callable, Collection, Sequence

from harness.bpe.methods import parity
from harness.bpe.methods.damping import GroupedWords, MergeRule
from harness.bpe.methods.scripts import is_letter_of
from harness.bpe.model import Pair
from harness.bpe.textbook import Word

Learn = Callable[[GroupedWords, Sequence[bytes], MergeRule, int], list[Pair]]


def runs_in_scripts(word: Word, tokens: Sequence[bytes], scripts: Collection[str]) -> list[Word]:
    """Keep a word's runs of tokens that hold only letters of these scripts, and a space before.

    >>> runs_in_scripts([0, 1, 2, 1], [b" ", "가".encode(), b"x"], ["Hang"])
    [[0, 1], [1]]
    """
    text = b"".join(tokens[id] for id in word).decode(errors="surrogateescape")
    wanted_bytes = _wanted_bytes(text, scripts)
    runs: list[Word] = [[]]
    start = 0
    for id in word:
        end = start + len(tokens[id])
        if all(wanted_bytes[start:end]):
            runs[-1].append(id)
        elif runs[-1]:
            runs.append([])
        start = end
    return [run for run in runs if run]


def _wanted_bytes(text: str, scripts: Collection[str]) -> list[bool]:
    """Say for each byte whether it is part of a letter of these scripts, or a space before one."""
    is_letter = [is_letter_of(character, scripts) for character in text]
    is_letter.append(False)  # No letter follows the last character.
    wanted: list[bool] = []
    for at, character in enumerate(text):
        is_wanted = is_letter[at] or (character == " " and is_letter[at + 1])
        size = len(character.encode(errors="surrogateescape"))
        wanted += [is_wanted] * size
    return wanted


def _readable_learn(
    groups: GroupedWords, tokens: Sequence[bytes], rule: MergeRule, wanted: int
) -> list[Pair]:
    return parity.learn([groups], [], tokens, rule, wanted)


def new_merges(
    runs: GroupedWords,
    tokens: Sequence[bytes],
    wanted: int,
    learn: Learn = _readable_learn,
    byte_level: bool = True,
) -> list[Pair]:
    """Learn at most `wanted` damped merges from each group's runs. `tokens` are the old ones.

    Unless the vocabulary is `byte_level`, bytes are merged only on the way to one character.
    """
    old = set(tokens)

    def allows(token: bytes) -> bool:
        # The last bytes of a Hangul syllable are also those of other characters, such as €.
        if token in old or 0x80 <= token[0] < 0xC0:
            return False
        whole_characters = token.decode(errors="ignore").encode()
        return byte_level or whole_characters in (token, b"")

    return learn(runs, tokens, MergeRule(0.5, 1, allows), wanted)
