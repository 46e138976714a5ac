"""Reading the options that any spec takes for its own row: `label=`, `price=` and the rest."""

from collections.abc import Mapping

from harness.base.option import Bounds, Option, amount, parse_options
from harness.errors import naming
from harness.protocol import RowOptions


def _name(written: str) -> str:
    if not written.strip():
        raise ValueError
    return written.strip()


def _dollars(example: float) -> Option:
    return Option(
        parse=lambda written: float(written.removeprefix("$")),
        bounds=Bounds(least=0, most=1_000_000),
        advice=f"Give dollars for a million tokens, such as {example}.",
    )


ROW_OPTIONS = {
    "label": Option(parse=_name, advice="Give the name to show."),
    "price": _dollars(2.5),
    "output_price": _dollars(10),
    "context": Option(
        parse=amount,
        bounds=Bounds(least=1),
        advice="Give the window as a whole number of tokens, such as 32768.",
    ),
    "model": Option(parse=_name, advice="Give a model that `harness models` lists."),
    "factor": Option(
        parse=float,
        bounds=Bounds(above=0),
        advice="Give the ratio of tokens that you measured, such as 1.2.",
    ),
    "reasoning": Option(
        parse=amount,
        bounds=Bounds(least=0, most=10**7),
        advice="Give the tokens of reasoning in each reply, such as 500.",
    ),
}
"""How each field of `RowOptions` is read."""


def read_row_options(spec: str, written: Mapping[str, str]) -> RowOptions:
    """Read the row options of a spec. Raises InputError for a value that makes no sense."""
    with naming(spec):
        return RowOptions(**parse_options(ROW_OPTIONS, written))
