"""Which encoding a file is in: its byte-order mark, else `--encoding`, else chardet's guess."""

import codecs
import re
from dataclasses import dataclass

from harness.errors import InputError

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKED = ("utf-32-le", "utf-32-be", "utf-8", "utf-16-le", "utf-16-be", "gb18030")
_MARKS = {"\ufeff".encode(codec): codec for codec in _MARKED}
_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_CJK = ("cp949", "gb18030", "cp950", "cp932", "euc_jp")
# From chardet's name to the codec. Files called EUC-KR, Big5 or Shift-JIS hold Windows' supersets.
_DETECTED = {codec: codec for codec in ("utf-8", *_WIDE, "cp949", "gb18030", "cp932", "cp1252")} | {
    "ascii": "utf-8",
    "big5hkscs": "cp950",
    "euc_jis_2004": "euc_jp",
    "iso2022_jp_2": "iso2022_jp",
}
# These are too alike to trust a guess, but without them chardet would call such text cp1252.
_ONLY_SUGGESTED = ("cp874", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257")
# Right answers can score low (a line of French 0.1), and Russian read as cp1252 scores 0.01.
_LEAST_CONFIDENCE = 0.05
_LABELS = {"cp950": "Big5", "cp932": "Shift-JIS", "euc_jp": "EUC-JP", "iso2022_jp": "ISO-2022-JP"}
# In these a line end is one byte that is part of no character, and a line can be read alone.
_CUTTABLE = re.compile(r"utf-8|ascii|cp(9[345]\d|125\d)|gb.*|big5.*|euc_.*|shift_jis|iso8859-.*")
_LONG_ASCII = re.compile(rb"([\0-\x7f]{40})[\0-\x7f]+([\0-\x7f]{40})")

# These codecs accept nearly any bytes, so a strict decode also refuses what no real text gives:
# six CJK characters of UTF-8; any UTF-8, or a word of another script; a line end turned round,
# or words at one byte a letter.
_ASCII_WORDS = rb" (?:[a-z]{2,20} ){3}"
_FOREIGN = dict.fromkeys(_CJK, rb"(?:[\xe3-\xed][\x80-\xbf]{2}){6}") | {
    "cp1252": rb"[\xc2\xc3][\x80-\xbf]|[\xe2-\xed][\x80-\xbf]{2}(?<!\xa0.)|"
    rb"(?:[\xb0-\xfe][\xa1-\xfe]){2}",
    "utf-16-le": rb"(?s)\A(?:..)*?\0[ \n]|" + _ASCII_WORDS,
    "utf-16-be": rb"(?s)\A(?:..)*?[ \n]\0|" + _ASCII_WORDS,
}


@dataclass(frozen=True)
class FileEncoding:
    """How a file's bytes become text."""

    codec: str
    note: str = ""
    """What the report says of it."""
    foreign: bytes | None = None
    """For a guessed encoding: a pattern for bytes which show that a line is in another one."""

    @property
    def label(self) -> str:
        """Its name in messages."""
        return _label(self.codec)

    @property
    def is_cuttable(self) -> bool:
        """Whether a file can be cut after any line end, and the parts decoded separately."""
        return bool(_CUTTABLE.fullmatch(self.codec))


UTF8 = FileEncoding("utf-8")


def detect_encoding(head: bytes, name: str, given: str | None, named: bool) -> FileEncoding | None:
    """Return the encoding of a file that starts with `head`, or None if it is not text.

    Args:
        head: The first bytes of the file's content.
        name: The file's name, for messages.
        given: The value of `--encoding`, if any.
        named: Whether the user named this very file, and not a folder that holds it.
    """
    given = given and codecs.lookup(given).name.removesuffix("-sig")
    if codec := marked_encoding(head):
        if given and not codec.startswith(given):
            return _noted(codec, f", as its byte-order mark says, not as {given}")
        foreign = _ASCII_WORDS if codec in _WIDE and not given else None
        return UTF8 if codec == "utf-8" else _noted(codec, "", foreign)
    seen = _guess(head)
    if given:
        return _as_given(head, given, seen, named)
    if seen in ("utf-8", *_ONLY_SUGGESTED) and _is_ascii_with_stray_bytes(head):
        seen = "cp1252"
    if seen in _ONLY_SUGGESTED:
        raise InputError(
            f"{name} is not UTF-8. It may be {seen}, but that cannot be told for certain. "
            "Name its encoding with --encoding, or save the file as UTF-8."
        )
    if seen is None or seen == "utf-8":
        return UTF8 if seen else None
    return _noted(seen, ", detected from the bytes; --encoding overrides that", _FOREIGN.get(seen))


def marked_encoding(head: bytes) -> str | None:
    """Return the codec that a file's byte-order mark names, if it has one."""
    return next((codec for mark, codec in _MARKS.items() if head.startswith(mark)), None)


def _guess(head: bytes) -> str | None:
    """Return the codec, or None for binary. After a weak guess, decoding as UTF-8 will fail."""
    has_nul = b"\0" in head
    # UTF-16 and ISO-2022-JP can be valid UTF-8 too, but hold a NUL or this escape.
    has_escape = b"\x1b" in head and b"\x1b$" in head  # One byte is far quicker to look for.
    if not has_nul and not has_escape and _is_utf8(head):
        return "utf-8"
    import chardet

    if not has_nul and not head.isascii():
        # Long stretches of ASCII would crowd out the evidence, and colour codes look binary.
        head = _LONG_ASCII.sub(rb"\1\2", head).replace(b"\x1b", b"")
    guess = chardet.detect(
        head,
        include_encodings=[*_DETECTED, *_ONLY_SUGGESTED],
        no_match_encoding="utf-8",
        compat_names=False,
    )
    if (codec := guess["encoding"]) is None:
        return None
    return _DETECTED.get(codec, codec) if guess["confidence"] >= _LEAST_CONFIDENCE else "utf-8"


def _is_ascii_with_stray_bytes(head: bytes) -> bool:
    """So few bytes, as in a name in source code, show no encoding and cost much the same in any."""
    text, _ = codecs.utf_8_decode(head, "replace", False)
    strays = text.count("\ufffd")
    return 0 < strays <= 1 + len(head) // 200 and text.replace("\ufffd", "").isascii()


def _as_given(head: bytes, codec: str, seen: str | None, named: bool) -> FileEncoding | None:
    """One flag covers a whole folder, where not every file need be in that encoding."""
    if codec in ("utf-16", "utf-32"):
        codec = seen if seen and seen.startswith(codec) else f"{codec}-le"
    if seen is None and not (named and codec in _WIDE):
        return None
    is_unicode = seen in _WIDE or (seen == "utf-8" and _is_utf8(head))
    # ASCII reads alike in most encodings, and some, such as UTF-7, are written in it.
    is_ascii = seen == "utf-8" and head.isascii() and codec not in _WIDE
    is_cjk = seen in _CJK and _letters(head, codec) != _letters(head, seen)
    if seen and seen != codec and (is_cjk or (is_unicode and not is_ascii)):
        if is_unicode and not named:
            return _noted(seen, f", which it is, not as {_label(codec)}")
        looks = f"as --encoding says, though it looks like {_label(seen)}"
        return FileEncoding(codec, f"Warning: read as {_label(codec)}, {looks}")
    return UTF8 if codec == "utf-8" else _noted(codec, ", as --encoding says")


def _letters(head: bytes, codec: str | None) -> list[str]:
    """Only the letters, since Big5 and Shift-JIS differ from their supersets in a few symbols."""
    return re.findall(r"\w+", head[:4096].decode(codec or "utf-8", "ignore"))


def _is_utf8(head: bytes) -> bool:
    """The last character may be cut short, since `head` is only the start of the file."""
    try:
        return head.isascii() or not codecs.utf_8_decode(head, "strict", False)[0].isascii()
    except UnicodeDecodeError:
        return False


def _noted(codec: str, why: str = "", foreign: bytes | None = None) -> FileEncoding:
    return FileEncoding(codec, f"Read as {_label(codec)}{why}", foreign)


def _label(codec: str) -> str:
    return _LABELS.get(codec, codec.upper().replace("-LE", "LE").replace("-BE", "BE"))
