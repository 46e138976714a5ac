"""The compiled kernels behind the fast engine."""
