"""Keeping a tokenizer's compiled engine in the cache."""

from collections.abc import Callable

from harness.abilities import Engine
from harness.base.text import AWKWARD_TEXT
from harness.base.work_cache import Cache
from harness.corpus.named import named_documents
from harness.measure.bulk import require_equal
from harness.protocol import BaseTokenizer

_CHECKED_EVERY = 10


def engine_of(key: str | None, load: Callable[[], BaseTokenizer]) -> Engine | None:
    """Load an engine from the cache. Only if it is missing or damaged is the tokenizer loaded.

    Raises:
        EngineDiffers: An engine that was to be stored does not give the library's ids.
    """
    if key is None:
        return load().engine()
    from harness.bpe.compiled import CompiledEngine

    cache = Cache(enabled=True)
    files = cache.get(key)
    engine: Engine | None = CompiledEngine.from_files(files) if files else None
    if engine:
        return engine
    engine = load().engine()
    if engine:
        texts = [document.text for document in named_documents("sample")][::_CHECKED_EVERY]
        require_equal(engine, load(), [AWKWARD_TEXT, *texts])
    if isinstance(engine, CompiledEngine):
        cache.put(key, engine.files())
    return engine
