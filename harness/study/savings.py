"""The one note on what a lossless rewrite would save, counted on a sample of a corpus."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from math import ceil

from harness.base.digest import digest_of
from harness.corpus.passages import Passage
from harness.corpus.savings import Size, in_bytes, sample_note, savings_in
from harness.errors import HarnessError
from harness.measure.batch import Texts
from harness.study.executor import Executor
from harness.workers.handle import Handle

# Escapes take so many tokens that a hundredth of the bytes can be a tenth of the tokens.
_LEAST_SHARE_OF_BYTES = 0.005
# The first may be one that normalises the text itself, and so saves nothing.
_TOKENIZERS_TRIED = 2
_CHARACTERS_IF_SLOW = 16_000


def saving_note(
    executor: Executor, handles: Sequence[Handle], passages: Sequence[Passage]
) -> list[str]:
    """Give the note, if there is a saving. Most text has none in bytes, and is not tokenized."""
    texts = [passage.text for passage in passages]
    if not any(savings_in(texts, in_bytes, _LEAST_SHARE_OF_BYTES)):
        return []
    available = [handle for handle in handles if not handle.download_error()]
    quickest_first = sorted(available, key=lambda handle: handle.is_slow)
    for handle in quickest_first[:_TOKENIZERS_TRIED]:
        with suppress(HarnessError):  # Its row reports that.
            if handle.is_slow:
                note = _remembered_note(executor, handle, _thinned(passages))
            else:
                note = executor.call(_note_with, handle, passages)
            if note:
                return note
    return []


def _remembered_note(executor: Executor, handle: Handle, passages: Sequence[Passage]) -> list[str]:
    """`count` keeps a slow tokenizer's counts, so the note should not load it either."""
    note = partial(executor.call, _note_with, handle, passages)
    if not handle.cache_key:
        return note()
    key = digest_of("saving", handle.cache_key, handle.name, passages)
    entry = executor.cache.get_or_make(key, lambda: {"note.json": json.dumps(note()).encode()})
    return list(json.loads(entry["note.json"]))


def _thinned(passages: Sequence[Passage]) -> list[Passage]:
    step = ceil(sum(len(passage.text) for passage in passages) / _CHARACTERS_IF_SLOW)
    return [Passage(place, text[:_CHARACTERS_IF_SLOW]) for place, text in passages[::step]]


def _note_with(handle: Handle, passages: Sequence[Passage]) -> list[str]:
    return sample_note(passages, partial(_sizes, handle), handle.name)


def _sizes(handle: Handle, texts: Sequence[str]) -> list[Size]:
    _, lengths, changed = handle.meter().encoder.encode(Texts(list(texts)), decode=True)
    return [Size(tokens, at not in changed) for at, tokens in enumerate(lengths.tolist())]
