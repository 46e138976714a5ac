"""A page as one HTML file that asks for nothing outside itself."""

import math
from functools import cache
from importlib import resources

import jinja2
from markupsafe import Markup

from harness.base.text import visible
from harness.output.blocks import UNDER, Chart, Page
from harness.output.token_text import piece_text

HEAT_STEPS = (1.25, 1.5, 2, 3, 5, 8, math.inf)
_MOST_ROWS_UNFOLDED = 12


def _resource(name: str) -> str:
    return resources.files("harness.output").joinpath(name).read_text(encoding="utf-8")


def _drawn(chart: Chart, own_colours: bool) -> Markup:
    from harness.output.charts import inline_svg

    return Markup(inline_svg(chart, own_colours))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: (
            visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value
        ),
    )
    environment.filters.update(
        kind=lambda block: type(block).__name__,
        drawn=_drawn,
        piece_text=piece_text,
        heat=lambda ratio: next(at for at, step in enumerate(HEAT_STEPS) if ratio < step),
    )
    return environment.from_string(_resource("report.html"))


def html(page: Page, fragment: bool = False) -> str:
    """Write a whole file, or a notebook's fragment, which leaves most styling to its host."""
    return _template().render(
        page=page,
        blocks=page.blocks(details=not fragment),
        fragment=fragment,
        under=UNDER,
        most_rows=_MOST_ROWS_UNFOLDED,
        steps=HEAT_STEPS[:-1],
        style=Markup(_resource("report.css")),
        script=Markup(_resource("report.js")),
    )
