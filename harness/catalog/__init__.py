"""What users can name: kinds of tokenizer, and hosted models with their prices."""
