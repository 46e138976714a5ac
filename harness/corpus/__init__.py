"""Text to measure: fetched, read and split."""
