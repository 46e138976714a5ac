"""The calls in a log, read from their usage alone, and what each was charged."""
