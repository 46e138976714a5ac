"""Charts as SVG, the same bytes every time. Labels stay text, drawn in the reader's fonts."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from harness.base.text import visible
from harness.output.blocks import HEAT_STEPS, BarChart, Chart, Line, LineChart, Mark, Table

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999", "#f0e442")
_MARKERS = "osD^vPX<"
_INK = "#1f2328"
_GRID = "#d9dde1"
_PAPER = "#fffffe"
_PAGE_COLOURS = {_INK: "currentColor", _GRID: "var(--rule)", _PAPER: "var(--paper)"}
_LONGEST_LABEL = 48
# The characters that fit across a narrow chart.
_NARROW_LINE = 44
_NARROW_TITLE = 34
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "harness",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": _GRID,
    "legend.frameon": False,
    "figure.facecolor": _PAPER,
    "axes.facecolor": "none",
    **dict.fromkeys(
        ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), _INK
    ),
}


class ChartFigure(Figure):
    """A figure that a notebook shows even though pyplot never saw it."""

    def _repr_svg_(self) -> str:
        return _svg_of(self)


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@_styled()
def figure_of(chart: Chart, narrow: bool = False) -> Figure:
    """Draw a chart. A `narrow` one is laid out for a phone, with its text at the same size."""
    figure = ChartFigure(figsize=(3.6 if narrow else 7.2, 4.2), layout="constrained")
    legend: dict[str, Any] = {}
    if isinstance(chart, BarChart):
        legend = _bars(figure, figure.subplots(), chart, narrow)
    elif isinstance(chart, LineChart):
        legend = _lines(figure.subplots(), chart, narrow)
    else:
        _heat_map(figure, chart.table)
    title = _label(chart.title, 80)
    if narrow:
        title = textwrap.fill(title, _NARROW_TITLE)
    figure.suptitle(title, x=0.01, ha="left", fontsize=11, weight="bold")
    if legend:
        longest = max(map(len, legend))
        columns = 2 if longest > 22 else min(len(legend), 4)
        if narrow:
            columns = min(max(_NARROW_LINE // (longest + 8), 1), len(legend))
            figure.set_figheight(figure.get_figheight() + 0.22 * (len(legend) - 1) / columns)
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=columns)
    return figure


def svg(chart: Chart) -> str:
    return _svg_of(figure_of(chart))


@_styled()
def _svg_of(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    drawn = text.getvalue()
    return drawn[drawn.index("<svg") :]


def inline_svg(chart: Chart, own_colours: bool, narrow: bool = False) -> str:
    """Draw a chart inside a web page, in its own colours or in the page's, light or dark."""
    drawn = _svg_of(figure_of(chart, narrow))
    drawn = re.sub(r' xmlns(:\w+)?="[^"]*"|(?s:<style.*?</style>)', "", drawn)
    drawn = re.sub(r'<g id="[^"]*"', "<g", drawn)
    if narrow:  # Its hatching would otherwise be that of the wide chart, which is then hidden.
        drawn = re.sub(r'(<pattern id="|url\(#)h', r"\1narrow-h", drawn)
    if own_colours:
        return drawn
    for colour, replacement in _PAGE_COLOURS.items():
        drawn = drawn.replace(f": {colour}", f": {replacement}")
    return drawn


def _label(text: str, most: int = _LONGEST_LABEL) -> str:
    text = visible(text)
    return text if len(text) <= most else f"{text[: most // 3]}…{text[-most * 2 // 3 :]}"


