"""Choosing between a tokenizer's library and its faster engine, which may need compiling."""

from harness.base.digest import digest_of
from harness.base.work_cache import Cache
from harness.catalog.kinds import adapter
from harness.workers.handle import Handle
from harness.workers.loaded import EngineUse
from harness.workers.stored_engines import has_none, is_stored

BULK_BYTES = 2_000_000
"""Below this much text, no engine is built."""
_SECONDS_FOR_KERNELS = 6
_SECONDS_FOR_VOCABULARY = 1
_MOST_SECONDS_LOST = 1


def engine_use(handle: Handle, size: int) -> EngineUse | None:
    """Decide whether a faster engine counts `size` bytes of text. None leaves it to the library."""
    if handle.is_object or handle.is_slow or handle.download_error():
        return None
    key = handle.cache_key
    if key and is_stored(key) and _has_kernels():
        return EngineUse(key)
    if size < BULK_BYTES or (key and has_none(key)):
        return None
    seconds = library_seconds(handle, size)
    return EngineUse(key) if seconds is None or _repays_compiling(key, seconds) else None


def library_seconds(handle: Handle, size: int) -> float | None:
    """Estimate how much longer the library takes than our own engine. A plugin may not say."""
    gain = adapter(handle.spec.kind).engine_gain
    return None if gain is None else gain * size / 1e6


def _repays_compiling(key: str | None, seconds: float) -> bool:
    """Say whether to compile an engine for text that takes the library this much longer.

    A new machine may never count again, so its first text must repay the wait alone. One on which
    the library has already lost some time is likely to go on counting.
    """
    wait = _SECONDS_FOR_VOCABULARY + (0 if _has_kernels() else _SECONDS_FOR_KERNELS)
    if seconds >= wait or key is None:
        return seconds >= wait
    cache = Cache(enabled=True)
    lost_key = digest_of("lost", key)
    entry = cache.get(lost_key)
    lost = float(entry["seconds"]) if entry else 0
    if lost >= _MOST_SECONDS_LOST:
        return True
    cache.put(lost_key, {"seconds": b"%f" % (lost + seconds)})
    return False


def _has_kernels() -> bool:
    from harness.bpe.fast.workspace import encode_pretokens

    return encode_pretokens.is_compiled
