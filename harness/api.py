"""One tokenizer, trained or loaded."""

import os
import warnings
from collections.abc import Iterable, Sequence
from typing import cast

from harness.errors import InputError
from harness.protocol import Tokenizer, Trains
from harness.registry import adapter, parse_spec


def load(spec: str | os.PathLike[str]) -> Tokenizer:
    """Load `KIND:SOURCE`, or a bare path."""
    parsed = parse_spec(spec)
    if parsed.trained:
        raise InputError(
            f"{parsed.text} has no source to load. Give {parsed.kind}:SOURCE, or make one "
            f"with `harness train -t {parsed.kind} --out DIR`."
        )
    return adapter(parsed.kind).load(parsed)


def train(
    spec: str, texts: Iterable[str], vocab_size: int = 8000, *, special: Sequence[str] = ()
) -> Tokenizer:
    """Train on all of `texts`. Warns if they cannot fill `vocab_size`."""
    from harness.training import check_request, training_texts

    parsed = parse_spec(spec)
    if not parsed.trained:
        raise InputError(f"{spec} has a source, so it is loaded. To train, give {parsed.kind}.")
    check_request(vocab_size, special)
    bounded, note = training_texts(texts)
    if note:
        warnings.warn(note, stacklevel=2)
    tokenizer = cast(Trains, adapter(parsed.kind)).train(parsed, bounded, vocab_size, special)
    if tokenizer.vocab_size < vocab_size:
        warnings.warn(stopped_short(spec, vocab_size, tokenizer.vocab_size), stacklevel=2)
    return tokenizer


def stopped_short(spec: str, requested: int, reached: int) -> str:
    return (
        f"{spec} reached {reached:,} of the {requested:,} tokens asked for, its maximum on this "
        "text with these settings: no pair or piece is left to add."
    )
