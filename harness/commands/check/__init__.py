"""`harness check`: expected traces, and recorded reports."""
