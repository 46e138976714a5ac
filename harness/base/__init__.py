"""Small helpers that know no tokenizer."""
