"""The file of `--per-request`: a line for each request and row."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from harness.base.files import atomic_file
from harness.output.spreadsheet import csv_line

COLUMNS = ("path", "line", "label", "input_tokens", "output_tokens", "dollars")


def write_requests(parts: Iterable[Path], target: Path) -> None:
    """Join the scratch files of lines that the rows wrote, under the header."""
    with atomic_file(target) as stream:
        stream.write(csv_line(COLUMNS).encode())
        for part in parts:
            with part.open("rb") as lines:
                shutil.copyfileobj(lines, stream)
