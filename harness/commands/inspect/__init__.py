"""`harness inspect`: what is wrong with a tokenizer, found with no corpus."""
