"""From text to documents, with one module for each file format."""
