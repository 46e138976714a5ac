"""Counting strings that a Python caller holds, with a tokenizer that stays loaded."""

import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import overload

from harness.base.text import require_unicode
from harness.catalog.models import find_model
from harness.catalog.specs import split_options
from harness.corpus.document import Document
from harness.corpus.memory import checked_strings
from harness.corpus.survey import batches
from harness.errors import InputError
from harness.measure.bulk import EngineDiffers
from harness.measure.counts import count_each
from harness.study.tokenizers import DEFAULT_COUNTER, GivenTokenizer, only_one, require_loaded
from harness.workers.engine_choice import BULK_BYTES, engine_use
from harness.workers.handle import Handle
from harness.workers.loaded import EngineUse, Loaded, version_on_disk


@overload
def count_tokens(texts: str, tokenizer: GivenTokenizer = ...) -> int: ...  # type: ignore[overload-overlap]
@overload
def count_tokens(texts: Iterable[str], tokenizer: GivenTokenizer = ...) -> list[int]: ...
def count_tokens(
    texts: str | Iterable[str], tokenizer: GivenTokenizer = DEFAULT_COUNTER
) -> int | list[int]:
    """Count the tokens of a string, or of each string in a list or a column.

        harness.count_tokens("hello world")  # 2
        df["n"] = harness.count_tokens(df["body"], "qwen3")

    It counts the text and nothing else. The tokenizer stays loaded, so a loop is quick.

    Args:
        texts: One string, or any iterable of them.
        tokenizer: A spec, a path, a name such as `qwen3` or `gpt-5`, or a tokenizer object.

    Raises:
        InputError: A text is missing or is no string, or the spec is malformed.
        UnavailableError: The tokenizer is not available.
    """
    if isinstance(texts, str):
        require_unicode(texts)
        return counter_for(tokenizer).count(texts)
    strings = checked_strings(texts)
    return counter_for(tokenizer).count_all(strings)


@dataclass(frozen=True)
class StringCounter:
    """Counts with one tokenizer, times any factor that its spec has."""

    handle: Handle
    loaded: Loaded
    factor: float

    def count(self, text: str) -> int:
        """Count one text. A short one is spared the set-up of a batch."""
        if len(text) >= BULK_BYTES:
            return self.count_all([text])[0]
        (tokens,) = count_each(self.loaded.tokenizer, [text])
        return round(tokens * self.factor)

    def count_all(self, texts: list[str]) -> list[int]:
        documents = [Document(text, "und", "texts", at) for at, text in enumerate(texts)]
        size = sum(map(len, texts))
        engine = engine_use(self.handle, size) if size >= BULK_BYTES else None
        try:
            return self._measured(documents, engine)
        except EngineDiffers:
            return self._measured(documents, None)

    def _measured(self, documents: list[Document], engine: EngineUse | None) -> list[int]:
        meter = self.loaded.meter(engine=engine)
        counts = (tokens for batch in batches(documents) for tokens in meter.count_each(batch))
        return [round(tokens * self.factor) for tokens in counts]


def counter_for(tokenizer: GivenTokenizer) -> StringCounter:
    """Take a tokenizer as a caller gives it. One that a spec names stays loaded."""
    given = only_one(tokenizer)
    if not isinstance(given, str):
        return StringCounter(given, given.loaded(), 1)
    handle, factor = _looked_up(given, version_of_spec(given))
    return StringCounter(handle, handle.loaded(), factor)


@lru_cache(maxsize=256)
def _looked_up(spec: str, version: Hashable) -> tuple[Handle, float]:
    handle = Handle.of(spec)
    require_loaded([handle], "count")
    factor = handle.spec.row.factor or 1
    model = find_model(handle.spec.model) if handle.spec.model else None
    if model and model.spec:
        # Models that have the same tokenizer share one copy of it.
        handle = Handle.of(model.spec)
    return handle.fetched(), factor


def version_of_spec(spec: str) -> Hashable:
    """Give a value that changes when the files that a spec names are rewritten or replaced."""
    head, _ = split_options(spec)
    _, _, source = head.partition(":")
    names = dict.fromkeys((spec, head, source or head))
    return tuple(version_on_disk(os.path.expanduser(name)) for name in names)


def check_budget(max_tokens: int) -> None:
    """Refuse anything but a whole number of tokens."""
    if isinstance(max_tokens, bool) or not isinstance(max_tokens, Integral) or max_tokens < 0:
        raise InputError(f"max_tokens cannot be {max_tokens!r}. Give a whole number, such as 8000.")
