"""What every trainer is given: the same checked text, and a size that suits it."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from harness.characters import classes_of, code_points
from harness.errors import InputError
from harness.text import require_unicode

LONGEST_RUN = 2048
UNBOUNDED_SIZE = 10**9
_ROUND_SIZES = (300, 384, 512, 768, 1000, 1500, 2000, 3000, 4000, 6000, 8000, 12_000, 16_000)
_LARGEST_DEFAULT = 32_000


def training_texts(texts: Iterable[str]) -> tuple[list[str], str | None]:
    """The texts with long unbroken runs cut, on which some trainers are quadratic; and a note."""
    if isinstance(texts, str):
        raise InputError("texts is one string. Pass a list of documents: [text].")
    pieces: list[str] = []
    documents_cut = 0
    for text in texts:
        require_unicode(text)
        bounded = _cut_long_runs(text) if len(text) > LONGEST_RUN else [text]
        documents_cut += len(bounded) > 1
        pieces += bounded
    if not any(pieces):
        raise InputError("There is no text to train on. Give at least one document with text.")
    note = (
        f"For training only, and for every trainer alike, unbroken runs were cut every "
        f"{LONGEST_RUN:,} characters in {documents_cut:,} of the documents."
    )
    return pieces, note if documents_cut else None


def _cut_long_runs(text: str) -> list[str]:
    classes = classes_of(code_points(text))
    edges = np.concatenate(([0], np.flatnonzero(classes[1:] != classes[:-1]) + 1, [len(text)]))
    cuts = [
        cut
        for run in np.flatnonzero(np.diff(edges) > LONGEST_RUN)
        for cut in range(edges[run] + LONGEST_RUN, edges[run + 1], LONGEST_RUN)
    ]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def default_size(texts: Sequence[str]) -> int:
    """A round size above what character-based trainers need, growing with the root of the text."""
    characters = set[str]().union(*texts)
    size_in_bytes = sum(len(text.encode()) for text in texts)
    wanted = max(
        1.25 * (len(characters) + 259), min(6 * math.sqrt(size_in_bytes), _LARGEST_DEFAULT)
    )
    return next((s for s in _ROUND_SIZES if s >= wanted), math.ceil(wanted / 8000) * 8000)


def check_request(vocab_size: int | None, special: Sequence[str]) -> None:
    if vocab_size is not None and vocab_size < 1:
        raise InputError(
            f"A vocabulary size of {vocab_size} is not possible. "
            "`harness probe` gives the sizes that each trainer can reach."
        )
    if isinstance(special, str):
        raise InputError("special is one string. Pass a list of tokens: [token].")
    if len(set(special)) < len(special) or not all(special):
        raise InputError("A special token is empty or repeated. Give each --special once.")
    for token in special:
        require_unicode(token)
