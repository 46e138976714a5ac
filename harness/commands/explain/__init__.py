"""`harness explain`: why one text costs what it does."""
