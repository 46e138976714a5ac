"""A result as a folder of files to publish."""

import json
from dataclasses import asdict, replace
from pathlib import Path

from harness.errors import InputError
from harness.files import replace_files
from harness.jobs.report import Report
from harness.jobs.results import SCHEMA_VERSION, Result, json_text
from harness.render.blocks import BarChart, LineChart
from harness.render.formats import page_of
from harness.render.html import html
from harness.render.markdown import markdown

_PAGES = ("report.md", "report.json", "report.html")
_EXTRAS = (
    "timings.json",
    "tokens.svg",
    "premium-trained.svg",
    "premium-pretrained.svg",
    "sizes.svg",
    "curve.svg",
    "embedding.svg",
)


def check_folder(folder: Path, force: bool) -> bool:
    """Whether the folder holds an earlier report. Other files of the same names are safe."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    try:
        if {"schema", "kind"} <= json.loads((folder / "report.json").read_bytes()).keys():
            return True
    except (OSError, ValueError, AttributeError):
        pass
    taken = [name for name in (*_PAGES, *_EXTRAS) if (folder / name).exists()]
    if taken and not force:
        raise InputError(
            f"{folder / taken[0]} exists, and is no earlier report. Choose another --out, "
            "or add --force to replace it."
        )
    return False


def write_report(result: Result, folder: Path, force: bool) -> list[Path]:
    holds_report = check_folder(folder, force)
    files = {}
    if isinstance(result, Report) and result.timings:
        timings = [asdict(timing) for timing in result.timings]
        files["timings.json"] = json_text({"schema": SCHEMA_VERSION, "timings": timings})
        result = replace(result, timings=())
    page = page_of(result)
    files |= dict(zip(_PAGES, (markdown(page, True), result.to_json(), html(page)), strict=True))
    for block in page.blocks():
        if isinstance(block, BarChart | LineChart):
            from harness.render.charts import svg

            files[f"{block.name}.svg"] = svg(block)
    content = {name: text.encode() for name, text in files.items()}
    replace_files(folder, content, stale=_EXTRAS if holds_report else ())
    return [folder / name for name in files]
