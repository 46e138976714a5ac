"""The one note on what a lossless rewrite would save, counted on a sample of a corpus."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from harness.corpus.passages import Passage
from harness.corpus.savings import Size, in_bytes, sample_note, savings_in
from harness.errors import HarnessError
from harness.measure.batch import Texts
from harness.study.executor import Executor
from harness.workers.handle import Handle

# An escape takes some fifteen times as many tokens as the bytes that it adds would in prose.
_LEAST_SHARE_OF_BYTES = 0.005
# The first may be one that normalises the text itself, and so saves nothing.
_TOKENIZERS_TRIED = 2


def saving_note(
    executor: Executor, handles: Sequence[Handle], passages: Sequence[Passage]
) -> list[str]:
    """Give the note, if there is a saving. Most text has none in bytes, and is not tokenized."""
    texts = [passage.text for passage in passages]
    if not savings_in(texts, in_bytes, _LEAST_SHARE_OF_BYTES):
        return []
    available = [handle for handle in handles if not handle.download_error()]
    quickest_first = sorted(available, key=lambda handle: handle.is_slow)
    for handle in quickest_first[:_TOKENIZERS_TRIED]:
        with suppress(HarnessError):  # Its row reports that.
            note = executor.call(_note_with, handle, passages)
            if note:
                return note
    return []


def _note_with(handle: Handle, passages: Sequence[Passage]) -> list[str]:
    return sample_note(passages, partial(_sizes, handle), handle.name)


def _sizes(handle: Handle, texts: Sequence[str]) -> list[Size]:
    _, lengths, changed = handle.meter().encoder.encode(Texts(list(texts)), decode=True)
    return [Size(tokens, at not in changed) for at, tokens in enumerate(lengths.tolist())]
