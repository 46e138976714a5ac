"""One adapter a library, reached through the `harness.adapters` entry points."""
