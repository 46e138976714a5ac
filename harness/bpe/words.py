"""From text to the sequences that BPE works on, in plain Python."""

import re
from collections.abc import Iterable

from harness.bpe import classes
from harness.bpe.model import Model
from harness.bpe.settings import PATTERNS, Settings, utf8

# A character of each class on which every Unicode version agrees.
_STAND_INS = {
    classes.UPPER: "É",
    classes.LOWER: "é",
    classes.CASELESS: "猫",
    classes.MARK: "\u0301",
    classes.NUMBER: "²",
    classes.SPACE: "\t",
    classes.OTHER: "§",
}
# The patterns name these. The long s, U+017F, matches 's when case is ignored.
_STAND_FOR_THEMSELVES = frozenset(map(chr, range(0x20, 0x7F))) | frozenset("\r\n\u017f")


def split(text: str, settings: Settings) -> list[str]:
    """The pre-tokens, which no merge crosses: "it's 42" -> ["it", "'s", " 42"]."""
    utf8(text)
    if settings.alphabet == "chars":
        return re.findall(f"[^{classes.whitespace()}]+", text)
    pattern = PATTERNS[settings.pattern]
    if pattern is None:
        return [text] if text else []
    import regex

    # Matching stand-ins makes `regex` follow tiktoken's character classes instead of its own.
    stand_ins = {ord(c): _STAND_INS[classes.class_of(c)] for c in set(text) - _STAND_FOR_THEMSELVES}
    matches = regex.finditer(pattern, text.translate(stand_ins))
    return [text[match.start() : match.end()] for match in matches]


def untrained(texts: Iterable[str], settings: Settings) -> Model:
    """The model with the alphabet of `texts` and no merges."""
    if settings.alphabet == "bytes":
        return Model(settings, ())
    characters: set[str] = set()
    for text in texts:
        utf8(text)
        characters.update(text)
    return Model(settings, (), tuple(sorted(characters.difference(classes.whitespace()))))


def spell(words: Iterable[str], model: Model) -> list[list[int]]:
    """Each word as ids of the base alphabet: its bytes, or its characters and </w>."""
    first, unk_id = model.first_symbol, model.unk_id
    if unk_id is None:
        return [[first + byte for byte in utf8(word)] for word in words]
    ids = {character: id for id, character in enumerate(model.characters, first + 1)}
    return [[*(ids.get(character, unk_id) for character in word), first] for word in words]
