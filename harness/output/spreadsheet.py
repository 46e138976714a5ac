"""A page's figures as one flat CSV table."""

import csv
import io
from collections.abc import Iterable

from harness.base.text import visible
from harness.output.blocks import Page, Table, Value


def spreadsheet(page: Page) -> str:
    records = page.records or [
        dict(zip(table.columns, row, strict=True))
        for table in page.blocks()
        if isinstance(table, Table)
        for row in table.rows
    ]
    columns = list(dict.fromkeys(name for record in records for name in record))
    rows = ([record.get(name) for name in columns] for record in records)
    return csv_line(columns) + "".join(map(csv_line, rows))


def csv_line(values: Iterable[Value]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(map(_cell, values))
    return text.getvalue()


def _cell(value: Value) -> Value:
    if not isinstance(value, str):
        return value
    is_formula = value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{visible(value)}" if is_formula else visible(value)
