"""Money and context windows, from the user or from genai-prices' offline table."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

from harness.errors import InputError, did_you_mean
from harness.protocol import KnowsModels
from harness.registry import version_of, working_adapters

MILLION = 1_000_000
_DATED = re.compile(r"-(\d{4}-\d\d-\d\d|\d{4})$")
_WHAT_TO_PASS = "-t SPEC with --price DOLLARS_A_MILLION_TOKENS and --context TOKENS"


@dataclass(frozen=True)
class Tariff:
    """What one row is charged. A flat price, where given, wins over the model's."""

    model: str | None = None
    flat_price: float | None = None
    window: int | None = None
    day: date | None = None

    @property
    def source(self) -> str:
        if self.flat_price is not None:
            return "--price"
        return f"genai-prices {version_of('genai-prices')}, input price on {self.day}"

    def dollars(self, lengths: Counter[int]) -> float | None:
        """Each document is one request, because some rates rise with a request's length."""
        if self.flat_price is not None:
            tokens = sum(length * count for length, count in lengths.items())
            return float(Decimal(str(self.flat_price)) * tokens / MILLION)
        if not (self.model and self.day):
            return None
        model, day = self.model, self.day
        return float(sum(_quote(model, n, day).input_price * count for n, count in lengths.items()))


def _quote(model: str, tokens: int, day: date) -> Any:
    from genai_prices import Usage, calc_price

    usage, noon = Usage(input_tokens=tokens), datetime.combine(day, time(12), UTC)
    try:
        return calc_price(usage, model, genai_request_timestamp=noon)
    except LookupError:
        # Its embedding models are found only under their provider.
        return calc_price(usage, model, provider_id="openai", genai_request_timestamp=noon)


def resolve_model(
    model: str, price: float | None, window: int | None, day: date
) -> tuple[str, Tariff]:
    """The spec of a hosted model's tokenizer, and its tariff. Neither is ever guessed."""
    name = model.lower()
    try:
        quote = _quote(name, 1000, day)
    except LookupError:
        quote = None
    # Both libraries match by prefix, so a made-up name can pass either.
    listed = quote is not None and _names(quote.model, name)
    spec = _tokenizer_of(name, listed)
    if spec is None and listed:
        raise InputError(
            f"The tokenizer of {model} is not public, or is not known here, and none is guessed. "
            f"If you have its tokenizer, pass {_WHAT_TO_PASS}."
        )
    if spec is None:
        raise InputError(
            f"The model {model} is unknown.{did_you_mean(name, _usable_models())} "
            f"For any other model, pass {_WHAT_TO_PASS}."
        )
    if price is None and not (listed and quote.input_price):
        raise InputError(
            f"No price is known for {model}. Pass --price DOLLARS_A_MILLION_TOKENS, "
            f"or -t {spec} for tokens alone."
        )
    return spec, Tariff(
        name, price, window or (quote.model.context_window if listed else None), day
    )


def _names(listed: Any, name: str) -> bool:
    clauses = getattr(listed.match, "or_", [listed.match])
    names = {listed.id, *(getattr(clause, "equals", None) for clause in clauses)}
    return name in names or _DATED.sub("", name) in names


def _tokenizer_of(name: str, listed: bool) -> str | None:
    for kind, adapter in working_adapters().items():
        if isinstance(adapter, KnowsModels) and (found := adapter.source_for_model(name)):
            source, exact = found
            if exact or listed:
                return f"{kind}:{source}"
    return None


def _usable_models() -> list[str]:
    from genai_prices.data import providers

    names = (model.id for provider in providers for model in provider.models)
    return sorted({name for name in names if _tokenizer_of(name, listed=True)})
