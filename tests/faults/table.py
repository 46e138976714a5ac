"""The table of right values in `cases/`."""

import csv
from pathlib import Path

from tests.helpers import run_json
from tests.outside import encoding

CASES = Path(__file__).with_name("cases")


def rows_of(kind):
    lines = (CASES / "expected.tsv").read_text(encoding="utf-8").splitlines()
    return [row for row in csv.DictReader(lines, delimiter="\t") if row["kind"] == kind]


def figure_of(row):
    """Run a row's command, and follow its field into the JSON."""
    encoding("o200k_base")
    value = run_json(*row["arguments"].split())
    for step in row["field"].split("."):
        value = value[int(step) if step.isdigit() else step]
    return value
