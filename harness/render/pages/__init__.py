"""Each kind of result, laid out as a page of blocks."""
