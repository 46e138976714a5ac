"""The text that a tokenizer cannot give back."""

import unicodedata
from collections.abc import Iterator

from harness.base.text import counted
from harness.commands.inspect.result import MOST_EXAMPLES, Finding, Severity
from harness.measure.audit import Vocabulary
from harness.measure.loss import code_point
from harness.protocol import BaseTokenizer

_NEVER_IN_UTF8 = {0xC0, 0xC1, *range(0xF5, 0x100)}
# Each is tried between two letters.
_CLASSES = {
    "ASCII letters, digits and punctuation": [*map(chr, range(0x21, 0x7F))],
    "Hangul": [*"가똠힣ㅋㅠ"],
    "Han characters and kana": [*"的龘\U00020bb7あヴ"],
    "accented and other letters": [*"éÜжशक़ع"],
    "line ends and tabs": ["\n", "\r\n", "\n\n", "\t"],
    "runs of spaces": ["  ", " " * 9],
    "other spaces": [*"\u00a0\u2009\u3000"],
    "emoji": ["😀", "❤\ufe0f", "👩\u200d💻"],
    "control characters": [*map(chr, [*range(0x09), *range(0x0E, 0x20), 0x7F, 0x85])],
    "invisible marks": [*"\u00ad\u200b\u200e\ufeff"],
    "full-width and other compatibility forms": [*"Ａ１，ｶ²ﬁ㈜"],
    "decomposed letters": ["e\u0301", unicodedata.normalize("NFD", "한")],
    "SentencePiece's mark for a space": ["▁"],
    "private and unassigned code points": [*"\ue000\U00040000\U00080000\U000f0000\U00100000"],
}
_MEANINGS: dict[Severity, tuple[str, str]] = {
    "error": ("lost_characters", "Some text is dropped or becomes unk, so a model never sees it"),
    "warning": (
        "changed_characters",
        "Some text comes back as other text, so a model cannot write it",
    ),
    "info": ("normalized_characters", "Some text comes back in another Unicode form"),
}


def missing_bytes(vocabulary: Vocabulary) -> Iterator[Finding]:
    """Find the bytes that can occur in text, and have no token."""
    present = {token[0] for token in vocabulary.ordinary.values() if len(token) == 1}
    if missing := sorted(set(range(256)) - _NEVER_IN_UTF8 - present):
        message = (
            f"No token stands for {counted(len(missing), 'byte')} that text can hold, so a "
            "character that needs one is dropped or becomes unk."
        )
        examples = tuple(f"0x{byte:02X}" for byte in missing[:MOST_EXAMPLES])
        yield Finding("missing_bytes", "error", len(missing), message, examples)


def lost_characters(tokenizer: BaseTokenizer) -> Iterator[Finding]:
    """Find the classes of character that do not come back. Each counts under its worst fate."""
    found: dict[Severity, list[str]] = {severity: [] for severity in _MEANINGS}
    for name, members in _CLASSES.items():
        fates = {_fate(tokenizer, member): member for member in reversed(members)}
        if worst := next((severity for severity in _MEANINGS if severity in fates), None):
            points = " ".join(map(code_point, fates[worst][:2]))
            found[worst].append(f"{name} ({points})")
    for severity, (check, meaning) in _MEANINGS.items():
        if classes := found[severity]:
            message = f"{meaning}: {len(classes)} of {len(_CLASSES)} classes of character."
            yield Finding(check, severity, len(classes), message, tuple(classes))


def _fate(tokenizer: BaseTokenizer, member: str) -> Severity | None:
    ids = tokenizer.encode(text := f"a{member}b")
    if (back := tokenizer.decode(ids)) == text:
        return None
    text, back = (unicodedata.normalize("NFC", version) for version in (text, back))
    if back == text:
        return "info"
    is_lost = tokenizer.unk_id in ids or "\ufffd" in back or len(back) < len(text)
    return "error" if is_lost else "warning"
