"""The result and the page that `compare` and `cost` share, and the parts of other commands' pages.

`rows.py` turns a tokenizer's measurement into a row, `result.py` gathers the rows into a `Report`,
and `page.py` says what to show of it: `verdict.py` gives the answer, `summary.py` the tables of
the first screen, and `brief.py` the one table of the page to paste.
"""
