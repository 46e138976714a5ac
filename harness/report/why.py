"""Why a tokenizer splits a text into as many tokens as it does."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from math import ceil

import regex

from harness.base.figures import listed
from harness.base.text import counted
from harness.measure.audit import HAN, HANGUL_SYLLABLE
from harness.measure.pieces import Piece, Tokenization, spellings_of
from harness.measure.stretches import stretches_of

MOST_OF_IT = 2 / 3
"""A reason names the largest causes, until they account for this share of the excess."""

# In these scripts even a large vocabulary holds few words whole, so characters are counted.
_SCRIPTS = {
    "Hangul syllable": HANGUL_SYLLABLE.pattern,
    "Han character": HAN.pattern,
    "kana character": r"\p{Hiragana}\p{Katakana}ー",
    **{
        f"{script} character": rf"\p{{{script}}}"
        for script in ("Thai", "Lao", "Khmer", "Myanmar", "Tibetan")
    },
}
_SYLLABLE = f"[{''.join(_SCRIPTS.values())}]"
_LETTER = rf"[\p{{L}}--{_SYLLABLE}]"
_RUNS = {
    "syllables": rf"{_SYLLABLE}+",
    "words": rf"{_LETTER}(?:['’\u200c\u200d]?(?:{_LETTER}|\p{{M}}))*",
    "digits": r"\p{N}+",
    "signs": r"[^\p{L}\p{M}\p{N}\s]+",
    "line_ends": r"[^\S ]\s*",
}
"""A piece is of the first kind of which it holds a run. Any other is `spaces` or `marks`."""
_PATTERNS = {kind: regex.compile(run, regex.V1) for kind, run in _RUNS.items()}
_SCRIPT_RUNS = {noun: regex.compile(f"[{script}]+", regex.V1) for noun, script in _SCRIPTS.items()}
_VOWEL_SIGN = regex.compile(r"[\p{M}--\p{Variation_Selector}]", regex.V1)
_BETWEEN_TOKENS = b"\xff"  # No UTF-8 text holds this byte.
_SPLIT_CHARACTER = re.compile(rb"[\xc0-\xf7][\x80-\xbf]*+(?:\xff++[\x80-\xbf]++)++")


@dataclass(frozen=True)
class Cause:
    """Some of a text's tokens. A row's causes add up to its count."""

    kind: str
    tokens: int
    sentence: str


def why_line(text: str, causes: Sequence[Cause], fewest: Sequence[Cause] = ()) -> str:
    """Give the causes of most of the tokens beyond those of `fewest`, or else of an ideal."""
    if fewest:
        pairs = zip(causes, fewest, strict=True)
        excess = {cause: cause.tokens - other.tokens for cause, other in pairs}
    else:
        excess = _beyond_the_ideal(text, causes)
    unexplained = MOST_OF_IT * sum(excess.values())
    sentences = []
    for cause in sorted(causes, key=lambda cause: (-excess[cause], -cause.tokens)):
        sentences.append(cause.sentence)
        unexplained -= excess[cause]
        if unexplained <= 0:
            break
    return " ".join(sentences)


def _beyond_the_ideal(text: str, causes: Sequence[Cause]) -> dict[Cause, int]:
    """An excess of under a tenth is none, so that the line is about what most of the tokens are."""
    ideal = _ideal(text)
    excess = {cause: max(cause.tokens - ideal.get(cause.kind, 0), 0) for cause in causes}
    is_slight = 10 * sum(excess.values()) < sum(cause.tokens for cause in causes)
    return dict.fromkeys(causes, 0) if is_slight else excess


@lru_cache(4)
def _ideal(text: str) -> dict[str, int]:
    """A token for each word, number, run of signs and line end, and for every two syllables."""
    runs = {kind: pattern.findall(text) for kind, pattern in _PATTERNS.items()}
    pairs = sum(ceil(len(run) / 2) for run in runs["syllables"])
    return {kind: len(found) for kind, found in runs.items()} | {"syllables": pairs}


def causes_of(text: str, tokenized: Tokenization) -> tuple[Cause, ...]:
    """Sort the tokens by what they hold. `bytes` are those that finish a character."""
    pieces = tokenized.pieces
    if not pieces:
        return ()
    spellings = spellings_of(pieces)
    spelled = "".join(spellings)
    tokens: Counter[str] = Counter()
    with_bytes: Counter[str] = Counter()
    lengths = [len(piece.tokens) for piece in pieces]
    alike = Counter(zip(map(_kind_of, spellings), lengths, strict=True))
    for (kind, length), count in alike.items():
        tokens[kind] += count
        tokens["bytes"] += count * (length - 1)
        with_bytes[kind] += count * length
    sentences = {
        "bytes": _in_bytes(spelled, tokenized.tokens) if tokens["bytes"] else "",
        "syllables": _syllables(spelled, tokens["syllables"], with_bytes["syllables"]),
        "words": _whole_words(text, spellings, pieces, lengths) if tokens["words"] else "",
        "digits": _digits(spelled, with_bytes["digits"]),
        "spaces": f"It spends {counted(tokens['spaces'], 'token')} on spaces that stand alone.",
        "line_ends": f"It spends {counted(tokens['line_ends'], 'token')} on line ends and tabs.",
        "signs": f"It spends {counted(tokens['signs'], 'token')} on punctuation and symbols.",
        "marks": f"It spends {counted(tokens['marks'], 'token')} on marks that hold no text.",
    }
    return tuple(
        Cause(kind, tokens[kind], sentence if tokens[kind] else "")
        for kind, sentence in sentences.items()
    )


@lru_cache(50_000)
def _kind_of(spelling: str) -> str:
    for kind, pattern in _PATTERNS.items():
        if pattern.search(spelling):
            return kind
    if spelling.isspace():
        return "spaces"
    if _VOWEL_SIGN.search(spelling):
        return "words"
    return "signs" if spelling else "marks"


@lru_cache(16)
def _by_script(text: str) -> Mapping[str, int]:
    counts = {noun: len("".join(runs.findall(text))) for noun, runs in _SCRIPT_RUNS.items()}
    return {noun: count for noun, count in counts.items() if count}


def _syllables(spelled: str, pieces: int, tokens: int) -> str:
    if not pieces:
        return ""
    counts = _by_script(spelled)
    amounts = listed([counted(count, noun) for noun, count in counts.items()])
    if pieces == sum(counts.values()) > 1:
        return f"No token holds more than one of the {amounts}."
    return f"It takes {counted(tokens, 'token')} for the {amounts}."


def _digits(spelled: str, tokens: int) -> str:
    if not tokens:
        return ""
    digits = len("".join(_PATTERNS["digits"].findall(spelled)))
    return f"It takes {counted(tokens, 'token')} for the {counted(digits, 'digit')}."


@lru_cache(4)
def _word_spans(text: str) -> list[tuple[int, int]]:
    return [word.span() for word in _PATTERNS["words"].finditer(text)]


def _ends(text: str, spellings: Sequence[str], pieces: Sequence[Piece]) -> Iterable[int]:
    if "".join(spellings) == text:
        return accumulate(map(len, spellings))
    return (end for _, end in stretches_of(text, pieces))


def _whole_words(
    text: str, spellings: Sequence[str], pieces: Sequence[Piece], lengths: Sequence[int]
) -> str:
    """A word is whole if no piece ends inside it, and its own piece is one token."""
    words = _word_spans(text)
    tokens_ending_at = dict(zip(_ends(text, spellings, pieces), lengths, strict=True))
    whole = 0
    for start, end in words:
        is_one_piece = tokens_ending_at.keys().isdisjoint(range(start + 1, end))
        whole += is_one_piece and tokens_ending_at.get(end, 1) == 1
    return f"It keeps {whole:,} of the {counted(len(words), 'word')} whole."


def _in_bytes(spelled: str, tokens: Sequence[bytes]) -> str:
    split = _split_characters(tokens)
    noun = "character"
    total = len("".join(spelled.split()))
    for script, runs in _SCRIPT_RUNS.items():
        if runs.fullmatch(split):
            noun = script
            total = _by_script(spelled).get(script, 0)
    return f"It spells {len(split):,} of the {counted(max(total, len(split)), noun)} in bytes."


def _split_characters(tokens: Sequence[bytes]) -> str:
    """Give the characters inside which a token starts.

    >>> _split_characters([b"a\\xea", b"\\xb0", b"\\x80\\xc3\\xa9"])
    '가'
    """
    split = _SPLIT_CHARACTER.findall(_BETWEEN_TOKENS.join(tokens))
    return b"".join(split).replace(_BETWEEN_TOKENS, b"").decode(errors="replace")
