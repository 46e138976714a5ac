"""SentencePiece: its adapter, its tokenizer, and its export to Hugging Face's format."""
