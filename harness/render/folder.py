"""A result as a folder of files to publish."""

import os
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
from harness.report_files import NAMES, PAGES, is_report_file


def check_folder(folder: str | os.PathLike[str], force: bool) -> list[str]:
    """The files of an earlier report in the folder. Others of the same names need `force`."""
    if not os.fspath(folder) or (os.path.exists(folder) and not os.path.isdir(folder)):
        raise InputError(f"{os.fspath(folder)!r} is not a folder. Give --out a folder.")
    present = [path for name in NAMES if (path := Path(folder, name)).exists()]
    if not force and (taken := [path for path in present if not is_report_file(path)]):
        raise InputError(
            f"{taken[0]} exists, and is no part of an earlier report. Choose another --out, "
            "or add --force."
        )
    return [path.name for path in present if is_report_file(path)]


def write_report(result: Result, folder: Path, force: bool) -> list[Path]:
    earlier = check_folder(folder, force)
    files = {}
    if isinstance(result, Report) and result.timings:
        timings = [asdict(timing) for timing in result.timings]
        files["timings.json"] = json_text({"schema": SCHEMA_VERSION, "timings": timings})
        result = replace(result, timings=())
    page = page_of(result)
    files |= dict(zip(PAGES, (markdown(page, True), result.to_json(), html(page)), strict=True))
    for block in page.blocks():
        if isinstance(block, BarChart | LineChart):
            from harness.render.charts import svg

            files[f"{block.name}.svg"] = svg(block)
    content = {name: text.encode() for name, text in files.items()}
    replace_files(folder, content, stale=earlier)
    return [folder / name for name in files]
