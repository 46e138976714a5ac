"""A page as one HTML file that asks for nothing outside itself."""

import math
from collections.abc import Sequence
from functools import cache
from importlib import resources

import jinja2
from markupsafe import Markup

from harness.base.digest import digest_of
from harness.base.text import visible
from harness.measure.pieces import Piece
from harness.output.blocks import UNDER, Chart, Page, Tokens
from harness.output.token_view import token_view

HEAT_STEPS = (1.25, 1.5, 2, 3, 5, 8, math.inf)
_MOST_ROWS_UNFOLDED = 12


def resource(name: str, package: str = "harness.output") -> str:
    """Read one of the files that pages are made of."""
    return resources.files(package).joinpath(name).read_text(encoding="utf-8")


def _drawn(chart: Chart, own_colours: bool = False, narrow: bool = False) -> Markup:
    from harness.output.charts import inline_svg

    return Markup(inline_svg(chart, own_colours, narrow))


def _text_of(block: Tokens) -> str:
    return (
        "".join(piece.spelling for piece in block.rows[0][1]) if block.text is None else block.text
    )


def _view(block: Tokens, pieces: Sequence[Piece]) -> Markup:
    return Markup("".join(token_view(_text_of(block), pieces, block.lossy, block.ids)))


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
        view=_view,
        # A notebook has no stylesheet of ours, so each piece is coloured by itself.
        alone=lambda piece, ids: Markup("".join(token_view(piece.spelling, [piece], ids=ids))),
        text_key=lambda block: digest_of(_text_of(block)),
        heat=lambda ratio: next(at for at, step in enumerate(HEAT_STEPS) if ratio < step),
    )
    return environment.from_string(resource("report.html"))


def html(page: Page, fragment: bool = False) -> str:
    """Write a whole file, or a notebook's fragment, which leaves most styling to its host."""
    return _template().render(
        page=page,
        blocks=page.blocks(details=not fragment),
        fragment=fragment,
        under=UNDER,
        most_rows=_MOST_ROWS_UNFOLDED,
        steps=HEAT_STEPS[:-1],
        style=Markup(resource("report.css") + resource("tokens.css")),
        script=Markup(resource("report.js") + resource("tokens.js")),
    )
