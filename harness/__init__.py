"""Compare tokenizers honestly."""
