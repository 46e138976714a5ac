"""Telling the files of a written report from a user's own files of the same names."""

import json
from pathlib import Path

PAGES = ("report.md", "report.json", "report.html")
NAMES = (
    *PAGES,
    "timings.json",
    "tokens.svg",
    "dollars.svg",
    "paid.svg",
    "lengths.svg",
    "premium-trained.svg",
    "premium-pretrained.svg",
    "sizes.svg",
    "curve.svg",
    "compute.svg",
    "embedding.svg",
)


def is_report_file(path: Path) -> bool:
    """Tell whether `path` belongs to the report that the `report.json` beside it describes."""
    if path.name not in NAMES:
        return False
    try:
        signature = json.loads(path.with_name("report.json").read_bytes())["signature"]
        if path.suffix == ".json":
            return "schema" in json.loads(path.read_bytes())
        page = path.with_name("report.md") if path.suffix == ".svg" else path
        text = page.read_text(encoding="utf-8")
        return signature in text and (path.suffix != ".svg" or f"]({path.name})" in text)
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False
