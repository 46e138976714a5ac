"""Data only: the catalog of named corpora, and the model-written sample."""
