"""What did not come back from a roundtrip, why, and where."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from os.path import commonprefix

from harness.base.text import counted
from harness.corpus.document import Document
from harness.protocol import BaseTokenizer

CAUSES = ("unk", "dropped", "normalised", "whitespace")
ADDED = "added or reordered"
PLACES_KEPT = 5

_CHARACTERS_LISTED = 10
_NEARLY_ALL = 0.9
_WORTH_AN_ARRAY = 1000


@dataclass(frozen=True, order=True)
class Place:
    path: str
    line: int
    character: str
    cause: str


@dataclass
class Loss:
    characters: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By character and cause."""
    places: list[Place] = field(default_factory=list)
    equivalent: bool = True
    """Whether all that came back was the same text in another Unicode form."""

    def add(self, other: "Loss") -> None:
        self.characters.update(other.characters)
        self.equivalent &= other.equivalent
        self.places = sorted({*self.places, *other.places})[:PLACES_KEPT]


def is_equivalent(text: str, decoded: str) -> bool:
    """Say whether two texts differ at most in their Unicode form."""
    return unicodedata.normalize("NFD", text) == unicodedata.normalize("NFD", decoded)


class LossFinder:
    def __init__(self, tokenizer: BaseTokenizer) -> None:
        self._tokenizer = tokenizer
        # A cached method would make a cycle, and so keep the tokenizer from being freed.
        self._cause_alone = cache(partial(_try_alone, tokenizer))

    def find(self, document: Document, decoded: str, has_unk: bool) -> Loss:
        text = document.text
        source = _character_counts(text)
        returned = _character_counts(decoded)
        lost = source - returned
        equivalent = is_equivalent(text, decoded)
        if equivalent or all(character.isspace() for character in lost):
            normalised_away = lost
        else:
            normalised_away = source - _character_counts(self._tokenizer.normalize(text))
        loss = Loss(equivalent=equivalent)
        causes: dict[str, str] = {}
        for character, count in lost.items():
            normalised = min(count, normalised_away[character])
            for share, by_normaliser in ((count - normalised, False), (normalised, True)):
                if share:
                    causes[character] = self._cause(character, by_normaliser, has_unk)
                    loss.characters[character, causes[character]] += share
        gone = {character for character in lost if character not in returned}
        loss.places = [
            Place(document.path, line, character, causes.get(character, ADDED))
            for line, character in _first_places(document, decoded, set(lost), gone)
        ]
        return loss

    def _cause(self, character: str, by_normaliser: bool, has_unk: bool) -> str:
        if character.isspace():
            return "whitespace"
        alone = self._cause_alone(character)
        if by_normaliser:
            return "dropped" if alone == "dropped" else "normalised"
        if has_unk and alone in ("unk", None):
            # WordPiece makes one unk of a whole word, known characters and all.
            return "unk"
        return "normalised" if alone == "normalised" else "dropped"


def _try_alone(tokenizer: BaseTokenizer, character: str) -> str | None:
    ids = tokenizer.encode(character)
    if tokenizer.unk_id in ids:
        return "unk"
    decoded = tokenizer.decode(ids)
    if character in decoded:
        return None
    # A byte missing from the vocabulary leaves nothing, or a broken character.
    return "normalised" if decoded.strip("\ufffd") else "dropped"


def _character_counts(text: str) -> Counter[str]:
    """Do as `Counter(text)` does, several times as fast on a long text."""
    if len(text) < _WORTH_AN_ARRAY:
        return Counter(text)
    import numpy as np  # `explain` starts without it.

    from harness.base.characters import code_points

    points, counts = np.unique(code_points(text), return_counts=True)
    return Counter(dict(zip(map(chr, points.tolist()), counts.tolist(), strict=True)))


def _first_places(
    document: Document, decoded: str, lost: set[str], gone: set[str]
) -> Iterator[tuple[int, str]]:
    """The first loss, then later lines that hold a character of which none came back."""
    text = document.text
    differs = len(commonprefix([text, decoded]))  # noqa: RUF071
    at = _first_of(text, lost, differs)
    if at is None:
        at = min(differs, len(text) - 1)
    elif differs < at and text[at] not in gone:
        # Past an insertion, only a character that is wholly gone can be placed with certainty.
        at = _first_of(text, gone, differs) or at
    if not document.spans_lines:
        yield document.line, text[at]
        return
    line = document.line
    counted_to = 0
    for _ in range(PLACES_KEPT):
        line += text.count("\n", counted_to, at)
        yield line, text[at]
        counted_to = at
        line_end = text.find("\n", at)
        if line_end < 0:
            return
        at = _first_of(text, gone, line_end + 1)
        if at is None:
            return


def _first_of(text: str, characters: set[str], start: int) -> int | None:
    if not characters:
        return None
    return next((at for at in range(start, len(text)) if text[at] in characters), None)


@dataclass(frozen=True)
class LostCharacter:
    character: str
    code_point: str
    cause: str
    count: int


@dataclass(frozen=True)
class LossReport:
    """The lost characters by cause, those lost most often, and the first places."""

    causes: Mapping[str, int]
    characters: tuple[LostCharacter, ...]
    places: tuple[Place, ...]
    equivalent: bool = False
    """True if the only change is to a canonically equivalent Unicode form, such as NFC."""

    @property
    def in_brief(self) -> str:
        """What was lost, in a few words: `1,204 characters, nearly all whitespace`."""
        lost = sum(self.causes.values())
        if not lost:
            return f"0 characters, with some {ADDED}"
        amount = counted(lost, "character")
        share = self.causes["whitespace"] / lost
        if share < _NEARLY_ALL:
            return amount
        return f"{amount}, {'all' if share == 1 else 'nearly all'} whitespace"


def loses_text(loss: LossReport | None) -> bool:
    """Say whether anything is missing or added. A change of Unicode form is neither."""
    return bool(loss and not loss.equivalent)


def code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def loss_report(loss: Loss) -> LossReport:
    causes = dict.fromkeys(CAUSES, 0)
    for (_, cause), count in loss.characters.items():
        causes[cause] += count
    worst = sorted(loss.characters, key=lambda key: (-loss.characters[key], key))
    characters = tuple(
        LostCharacter(character, code_point(character), cause, loss.characters[character, cause])
        for character, cause in worst[:_CHARACTERS_LISTED]
    )
    return LossReport(causes, characters, tuple(loss.places), loss.equivalent)
