"""Which encoding a file is in. Where that is doubtful the user is asked, since a guess costs."""

import codecs
import re
from dataclasses import dataclass

from harness.corpus.read.plausibility import legacy_score, wide_score
from harness.errors import InputError

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    ("\ufeff".encode("gb18030"), "gb18030"),
)
_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
# Windows' supersets, which is what files called EUC-KR, GBK, Big5 or Shift-JIS really hold.
_LEGACY = ("cp949", "gb18030", "cp950", "cp932", "euc_jp")
_LABELS = {"cp950": "Big5", "cp932": "Shift-JIS", "euc_jp": "EUC-JP", "iso2022_jp": "ISO-2022-JP"}
# In these a line end is one byte that is part of no character, and a line can be read alone.
_CUTTABLE = re.compile(r"utf-8|ascii|cp(9[345]\d|125\d)|gb.*|big5.*|euc_.*|shift_jis|iso8859-.*")

_TEXT_BYTES = bytes(range(32, 256)) + b"\t\n\v\f\r\x1b"
_ISO_2022_JP = re.compile(rb"\x1b\$[B@](?:[!-~]{2})+\x1b\([BJ]")
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_EVIDENCE_BYTES = 1 << 14
# In nats: about 400 to 1 against chance, and against the next encoding.
_LEAST_SCORE = _LEAST_LEAD = 6.0


@dataclass(frozen=True)
class Encoding:
    codec: str
    note: str = ""
    is_guessed_legacy: bool = False

    @property
    def label(self) -> str:
        return _label(self.codec)

    @property
    def is_cuttable(self) -> bool:
        return bool(_CUTTABLE.fullmatch(self.codec))


UTF8 = Encoding("utf-8")


def _label(codec: str) -> str:
    return _LABELS.get(codec, codec.upper().replace("-LE", "LE").replace("-BE", "BE"))


def detect_encoding(head: bytes, name: str, given: str | None, named: bool) -> Encoding | None:
    """The encoding of a file that starts with `head`, or None if it is not text."""
    given = given and codecs.lookup(given).name.removesuffix("-sig")
    for mark, codec in _MARKS:
        if head.startswith(mark):
            if given and not codec.startswith(given):
                why = f"as its byte-order mark says, not as {given}"
                return Encoding(codec, f"Read as {_label(codec)}, {why}")
            return UTF8 if codec == "utf-8" else Encoding(codec, f"Read as {_label(codec)}")
    return _as_given(head, name, given, named) if given else _unmarked(head, name)


def _unmarked(head: bytes, name: str) -> Encoding | None:
    valid, invalid = _utf8_characters(head)
    has_controls = bool(head[:_EVIDENCE_BYTES].translate(None, _TEXT_BYTES))
    if has_controls and (wide := _likeliest_wide(head, _WIDE)):
        return _detected(wide)
    if has_controls and _is_binary(head, is_utf8=valid >= invalid * 10):
        return None
    if not valid and not invalid and b"\x1b" in head and _ISO_2022_JP.search(head):
        return _detected("iso2022_jp")
    # Damaged UTF-8 is still UTF-8: reading it names the line.
    if valid >= invalid * 3:
        return UTF8
    return _detected(_likeliest_legacy(head, name, valid >= invalid))


def _detected(codec: str) -> Encoding:
    if codec == "utf-8":
        return UTF8
    note = f"Read as {_label(codec)}, detected from the bytes; --encoding overrides that"
    return Encoding(codec, note, is_guessed_legacy=codec in _LEGACY)


def _as_given(head: bytes, name: str, codec: str, named: bool) -> Encoding | None:
    """One flag covers a whole folder, where not every file need be of that kind."""
    if codec in ("utf-16", "utf-32"):
        codec = _likeliest_wide(head, (f"{codec}-le", f"{codec}-be")) or f"{codec}-le"
    try:
        seen = _unmarked(head, name)
    except InputError:
        return Encoding(codec)
    if seen is None:
        return Encoding(codec) if named and codec in _WIDE else None
    # A line of ASCII reads alike in most encodings, and damaged UTF-8 is no evidence.
    is_certain = seen.codec != "utf-8" or not _utf8_characters(head)[1]
    if not is_certain or _reads_alike(head, codec, seen.codec):
        return Encoding(codec)
    if head.isascii() and codec not in _WIDE and seen == UTF8:
        return Encoding(codec)  # Such as UTF-7, which is written in ASCII.
    if named or seen.is_guessed_legacy:
        looks = f"though it looks like {seen.label}"
        return Encoding(codec, f"Warning: read as {_label(codec)}, as --encoding says, {looks}")
    return Encoding(seen.codec, f"Read as {seen.label}, which it is, not as {_label(codec)}")