def _bars(figure: Figure, axes: Axes, chart: BarChart, narrow: bool) -> dict[str, Any]:
    labels = list(dict.fromkeys(mark.label for marks in chart.groups.values() for mark in marks))
    lanes = max(map(len, chart.groups.values()))
    # A narrow chart has no room beside its bars, so each group's name takes a line above them.
    group_height = 0.2 * lanes + (0.26 if narrow else 0.16)
    filled = 0.2 * lanes / group_height if narrow else 0.8
    figure.set_figheight(1.4 + len(chart.groups) * group_height)
    for row, marks in enumerate(chart.groups.values()):
        for lane, mark in enumerate(marks):
            at = row + (lane - (lanes - 1) / 2) * filled / lanes
            _bar(axes, at, 0.9 * filled / lanes, mark, labels.index(mark.label), chart.show)
    axis = _label(chart.axis, 80)
    if narrow:
        for row, name in enumerate(chart.groups):
            place = (0, row - filled / 2)
            axes.annotate(_label(name, _NARROW_LINE), place, (3, 3), textcoords="offset points")
        axes.set_yticks([])
        axes.set_ylim(len(chart.groups) - 0.9 + filled / 2, filled / 2 - 1)
    else:
        axes.set_yticks(range(len(chart.groups)), [_label(name) for name in chart.groups])
        axes.set_ylim(len(chart.groups) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.set_xlim(0, axes.get_xlim()[1] * (1.25 if narrow else 1.12))
    axes.set_xlabel(textwrap.fill(axis, _NARROW_LINE) if narrow else axis)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.locator_params(axis="x", nbins=3 if narrow else 5)
    axes.grid(axis="x")
    if chart.baseline is not None:
        axes.axvline(chart.baseline, color=_INK, linewidth=0.8, linestyle=":")
    return _bar_legend(chart, labels)


def _bar_legend(chart: BarChart, labels: Sequence[str]) -> dict[str, Any]:
    legend: dict[str, Any] = {}
    if len(labels) > 1:
        legend = {_label(name): Patch(color=_colour(at)) for at, name in enumerate(labels)}
    if any(mark.lossy for marks in chart.groups.values() for mark in marks):
        legend["loses text"] = Patch(fill=False, hatch="////", color=_INK)
    return legend


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _bar(
    axes: Axes, at: float, height: float, mark: Mark, series: int, show: Callable[[float], str]
) -> None:
    look: dict[str, Any] = {"fill": False, "hatch": "////"} if mark.lossy else {}
    axes.barh(at, mark.value, height, color=_colour(series), edgecolor=_colour(series), **look)
    if mark.low is not None and mark.high is not None:
        # The whisker runs along the bar's lower edge, and leaves room for the figure at its end.
        edge = at + height / 2
        axes.plot([mark.low, mark.high], [edge, edge], "|-", color=_INK, linewidth=1, markersize=3)
    place = (mark.value, at)
    axes.annotate(show(mark.value), place, (4, 0), textcoords="offset points", va="center", size=9)


def _heat_map(figure: Figure, table: Table) -> None:
    """Draw a cell for each ratio, and leave blank those that are not known."""
    ratios = np.array(table.heat, float)
    rows, columns = ratios.shape
    figure.set_size_inches(2.6 + 0.55 * columns, 2 + 0.16 * rows)
    axes = figure.subplots()
    shades = BoundaryNorm(HEAT_STEPS, 256, extend="both")
    axes.pcolormesh(ratios, cmap="Blues", norm=shades)
    for (row, column), ratio in np.ndenumerate(ratios):
        if not np.isnan(ratio):
            ink = _PAPER if shades(ratio) > 150 else _INK
            place = (column + 0.5, row + 0.55)
            axes.text(*place, f"{ratio:.2f}", color=ink, size=8, ha="center", va="center")
    headers = [_label(name) for name in table.columns[table.keys :]]
    axes.set_xticks(np.arange(columns) + 0.5, headers, rotation=35, ha="left", size=9)
    axes.set_yticks(np.arange(rows) + 0.5, [_label(row[0]) for row in table.rows], size=8)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()


def _line_style(line: Line) -> str:
    if line.dashed:
        return "--"
    return "-" if len(line.x) > 1 else ""


def _lines(axes: Axes, chart: LineChart, narrow: bool) -> dict[str, Any]:
    labels = list(dict.fromkeys(line.label for line in chart.lines))
    legend: dict[str, Any] = {}
    for line in chart.lines:
        number = labels.index(line.label)
        (drawn,) = axes.plot(
            line.x,
            line.y,
            color=_colour(number),
            linestyle=_line_style(line),
            linewidth=1 if line.dashed else 1.6,
            marker=_MARKERS[number % len(_MARKERS)] if line.marked and not line.dashed else "",
            markersize=5,
        )
        if not line.dashed:
            legend[_label(line.label)] = drawn
    if any(line.dashed for line in chart.lines):
        legend["on train"] = Line2D([], [], color=_INK, linestyle="--", linewidth=1)
    if chart.limit is not None:
        legend["limit"] = axes.axhline(chart.limit, color=_INK, linewidth=0.8, linestyle=":")
    if chart.star:
        (ring,) = axes.plot(*chart.star, "o", color=_INK, mfc="none", ms=14, mew=1.5)
        legend["recommended"] = ring
    sizes = [x for line in chart.lines for x in line.x]
    if max(sizes) > 5 * min(sizes):
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if narrow else (1, 2, 5)))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_ylim(bottom=0 if chart.from_zero else None)
    axes.set_xlabel("vocabulary size")
    axes.set_ylabel(chart.axis)
    axes.grid()
    return legend
