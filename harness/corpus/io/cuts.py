"""Where to cut a text that is too large to hold, so that its token count does not change.

The GPT-2, cl100k and o200k patterns never look behind, so a cut is safe where each of them
ends a pre-token and the left side splits the same when nothing follows it.
"""

import re
from collections.abc import Iterable, Iterator

from harness.base import limits
from harness.corpus.io.stream import count_line_ends

# After a lone newline. Spaces on either side would join it, and so would o200k's "/".
_LONE_NEWLINE = re.compile(r"""\n(?<=\S\n)(?=[\w"#(*<\[{-])""")
_LONE_CRLF = re.compile(r"""(?<=\S)(?:\r\n?|\n)(?=[\w"#(*<\[{-])""")
# In ".\n\nA" no place is safe: cl100k wants both newlines with the stop, and GPT-2 parts them
# only if it sees the "A". But a word ends in all three at a space or at any punctuation except
# the apostrophe, so the cut goes after the line's last word.
_LAST_WORD = re.compile(r"""(?s).*[^\W_](?=[ \t\r\n!-&(-/:-@\[-`{-~、。」』！），：；？”…।])""")
_LINE_END = re.compile(r"\r\n?|\n")
_LOOK_BACK = 200
_LINES_TRIED = 1000


def safe_cut(text: str, crlf_becomes_lf: bool = False) -> int | None:
    """The first place at a line's end where `text` can be cut without changing any count."""
    if lone := (_LONE_CRLF if crlf_becomes_lf else _LONE_NEWLINE).search(text):
        return lone.end()
    for _, end in zip(range(_LINES_TRIED), re.finditer(r"[\r\n]+", text), strict=False):
        if word := _LAST_WORD.match(text, max(end.start() - _LOOK_BACK, 0), end.start() + 1):
            return word.end()
    return None


def any_cut(text: str) -> int | None:
    """After the first line end."""
    end = _LINE_END.search(text)
    return end.end() if end else None


def sections(blocks: Iterable[str], line: int) -> Iterator[tuple[int, str]]:
    """Regroup blocks of whole lines into sections, each with its first line. Nothing is lost."""
    held: list[str] = []
    size = 0
    for block in blocks:
        cut = None
        if size >= limits.SECTION_BYTES:
            cut = safe_cut(block)
            if cut is None and size >= 2 * limits.SECTION_BYTES:
                cut = 0 if held[-1].endswith(("\n", "\r")) else any_cut(block)
        if cut is not None:
            section = "".join([*held, block[:cut]])
            yield line, section
            line += count_line_ends(section)
            held, size, block = [], 0, block[cut:]
        held.append(block)
        size += _rough_bytes(block)
    if size:
        yield line, "".join(held)


def _rough_bytes(text: str) -> int:
    """The size in UTF-8, from every 61st character."""
    if text.isascii() or not (sample := text[::61]):
        return len(text)
    return len(text) * len(sample.encode("utf-8", "surrogatepass")) // len(sample)
