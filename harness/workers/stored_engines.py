"""Keeping a tokenizer's compiled engine in the cache."""

import threading
from collections.abc import Callable

from harness.abilities import Engine
from harness.base.digest import digest_of
from harness.base.text import AWKWARD_TEXT
from harness.base.work_cache import Cache
from harness.corpus.named import named_documents
from harness.measure.bulk import require_equal
from harness.protocol import BaseTokenizer

_CHECKED_EVERY = 10


class EngineSource:
    """Gives each thread an engine. They share a compiled one, but a plugin's serves one thread."""

    def __init__(self, key: str | None, load: Callable[[], BaseTokenizer]) -> None:
        self._key = key
        self._load = load
        self._shared: Engine | None = None
        self._lock = threading.Lock()

    def for_this_thread(self) -> Engine | None:
        """Return an engine, or None if the tokenizer has none."""
        from harness.bpe.compiled import CompiledEngine

        with self._lock:
            engine = self._shared or engine_of(self._key, self._load)
            if isinstance(engine, CompiledEngine):
                self._shared = engine
            return engine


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
    if engine is None:
        cache.put(_key_of_none(key), {})
        return None
    texts = [document.text for document in named_documents("sample")][::_CHECKED_EVERY]
    require_equal(engine, load(), [AWKWARD_TEXT, *texts])
    if isinstance(engine, CompiledEngine):
        cache.put(key, engine.files())
    return engine


def is_stored(key: str) -> bool:
    """Say whether the cache has a tokenizer's engine."""
    return Cache(enabled=True).has(key)


def has_none(key: str) -> bool:
    """Say whether an earlier run found that a tokenizer has no engine."""
    return Cache(enabled=True).has(_key_of_none(key))


def _key_of_none(key: str) -> str:
    return digest_of("no engine", key)