def _reads_alike(head: bytes, codec: str, other: str) -> bool:
    """But for a few symbols, on which Big5 and Shift-JIS differ from their supersets."""
    one, two = (codecs.getincrementaldecoder(c)("replace").decode(head) for c in (codec, other))
    if one == two or "utf-8" in (codec, other):
        return one == two
    return all(a == b for a, b in zip(one, two, strict=False) if a.isalpha() or b.isalpha())


def _utf8_characters(head: bytes) -> tuple[int, int]:
    """Past ASCII: how many characters are valid UTF-8 (1 for "all"), and how many are not."""
    if head.isascii():
        return 0, 0
    try:
        # A last character that is cut short may be the sample's doing, unless it is alone.
        text, used = codecs.utf_8_decode(head, "strict", False)
        if not text.isascii() or used == len(head):
            return 1, 0
    except UnicodeDecodeError:
        pass
    text = head.decode("utf-8", "replace")
    invalid = text.count("\ufffd") - head.count("\ufffd".encode())
    return len(text) - len(text.encode("ascii", "ignore")) - invalid, invalid


def _is_binary(head: bytes, is_utf8: bool) -> bool:
    """A stray control character, even a NUL, does not stop a text from being one."""
    start = head[:_EVIDENCE_BYTES]
    controls = start.translate(None, _TEXT_BYTES)
    if b"\0" in controls:
        return len(controls) * (20 if is_utf8 else 200) > len(start)
    return len(controls) * (4 if is_utf8 else 25) > len(start) and len(controls) > 1


def _likeliest_wide(head: bytes, candidates: tuple[str, ...]) -> str | None:
    scores = {codec: wide_score(_sample(head, codec)) for codec in candidates}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= _LEAST_SCORE else None


def _likeliest_legacy(head: bytes, name: str, may_be_utf8: bool) -> str:
    # ASCII lines say nothing, and might crowd out the ones that do.
    evidence = b"\n".join(line for line in head.splitlines() if not line.isascii())
    first = _NOT_ASCII.search(evidence)
    evidence = evidence[first.start() if first else 0 :]
    scores = {codec: legacy_score(_sample(evidence, codec), codec) for codec in _LEGACY}
    # One line of CJK text in UTF-16 has no NUL to give it away.
    scores |= {codec: wide_score(_sample(head, codec)) for codec in _WIDE[:2]}
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if scores[best] >= _LEAST_SCORE and scores[best] - scores[second] >= _LEAST_LEAD:
        return best
    if may_be_utf8:
        return "utf-8"
    likely = [codec for codec in (best, second) if scores[codec] > 0]
    raise _doubtful(head, name, likely or _other_guesses(evidence[:_EVIDENCE_BYTES]))


def _sample(data: bytes, codec: str) -> str:
    decoder = codecs.getincrementaldecoder(codec)("replace")
    return decoder.decode(data[:_EVIDENCE_BYTES], final=len(data) <= _EVIDENCE_BYTES)


def _other_guesses(evidence: bytes) -> list[str]:
    """Only ever a hint: single-byte encodings are too alike to choose among."""
    high = len(_NOT_ASCII.findall(evidence))
    if high * 3 < len(evidence):
        return ["cp1252"]
    import charset_normalizer

    match = charset_normalizer.from_bytes(evidence).best()
    return [match.encoding] if match else []


def _doubtful(head: bytes, name: str, guesses: list[str]) -> InputError:
    valid = head.decode("utf-8", "surrogateescape")
    first = re.search("[\udc80-\udcff]", valid)
    line = 1 + len(re.findall(r"\r\n?|\n", valid[: first.start() if first else 0]))
    hint = f" It may be {' or '.join(guesses)}, or damaged UTF-8." if guesses else ""
    return InputError(
        f"{name}, line {line}: the text is not UTF-8, and its encoding cannot be told for "
        f"certain.{hint} Name it with --encoding, or save the file as UTF-8."
    )
