"""The local BPE: a textbook version, and a fast engine that equals it."""
