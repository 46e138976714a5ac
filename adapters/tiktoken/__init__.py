"""tiktoken: its adapter, its tokenizer, and the files that hold its ranks."""
