"""gigatoken as a faster engine, for the pipelines on which tests prove it equal to the library."""

import hashlib
import json
import unicodedata
from collections import deque
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from gigatoken import gigatoken_rs

from harness.base.files import scratch_folder, write_atomically
from harness.base.hashing import digest_of
from harness.base.work_cache import Cache
from harness.bpe.replay import replay
from harness.catalog.kinds import version_of

from .byte_alphabet import bytes_to_unicode
from .tiktoken.rank_file import RankTable

_BY_MERGES = "merges"
# gigatoken's name for each split pattern of a rank table, by the pattern's digest.
_SCHEMES = {
    "0448ae0cb985ec42": "gpt2",
    "5057cad97c5f3171": "gpt4",
    "0d1134dc2ca9c9dc": "o200k",
    "82259c5741b1dc91": "nemotron",
    "53b8a239a0b13071": "kimi",
    # Llama 3 has tokens that no earlier merges make, which gigatoken's rank reader refuses.
    "acbe78e81cbb98a0": _BY_MERGES,
}
# The pre-tokenizers of a tokenizer.json, by their digests: GPT-2's, Qwen's and DeepSeek's.
_PRE_TOKENIZERS = ("d2413f27facd0746", "51e120dac4d70f39", "26992898c4c0615f")
_NORMALIZERS = (None, {"type": "NFC"}, {"type": "Sequence", "normalizers": []})

# tiktoken crashes on a run of about a million spaces, and a row must end alike with either.
_LONGEST_RUN = 100_000
# gigatoken knows Unicode 17 and the libraries 16. Python has to tell which characters are newer.
_NEWER_ARE_KNOWN = int(unicodedata.unidata_version.partition(".")[0]) <= 16


class GigatokenEngine:
    """A gigatoken tokenizer in which NUL is a special token, so that one call takes many texts."""

    def __init__(self, backend: Any, first_id: int, reserved: Collection[str], run: int) -> None:
        self.name = f"gigatoken {version_of('gigatoken')}"
        self.reserved, self.longest_run = reserved, run
        self._backend, self._first_id = backend, first_id
        (self._separator,) = backend.encode(b"\0")

    def roundtrip(self, joined: bytes) -> tuple[Any, Any, bytes]:
        ids = self._backend.encode(joined)
        ordinary = ids != self._separator
        lengths = np.diff(np.flatnonzero(~ordinary), prepend=-1, append=len(ids)) - 1
        shifted = np.add(ids[ordinary], self._first_id, dtype=np.int64)
        return shifted, lengths, self._backend.decode(ids)


def engine_for_ranks(table: RankTable) -> GigatokenEngine | None:
    """Load an engine for a rank table, if its pattern is a proved one and its ids have no gaps."""
    scheme, ranks = _SCHEMES.get(digest_of(table.pattern)), table.ranks
    first_id = min(ranks.values())
    if not scheme or max(ranks.values()) != first_id + len(ranks) - 1:
        return None
    run = min(table.longest_run or _LONGEST_RUN, _LONGEST_RUN)
    if first_id:
        table = RankTable({token: id - first_id for token, id in ranks.items()}, table.pattern)

    def load() -> Any:
        if scheme == _BY_MERGES:
            return gigatoken_rs.load_hf_json(_as_tokenizer_json(table))
        with scratch_folder() as folder:
            write_atomically(folder / "ranks", table.content)
            special = {"\0": len(ranks)}
            return gigatoken_rs.BPETokenizer.from_tiktoken(folder / "ranks", scheme, special)

    return _engine(load, first_id, (), run)


def engine_for_tokenizers(backend: Any) -> GigatokenEngine | None:
    """Load an engine for a `tokenizers.Tokenizer`, if it is a byte-level BPE of a proved kind."""
    model = backend.model
    normalizer, splitter, decoder = (
        part and json.loads(part.__getstate__(), object_hook=_without_offsets)
        for part in (backend.normalizer, backend.pre_tokenizer, backend.decoder)
    )
    added = [token.content for token in backend.get_added_tokens_decoder().values()]
    if not (
        type(model).__name__ == "BPE"
        and not (model.byte_fallback or model.continuing_subword_prefix or model.end_of_word_suffix)
        and all(model.token_to_id(byte) is not None for byte in bytes_to_unicode(bytes(range(256))))
        and (normalizer or None) in _NORMALIZERS
        and digest_of(splitter) in _PRE_TOKENIZERS
        and (decoder or {}).get("type") == "ByteLevel"
        and not any("\0" in token for token in added)
    ):
        return None
    next_id = max(backend.get_vocab().values()) + 1
    separator = json.dumps(_separator(next_id)) + ("," if added else "")
    definition = backend.to_str().replace('"added_tokens":[', f'"added_tokens":[{separator}', 1)
    return _engine(lambda: gigatoken_rs.load_hf_json(definition), 0, added, _LONGEST_RUN)


def _engine(
    load: Callable[[], Any], first_id: int, reserved: Collection[str], run: int
) -> GigatokenEngine | None:
    try:
        return GigatokenEngine(load(), first_id, reserved, run) if _NEWER_ARE_KNOWN else None
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException:  # It refuses some tables with a Rust panic. The library counts those.
        return None


def _without_offsets(step: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in step.items() if name != "trim_offsets"}


def _separator(id: int) -> dict[str, Any]:
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": id, "content": "\0", "special": True, **flags}


def _as_tokenizer_json(table: RankTable) -> bytes:
    """Write a rank table as merges. That takes seconds, so the result is cached."""
    cache, ranks = Cache(enabled=True), table.ranks
    key = digest_of("merges", 1, hashlib.sha256(table.content).hexdigest(), table.pattern)
    if entry := cache.get(key):
        return entry["tokenizer.json"]
    merges = []
    for token in sorted(ranks, key=ranks.__getitem__):
        # Wherever a token is made, it is made as its own bytes alone would make it.
        parts = [token[at : at + 1] for at in range(len(token))]
        last = deque(replay(parts, lambda left, right: ranks.get(left + right)), maxlen=1)
        if last and len(parts) == 1:
            merges.append(" ".join(map(bytes_to_unicode, last[0][:2])))
    split = {"pattern": {"Regex": table.pattern}, "behavior": "Isolated", "invert": False}
    to_bytes = {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False}
    vocab = {bytes_to_unicode(token): id for token, id in ranks.items()}
    definition = {
        "added_tokens": [_separator(len(ranks))],
        "pre_tokenizer": {
            "type": "Sequence",
            "pretokenizers": [{"type": "Split", **split}, to_bytes],
        },
        "model": {"type": "BPE", "ignore_merges": True, "vocab": vocab, "merges": merges},
    }
    content = json.dumps(definition, ensure_ascii=False).encode()
    cache.put(key, {"tokenizer.json": content})
    return content
