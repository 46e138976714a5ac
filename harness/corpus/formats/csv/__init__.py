"""CSV and TSV: `reader.py` reads a table, once the others have found its layout."""
