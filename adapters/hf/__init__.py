"""Hugging Face's `tokenizers`: its adapter, its tokenizer, its files and the hub."""
