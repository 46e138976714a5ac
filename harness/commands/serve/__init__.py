"""`harness serve`: a local page on which every tokenizer cuts what is typed."""
