"""From a result to text in one of the formats."""

from importlib import import_module

from harness.errors import InputError, did_you_mean
from harness.jobs.results import Result
from harness.render.blocks import Page

FORMATS = ("table", "markdown", "json", "csv", "latex", "html")
# Imported on demand: a trace must not wait for what a report needs.
_PAGES = {
    "compare": "report.report_page",
    "cost": "report.report_page",
    "sweep": "sweep.sweep_page",
    "probe": "sizes.probe_page",
    "bpb": "sizes.bpb_page",
    "train": "sizes.train_page",
    "trace": "trace.trace_page",
    "explain": "explain.explain_page",
    "check": "checks.check_page",
    "baseline": "checks.baseline_page",
    "corpora": "listing.corpora_page",
    "tokenizers": "listing.tokenizers_page",
}


def page_of(result: Result) -> Page:
    module, function = _PAGES[result.kind].split(".")
    page: Page = getattr(import_module(f"harness.render.pages.{module}"), function)(result)
    return page


def render(
    result: Result, format: str, details: bool = False, width: int = 80, colour: bool = False
) -> str:
    if format not in FORMATS:
        raise InputError(
            f"There is no format {format!r}.{did_you_mean(format, FORMATS)} "
            f"The formats are {', '.join(FORMATS)}."
        )
    if format == "json":
        return result.to_json()
    page = page_of(result)
    if format == "table":
        from harness.render.terminal import Terminal

        return Terminal(width, colour).page(page, details)
    name = "spreadsheet" if format == "csv" else format
    return str(getattr(import_module(f"harness.render.{name}"), name)(page))


def notebook_html(result: Result) -> str:
    from harness.render.html import html

    return html(page_of(result), fragment=True)
