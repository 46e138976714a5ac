"""A page's figures as one flat CSV table."""

import csv
import io

from harness.render.blocks import Page, Table, Value
from harness.text import visible


def spreadsheet(page: Page) -> str:
    records = page.records or [
        dict(zip(table.columns, row, strict=True))
        for table in page.blocks()
        if isinstance(table, Table)
        for row in table.rows
    ]
    columns = list(dict.fromkeys(name for record in records for name in record))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(record.get(name)) for name in columns] for record in records)
    return text.getvalue()


def _cell(value: Value) -> Value:
    if not isinstance(value, str):
        return value
    # A spreadsheet would run it as a formula.
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + visible(value)
