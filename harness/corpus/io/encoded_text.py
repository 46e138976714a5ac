"""Noticing base64 and quoted-printable, in a small part of the time that a search would take."""

import re
from itertools import repeat

SHORTEST_TEXT = 100
_LEAST_SHARE = 0.2
_MOST_PROBES = 32
_PROBE = re.compile(r"[A-Za-z0-9+/=\n]{24}").match
# Mail breaks base64 into lines of 76. Unlike a hash or a long name, it has both cases and digits.
_BASE64 = r"(?<![A-Za-z0-9+/])(?=[A-Z0-9+/]*+[a-z])(?=[a-z0-9+/]*+[A-Z])(?=[A-Za-z+/]*+[0-9])"
_ENCODED = re.compile(rf"{_BASE64}[A-Za-z0-9+/]{{60,}}|(?:=[0-9A-F]{{2}}){{3,}}")


def is_much_encoded(text: str) -> bool:
    """Whether a fifth or more of `text` is encoded. By tokens, that is nearly half of it."""
    step = max(len(text) // _MOST_PROBES, SHORTEST_TEXT)
    probes = range(SHORTEST_TEXT // 2, len(text), step)
    if not any(map(_PROBE, repeat(text), probes)):
        return False
    encoded = sum(run.end() - run.start() for run in _ENCODED.finditer(text))
    return encoded >= _LEAST_SHARE * len(text)
