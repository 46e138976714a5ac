"""Sizes that shape reading. docs/inputs.md states them: change both together."""

MB = 1 << 20

CHUNK_BYTES = MB // 4
"""Read at a time."""
SAMPLE_BYTES = MB
"""The start of a file, from which its layout is told."""
SAMPLE_RECORDS = 1000
SHARD_BYTES = 4 * MB
WHOLE_BYTES = 8 * MB
"""A longer text comes as pieces, and a longer file is shared among shards."""
PIECE_BYTES = MB

LINE_BYTES = 64 * MB
"""The longest line or record."""
DEPTH = 500
"""The deepest nesting in a record."""
VALUES = 2_000_000
"""The most values in a record: parsed, `[],` takes twenty times its three bytes."""
HELD_BYTES = 256 * MB
"""The largest file that is held whole: aligned text, or text to encode."""
WINDOW_BYTES = 256 * MB
"""The most memory that a compressed stream may ask for."""


def in_megabytes(size: int) -> str:
    return f"{size / MB:g} MB"
