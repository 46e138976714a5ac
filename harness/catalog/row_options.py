"""Reading the options that any spec takes for its own row: `label=`, `price=` and the rest."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from harness.base.option import amount
from harness.errors import InputError
from harness.protocol import RowOptions


def _name(written: str) -> str:
    if not written.strip():
        raise ValueError
    return written.strip()


def _dollars(written: str) -> float:
    if not 0 <= (dollars := float(written.removeprefix("$"))) <= 1_000_000:
        raise ValueError
    return dollars


def _tokens(written: str) -> int:
    if (tokens := amount(written)) < 1:
        raise ValueError
    return tokens


def _factor(written: str) -> float:
    if not 0 < (factor := float(written)) < math.inf:
        raise ValueError
    return factor


ROW_OPTIONS: dict[str, tuple[Callable[[str], Any], str]] = {
    "label": (_name, "the name to show"),
    "price": (_dollars, "dollars for a million tokens, such as 2.5"),
    "output_price": (_dollars, "dollars for a million tokens, such as 10"),
    "context": (_tokens, "the window as a whole number of tokens, such as 32768"),
    "model": (_name, "a model that `harness models` lists"),
    "factor": (_factor, "the ratio of tokens that you measured, such as 1.2"),
}
"""Each option, with the function that reads it and what a message asks for."""


def read_row_options(spec: str, written: Mapping[str, str]) -> RowOptions:
    """Read the row options of a spec. Raises InputError for a value that makes no sense."""
    values = {}
    for name, value in written.items():
        read, wanted = ROW_OPTIONS[name]
        try:
            values[name] = read(value)
        except ValueError:
            raise InputError(f"{spec}: {name} cannot be {value!r}. Give {wanted}.") from None
    return RowOptions(**values)
