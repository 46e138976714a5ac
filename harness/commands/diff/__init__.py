"""`harness diff`: what differs between two tokenizers."""
