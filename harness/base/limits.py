"""Sizes that shape reading. docs/inputs.md states them: change both together."""

MB = 1 << 20

CHUNK_BYTES = MB // 4
"""Read at a time."""
SAMPLE_BYTES = MB
"""The start of a file, from which its layout is told."""
SAMPLE_RECORDS = 1000
SHARD_BYTES = 4 * MB
LONG_TEXT_BYTES = 8 * MB
"""A longer text comes as sections, and a longer file is shared among shards."""
SECTION_BYTES = MB

LINE_BYTES = 64 * MB
"""The longest line or record."""
WORD_BYTES = 16 * MB
"""The longest run of letters, or of digits, signs or spaces. Tokenizers hold it whole, slowly."""
BLANK_BYTES = 64 * MB
"""The most whitespace in a file, counting only whole chunks of it."""
DEPTH = 500
"""The deepest nesting in a record."""
VALUES = 2_000_000
"""The most values in a record: parsed, `[],` takes twenty times its three bytes."""
IN_MEMORY_BYTES = 256 * MB
"""The largest file that is held whole: aligned text, a system prompt, or a document."""
WINDOW_BYTES = 256 * MB
"""The most memory that a compressed stream may ask for."""
DOCUMENT_SECONDS = 120.0
DOCUMENT_MEMORY = 2048 * MB
"""What extracting the text of one document, such as a PDF, may take."""


def in_megabytes(size: int) -> str:
    """Write a limit for a message, as in "64 MB"."""
    return f"{size / MB:g} MB"
