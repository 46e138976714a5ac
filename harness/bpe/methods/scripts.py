"""Writing systems, by Unicode's four-letter codes such as `Hang` for Hangul."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from fontTools import unicodedata  # type: ignore[import-untyped]

from harness.errors import InputError, did_you_mean

_LEAST_SHARE = 0.05
LATIN = "Latn"
# Unicode's codes for what belongs to no script in particular.
_SHARED = frozenset(("Zyyy", "Zinh", "Zzzz", "Hrkt"))
_NAMES: dict[str, str] = {
    code: name for code, name in unicodedata.Scripts.NAMES.items() if code not in _SHARED
}
_CODES = {
    **{spelling.lower(): [code] for code, name in _NAMES.items() for spelling in (code, name)},
    "kana": ["Hira", "Kana"],
}


@cache
def scripts_of(character: str) -> frozenset[str]:
    """Give the scripts that use a letter or a mark. Digits and punctuation have none."""
    if unicodedata.category(character)[0] not in "LM":
        return frozenset()
    return frozenset(unicodedata.script_extension(character)) - _SHARED


def is_letter_of(character: str, scripts: Iterable[str]) -> bool:
    """Say whether a character is a letter or a mark that one of these scripts uses."""
    return not scripts_of(character).isdisjoint(scripts)


def main_scripts(texts: Iterable[str]) -> list[str]:
    """List the scripts that hold 5% or more of the letters' bytes, the largest first.

    Latin counts only when it is the largest, since text in any language quotes English.
    """
    characters = Counter[str]()
    for text in texts:
        characters.update(text)
    sizes = Counter[str]()
    for character, count in characters.items():
        scripts = scripts_of(character)
        if len(scripts) == 1:
            sizes[min(scripts)] += count * len(character.encode())
    large = [code for code, size in sizes.most_common() if size >= _LEAST_SHARE * sizes.total()]
    return large[:1] + [code for code in large[1:] if code != LATIN]


def script_codes(names: Iterable[str]) -> list[str]:
    """Look up scripts by name or code, in any letter case. `Kana` is Hiragana and Katakana."""
    codes = []
    for name in names:
        key = name.lower().replace(" ", "_")
        if key not in _CODES:
            raise InputError(
                f"There is no script {name!r}.{did_you_mean(name.title(), _NAMES.values())} "
                "Give a script of Unicode, such as Hangul, Han, Kana, Cyrillic or Devanagari."
            )
        codes += _CODES[key]
    return list(dict.fromkeys(codes))


def script_name(code: str) -> str:
    """Give a script's name in English."""
    return _NAMES[code]
