"""Checking text on the way in, and making it safe to show on the way out."""

import re
import unicodedata
from collections.abc import Collection

from harness.errors import InputError

AWKWARD_TEXT = " I'LL pay 1234567 won't  \n\n  x_Y(a) \r\n\ty/z.\n/ é e\u0301 ｆ，猫가 😀 \u3000 "
"""A text on which normalisers, split patterns and regex engines tend to disagree."""

_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_UNSEEN = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_NOT_PLAIN = re.compile(r"[^ -~]")


def require_unicode(text: str) -> None:
    """Refuse anything but valid Unicode text. Libraries replace a lone surrogate, or crash."""
    if not isinstance(text, str):
        raise InputError(f"Text must be a str, not {type(text).__name__}.")
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError as error:
        raise lone_surrogate(error) from None


def lone_surrogate(error: UnicodeEncodeError) -> InputError:
    """Make the error for a text that could not be encoded as UTF-8."""
    return InputError(
        f"The text has a lone surrogate, U+{ord(error.object[error.start]):04X}, at character "
        f"{error.start + 1}. It is not valid Unicode: remove it, or give the text as UTF-8."
    )


def split_at_special(text: str, special: Collection[str]) -> list[str]:
    """Split `text` into ordinary text and special tokens by turns, taking the longest match."""
    if not special:
        return [text]
    longest_first = sorted(special, key=len, reverse=True)
    any_token = "|".join(map(re.escape, longest_first))
    return re.split(f"({any_token})", text)


def visible(text: str) -> str:
    r"""Spell out control and format characters: `"a\n\x1b"` gives `a\n<U+001B>`."""
    return text if text.isprintable() else _NOT_PLAIN.sub(_spell_out, text)


def _spell_out(match: re.Match[str]) -> str:
    character = match[0]
    if unicodedata.category(character) not in _UNSEEN:
        return character
    return _ESCAPES.get(character, f"<U+{ord(character):04X}>")


def show_bytes(data: bytes) -> str:
    """Show whole characters as themselves, and a part of one as its bytes: `a<0xE7>`."""
    text = data.decode(errors="surrogateescape")
    return re.sub("[\udc80-\udcff]", lambda byte: f"<0x{ord(byte[0]) - 0xDC00:02X}>", text)


def is_valid_utf8(data: bytes) -> bool:
    """Tell whether `data` is whole UTF-8 characters."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


class Aside(str):
    """A note on how figures were made, which changes no decision. A report's details show it."""


def counted(count: int, noun: str) -> str:
    """Put a count before a noun, in the plural where needed: `1 file`, `2,000 files`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
