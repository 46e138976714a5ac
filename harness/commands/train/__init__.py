"""`harness train`: train one tokenizer, and save it with checked exports."""
