"""Ways to write a text shorter that keep all that it says. Each works on any passage of a text."""

import json
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

# An escaped backslash is matched too, so that `\\u0041` is left as it is.
_ESCAPES = re.compile(r"\\\\|(?:\\u[0-9a-fA-F]{4})+")
# Normalising a long run of marks takes quadratic time. No letter is joined across a space.
_SHORT_PART = re.compile(r".{1,1000}(?:\s|\Z)|.{1,1000}", re.DOTALL)

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_JSON_LINE = rf"(?:[ \t\r{{}}\[\],:]++|{_STRING}|-?[0-9][0-9.eE+-]*+|true|false|null)++$"
_OPENS_OR_GOES_ON = r"(?=[ \t]*+[{\[]|.*[,{\[]\r?$)"
_JSON_LINES = re.compile(rf"^{_OPENS_OR_GOES_ON}{_JSON_LINE}(?:\n{_JSON_LINE})*+", re.MULTILINE)
# The line end between two records stays, since it follows no comma and no bracket closes after it.
_LAYOUT = re.compile(
    rf"({_STRING})|(?<=[,{{\[])\r?\n[ \t]+|(?<=[,:])[ \t]+|(?<!\s)\s++(?=[}}\]])",
)


def unescaped(text: str) -> str:
    r"""Write `\uXXXX` escapes as characters, unless they are ASCII or cannot be seen.

    >>> print(unescaped(r'"\uac00\ud83d\ude00\u0022 \\uac00"'))
    "가😀\u0022 \\uac00"
    """
    if "\\u" not in text:
        return text
    return _ESCAPES.sub(lambda escapes: _as_characters(escapes[0]), text)


@lru_cache(10_000)
def _as_characters(escapes: str) -> str:
    if escapes == "\\\\":
        return escapes
    characters: str = json.loads(f'"{escapes}"')
    return "".join(map(_plain_or_escaped, characters))


def _plain_or_escaped(character: str) -> str:
    if character.isascii():
        return f"\\u{ord(character):04x}"
    return character if character.isprintable() else json.dumps(character)[1:-1]


def composed(text: str) -> str:
    """Join letters and their parts, as NFC does. A text in which it only swaps some is kept."""
    normal = "".join(unicodedata.normalize("NFC", part) for part in _SHORT_PART.findall(text))
    return normal if len(normal) < len(text) else text


def compacted(text: str) -> str:
    r"""Remove the indentation and the spaces from the lines of a text that are JSON.

    >>> compacted('Orders, as JSON:\n[\n  {"a b": 1.0, "c": [\n    2\n  ]}\n]\n')
    'Orders, as JSON:\n[{"a b":1.0,"c":[2]}]\n'
    """
    return _JSON_LINES.sub(lambda lines: _LAYOUT.sub(r"\1", lines[0]), text)


class Rewrite(NamedTuple):
    apply: Callable[[str], str]
    described: str


REWRITES = {
    "escapes": Rewrite(unescaped, "writing \\uXXXX escapes as characters (ensure_ascii=False)"),
    "decomposed": Rewrite(composed, "composing decomposed Hangul and accents (NFC)"),
    "indentation": Rewrite(compacted, "removing JSON's indentation and spaces"),
}
"""In the order in which they are tried. Escapes may hide decomposed text."""
