"""The choices that define a local BPE before it is trained."""

from collections.abc import Collection
from dataclasses import dataclass

from harness.errors import InputError, did_you_mean
from harness.text import lone_surrogate

PATTERNS: dict[str, str | None] = {
    "gpt2": r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
    "cl100k": (
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+"
        r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
    ),
    "o200k": (
        r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+"
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
        r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*"
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
        r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    ),
    "none": None,
}
TIE_BREAKS = ("first", "last", "greatest", "hf")
ALPHABETS = ("bytes", "chars")


@dataclass(frozen=True)
class Settings:
    pattern: str = "gpt2"
    tie_break: str = "first"
    alphabet: str = "bytes"
    min_frequency: int = 1
    special: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check_choice("pattern", self.pattern, PATTERNS)
        _check_choice("tie_break", self.tie_break, TIE_BREAKS)
        _check_choice("alphabet", self.alphabet, ALPHABETS)
        if type(self.min_frequency) is not int or self.min_frequency < 1:
            raise InputError(
                f"min_frequency must be a whole number, 1 or more, not {self.min_frequency!r}."
            )
        _check_special(self.special)


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise lone_surrogate(error) from None


def _check_choice(option: str, value: object, known: Collection[str]) -> None:
    if not isinstance(value, str) or value not in known:
        raise InputError(
            f"Unknown {option} {value!r}.{did_you_mean(str(value), known)} "
            f"Choose from {', '.join(known)}."
        )


def _check_special(tokens: object) -> None:
    if not isinstance(tokens, tuple) or not all(isinstance(token, str) for token in tokens):
        raise InputError("The special tokens must be a tuple of strings.")
    seen = set()
    for token in tokens:
        if not utf8(token):
            raise InputError("A special token cannot be empty.")
        if token in seen:
            raise InputError(f"The special token {token!r} is given twice.")
        seen.add(token)
