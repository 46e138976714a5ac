"""What every result can do. The names of a result's fields are those of its JSON."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import singledispatch
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.base.files import as_path
from harness.base.report_files import PAGES, mark_of
from harness.base.version import SCHEMA_VERSION
from harness.errors import InputError, UnavailableError
from harness.output.blocks import Chart, Page, Text
from harness.output.folder import write_report
from harness.output.renderers import FORMATS, known_format, render_page

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

_NUMBER_LIST = re.compile(r"\[\n[-\d.e,\s]+\]")
# json leaves these raw; a terminal would obey some, and a surrogate cannot be written at all.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def json_text(value: object) -> str:
    """Write indented JSON that is safe to print, with each list of numbers on one line."""
    text = json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False)
    text = _NUMBER_LIST.sub(lambda numbers: "".join(numbers[0].split()), text)
    return _UNSAFE.sub(lambda character: f"\\u{ord(character[0]):04x}", text) + "\n"


@dataclass(frozen=True, kw_only=True)
class Result:
    """What a command found. It prints as tables, and shows as HTML in a notebook."""

    schema: int = SCHEMA_VERSION
    kind: str = ""

    @property
    def exit_code(self) -> int:
        """The status that the command exits with."""
        return 0

    def to_dict(self) -> dict[str, Any]:
        """Give the result as plain dicts and lists, exactly as its JSON has it."""
        content: dict[str, Any] = json.loads(self.to_json())
        return content

    def to_json(self) -> str:
        """Give the JSON that `--format json` prints."""
        return json_text(asdict(self))

    def render(
        self, format: str = "table", details: bool = False, width: int = 80, colour: bool = False
    ) -> str:
        """Give the text that the command prints.

        Args:
            format: table, markdown, json, csv, latex or html.
            details: Add what table, markdown and latex leave out by default.
            width: The columns that `table` may fill.
            colour: Whether `table` uses a terminal's colours.
        """
        if known_format(format) == "json":
            return self.to_json()
        given = {"details": details, "width": width, "colour": colour}
        style = {name: given[name] for name in FORMATS[format].style}
        return render_page(page_of(self), format, **style)

    def save(self, folder: str | os.PathLike[str], force: bool = False) -> list[Path]:
        """Write report.md, report.json, report.html and the charts, and give their paths.

        An earlier report in the folder is replaced. Other files of these names need `force`.
        """
        return write_report(self._files(), as_path(folder, "folder"), force)

    def to_pandas(self) -> "pandas.DataFrame":
        """Give the figures, unrounded, as the table that `--format csv` writes. It needs pandas."""
        return data_frame(page_of(self).records)

    def plot(self, name: str | None = None) -> "Figure":
        """Give the first chart, or the one of this name, as a matplotlib figure.

        The names are those of the files that `save` writes, without `.svg`.
        """
        from harness.output.charts import figure_of

        charts = _charts_by_name(page_of(self))
        name = name or next(iter(charts), "")
        if name not in charts:
            raise InputError(f"The charts of this result are: {', '.join(charts) or 'none'}.")
        return figure_of(charts[name])

    def _files(self) -> dict[str, str]:
        from harness.output.charts import svg

        page = page_of(self)
        report_json = self.to_json()
        if not hasattr(self, "signature"):
            page = replace(page, ending=[*page.ending, Text(f"Saved with {mark_of(report_json)}.")])
        markdown = render_page(page, "markdown", details=True, with_charts=True)
        html = render_page(page, "html")
        files = dict(zip(PAGES, (markdown, report_json, html), strict=True))
        for name, chart in _charts_by_name(page).items():
            files[f"{name}.svg"] = svg(chart)
        return files

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return render_page(page_of(self), "html", fragment=True)


def _charts_by_name(page: Page) -> dict[str, Chart]:
    return {block.name: block for block in page.blocks() if isinstance(block, Chart)}


def data_frame(records: Iterable[Mapping[str, Any]]) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError:
        raise UnavailableError("This needs pandas. Run `pip install pandas`.") from None
    return pandas.DataFrame(list(records))


@singledispatch
def page_of(result: Result) -> Page:
    """Say what to show of a result. Each command registers a function for its own result.

    It does so in the result's own module, or in the `page.py` beside it, which is imported here.
    """
    package, _, _ = type(result).__module__.rpartition(".")
    import_module(f"{package}.page")
    registered = page_of.dispatch(type(result))
    if registered is page_of.dispatch(object):
        raise NotImplementedError(f"No page is registered for {type(result).__name__}.")
    return registered(result)
