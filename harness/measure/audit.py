"""What a vocabulary is spent on."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from harness.protocol import BaseTokenizer

HANGUL_SYLLABLES = 11_172
SCRIPTS = ("Latin", "Han", "Hangul", "Kana", "Cyrillic", "Arabic")
OTHER_SCRIPT, MIXED, NO_LETTERS, FRAGMENT, SPECIAL = (
    "other script",
    "mixed scripts",
    "no letters",
    "fragment",
    "special",
)
_SCRIPT_BY_NAME = {
    "CJK": "Han",
    "IDEOGRAPHIC": "Han",
    "HIRAGANA": "Kana",
    "KATAKANA": "Kana",
    "KATAKANA-HIRAGANA": "Kana",
} | {script.upper(): script for script in SCRIPTS}


@dataclass(frozen=True)
class Audit:
    tokens_by_script: Mapping[str, int]
    hangul_syllables: int
    han_characters: int
    """How many of each are a token by themselves."""


class _Marks(dict[int, str | None]):
    """For str.translate: each letter becomes one mark for its script, and the rest vanish."""

    def __missing__(self, point: int) -> str | None:
        character = chr(point)
        mark = None
        if _is_han(character):
            mark = str(SCRIPTS.index("Han"))
        elif character.isalpha():
            words = unicodedata.name(character, "").split()
            script = next((_SCRIPT_BY_NAME[w] for w in words[:2] if w in _SCRIPT_BY_NAME), None)
            mark = str(SCRIPTS.index(script)) if script else "?"
        self[point] = mark
        return mark


def _is_han(character: str) -> bool:
    return (
        "\u4e00" <= character <= "\u9fff"
        or "\u3400" <= character <= "\u4dbf"
        or "\uf900" <= character <= "\ufaff"
        or "\U00020000" <= character <= "\U0003ffff"
    )


def audit(tokenizer: BaseTokenizer) -> Audit:
    ids = set(tokenizer.token_ids())
    special = set(tokenizer.special_tokens.values())
    ordinary = ids - special - {tokenizer.unk_id}
    counts = dict.fromkeys((*SCRIPTS, OTHER_SCRIPT, MIXED, NO_LETTERS, FRAGMENT), 0)
    texts = []
    for id in ordinary:
        try:
            texts.append(tokenizer.token_bytes(id).decode())
        except UnicodeDecodeError:
            counts[FRAGMENT] += 1
    marks = _Marks()
    for marked, count in Counter(text.translate(marks) for text in texts).items():
        if len(set(marked)) != 1:
            counts[MIXED if marked else NO_LETTERS] += count
        else:
            counts[OTHER_SCRIPT if marked[0] == "?" else SCRIPTS[int(marked[0])]] += count
    single = {text for text in texts if len(text) == 1}
    return Audit(
        tokens_by_script=counts | {SPECIAL: len(ids) - len(ordinary)},
        hangul_syllables=sum("가" <= character <= "힣" for character in single),
        han_characters=sum(map(_is_han, single)),
    )
