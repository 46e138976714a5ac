"""The output formats. A new one is a function of a page, and a line in `FORMATS`."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from harness.errors import InputError, did_you_mean

if TYPE_CHECKING:  # `--help` needs only the names of the formats.
    from harness.output.blocks import Page


class OutputFormat(NamedTuple):
    writer: str | None
    """`module:function`, imported on first use. JSON is written from the result, not its page."""
    holds_notes: bool = True
    """If not, the command line says the notes on standard error."""
    style: tuple[str, ...] = ()
    """The keywords of `Result.render` that its writer takes."""


FORMATS = {
    "table": OutputFormat("terminal:terminal", style=("details", "width", "colour")),
    "markdown": OutputFormat("markdown:markdown", style=("details",)),
    "json": OutputFormat(None, holds_notes=False),
    "csv": OutputFormat("spreadsheet:spreadsheet", holds_notes=False),
    "latex": OutputFormat("latex:latex", holds_notes=False, style=("details",)),
    "html": OutputFormat("html:html"),
}


def known_format(name: str) -> str:
    if name not in list(FORMATS):
        raise InputError(
            f"There is no format {name!r}.{did_you_mean(str(name), FORMATS)} "
            f"The formats are {', '.join(FORMATS)}."
        )
    return name


def render_page(page: "Page", format: str, **style: object) -> str:
    """Write a page in one of the formats. `style` holds the keywords of that format's writer."""
    text: str = resolve_name(f"harness.output.{FORMATS[format].writer}")(page, **style)
    return text
