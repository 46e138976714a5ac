"""Changing a pretrained vocabulary: what `extend` and `trim` do to a tokenizer's files."""
