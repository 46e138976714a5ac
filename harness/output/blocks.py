"""A page says what to show, in plain text. Each format escapes that text in its own way."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from harness.base.figures import BLANK, interval
from harness.output.row import BaseRow

if TYPE_CHECKING:
    from harness.measure.pieces import Piece

T = TypeVar("T")

UNDER = "· "
_NO_FIGURE = (BLANK, interval(None, None))


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    strong: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str
    shell: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    keys: int = 1
    """How many columns are repeated when the table is too wide, and has to be split."""
    heat: Sequence[Sequence[float | None]] = ()
    """For each row, a ratio that colours each cell after the keys."""
    nested: bool = False
    """Whether rows that start with UNDER belong to the row above."""
    spare: Sequence[str] = ()
    """Columns that a terminal leaves out, rather than split the table. The details have them."""
    break_names: bool = False
    """Whether a terminal breaks a long name after a slash, rather than split the table."""

    @classmethod
    def of(
        cls, title: str, items: Sequence[T], cells: Mapping[str, Callable[[T], str]], **style: Any
    ) -> "Table":
        """Make a table with a row for each item. `cells` gives each header's cell of an item.

        >>> Table.of("Words", ["tea"], {"word": str, "letters": lambda word: str(len(word))}).rows
        [['tea', '3']]
        """
        rows = [[cell(item) for cell in cells.values()] for item in items]
        return cls(title, list(cells), rows, **style)

    def is_words(self, at: int) -> bool:
        return at < self.keys or isinstance(self.columns[at], WordColumn)

    def without_blank_columns(self) -> "Table":
        """Leave out each column in which no row has a figure."""
        kept = []
        for at, column in enumerate(zip(*self.rows, strict=True)):
            if any(cell not in _NO_FIGURE for cell in column):
                kept.append(at)
        return self.only(kept)

    def only(self, kept: Sequence[int]) -> "Table":
        rows = [[row[at] for at in kept] for row in self.rows]
        return replace(self, columns=[self.columns[at] for at in kept], rows=rows, spare=())


class WordColumn(str):
    """The name of a column that holds words, not figures."""


@dataclass(frozen=True)
class Tokens:
    """One text, as each of several tokenizers splits it."""

    title: str
    rows: "Sequence[tuple[str, Sequence[Piece]]]"
    ids: bool = False
    text: str | None = None
    """The text that was tokenized. Where it was not kept, the first row's pieces stand for it."""
    lossy: bool = False
    """Whether a web page marks what of the text the pieces lack or change."""


@dataclass(frozen=True)
class Mark:
    label: str
    value: float
    low: float | None = None
    high: float | None = None
    lossy: bool = False


@dataclass(frozen=True)
class BarChart:
    name: str
    title: str
    axis: str
    groups: Mapping[str, Sequence[Mark]]
    """Marks with the same label share a colour."""
    baseline: float | None = None
    show: Callable[[float], str] = "{:.2f}".format
    """Writes the figure at the end of a bar."""


@dataclass(frozen=True)
class Line:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    dashed: bool = False
    marked: bool = True


@dataclass(frozen=True)
class LineChart:
    name: str
    title: str
    axis: str
    lines: Sequence[Line]
    star: tuple[float, float] | None = None
    limit: float | None = None
    from_zero: bool = True


@dataclass(frozen=True)
class HeatMap:
    """A table's `heat` as a picture, for Markdown. A web page colours the table itself."""

    name: str
    table: Table

    @property
    def title(self) -> str:
        return self.table.title


HEAT_STEPS = (1.25, 1.5, 2, 3, 5, 8)
"""The ratios at which a heat map's colour gets darker."""

Chart = BarChart | LineChart | HeatMap
Block = Heading | Text | Bullets | Code | Table | Tokens | Chart
Value = str | int | float | bool | None


@dataclass(frozen=True)
class Page:
    """What to show of a result. The body and ending should fit a screen."""

    title: str
    body: Sequence[Block]
    details: Sequence[Block] = ()
    """Left out of the terminal, unless asked for."""
    ending: Sequence[Block] = ()
    records: Sequence[Mapping[str, Value]] = ()
    """The figures, unrounded, as one flat table for CSV."""
    folded_as: str = ""
    """With this, a web page folds all that follows the body away under that line."""
    brief: Sequence[Block] = ()
    """One page to paste. If there is one, Markdown and LaTeX give the rest only when asked."""

    def blocks(self, details: bool = True) -> list[Block]:
        if not details:
            return [*self.body, *self.ending]
        return [*self.body, *self.details, *self.ending]

    def to_paste(self, details: bool) -> list[Block]:
        return list(self.brief) if self.brief and not details else self.blocks()


def failures(rows: Iterable[BaseRow]) -> list[Block]:
    """List the rows that did not run, each with its reason."""
    items = dict.fromkeys(f"{row.spec}: {row.status}. {row.error}" for row in rows if row.error)
    return [Bullets(list(items))] if items else []


def scalars(row: object) -> dict[str, Value]:
    """Give a row's fields that hold one value, as a record of a page."""
    return {name: value for name, value in vars(row).items() if isinstance(value, Value)}
