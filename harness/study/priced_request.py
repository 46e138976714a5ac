"""The options of the commands that count money."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import partial
from numbers import Integral, Real
from typing import Any

from harness.base.option import amount, as_list, option
from harness.catalog.prices import MILLION, Tariff
from harness.errors import InputError
from harness.study.request import Request


def _one_value(name: str, given: Any) -> Any:
    """A flag that applies to every row can be repeated only with the same value."""
    values = list(dict.fromkeys(given if isinstance(given, list | tuple) else [given]))
    if len(values) > 1:
        first, second = (f"{value:.12g}" for value in values[:2])
        raise InputError(
            f"--{name} applies to every row, and was given as {first} and as {second}. Give each "
            f"row its own: -t A,{name}={first} -t B,{name}={second}. A spec also takes label=, "
            "price=, output_price= and context=."
        )
    (value,) = values or [None]
    if isinstance(value, Real) and not isinstance(value, bool):
        return int(value) if isinstance(value, Integral) else float(value)
    if value is not None:
        raise TypeError
    return None


@dataclass(frozen=True, kw_only=True)
class PricedRequest(Request):
    """A command that takes hosted models and prices."""

    counts_money = True

    models: list[str] = option(
        None,
        "A hosted model, ID or HOST/ID, which brings its tokenizer, price and window.",
        "NAME",
        flags=("--model",),
        many=True,
        convert=as_list,
    )
    price: float | None = option(
        None,
        "Dollars for a million tokens of input, in every row without a price= of its own.",
        "DOLLARS",
        many=True,
        convert=partial(_one_value, "price"),
    )
    context: int | None = option(
        None,
        "The context window in tokens, in every row without a context= of its own.",
        "N",
        parse=amount,
        many=True,
        convert=partial(_one_value, "context"),
    )
    price_date: str | None = option(None, "The day of the models' prices. Default: today.", "DATE")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.price is not None and not 0 < self.price <= MILLION:
            raise InputError(
                f"--price cannot be {self.price}. Give dollars a million tokens, such as 2.5."
            )
        if self.context is not None and (self.context < 1 or self.context % 1):
            raise InputError(f"--context cannot be {self.context}. Give the window in tokens.")

    @classmethod
    def replayable(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        """A baseline guards the tokenizers that its models had, whatever their prices are now."""
        return super().replayable(settings) | {"models": None}

    def flat_tariff(self) -> Tariff:
        """The day, price and window that apply to every row."""
        try:
            day = date.fromisoformat(self.price_date) if self.price_date else today()
        except ValueError:
            raise InputError(
                f"--price-date cannot be {self.price_date!r}. Write it as 2026-01-31."
            ) from None
        return Tariff(day, input_price=self.price, window=self.context)


def today() -> date:
    return datetime.now(UTC).date()
