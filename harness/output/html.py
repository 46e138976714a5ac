"""A page as one HTML file that asks for nothing outside itself."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from importlib import resources

import jinja2
from markupsafe import Markup

from harness.base.digest import digest_of
from harness.base.text import visible
from harness.measure.pieces import Piece
from harness.output.blocks import HEAT_STEPS, UNDER, Chart, Page, Tokens
from harness.output.token_view import token_view

_MOST_ROWS_UNFOLDED = 12


def resource(name: str, package: str = "harness.output") -> str:
    """Read one of the files that pages are made of."""
    return resources.files(package).joinpath(name).read_text(encoding="utf-8")


def _drawn(chart: Chart, own_colours: bool = False, narrow: bool = False) -> Markup:
    from harness.output.charts import inline_svg

    return Markup(inline_svg(chart, own_colours, narrow))


def _text_of(block: Tokens) -> str:
    if block.text is not None:
        return block.text
    _, pieces = block.rows[0]
    return "".join(piece.spelling for piece in pieces)


def _view(block: Tokens, pieces: Sequence[Piece]) -> Markup:
    return Markup("".join(token_view(_text_of(block), pieces, block.lossy, block.ids)))


def _view_alone(piece: Piece, ids: bool) -> Markup:
    """A notebook has no stylesheet of ours, so each piece is coloured by itself."""
    return Markup("".join(token_view(piece.spelling, [piece], ids=ids)))


def _heat_step(ratio: float) -> int:
    return bisect_right(HEAT_STEPS, ratio)


def _made_visible(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return visible(value)
    return value


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
        finalize=_made_visible,
    )
    environment.filters.update(
        kind=lambda block: type(block).__name__,
        drawn=_drawn,
        view=_view,
        alone=_view_alone,
        text_key=lambda block: digest_of(_text_of(block)),
        heat=_heat_step,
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
        steps=HEAT_STEPS,
        style=Markup(resource("report.css") + resource("tokens.css")),
        script=Markup(resource("report.js") + resource("tokens.js")),
    )
