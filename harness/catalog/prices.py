"""Money and context windows, from the user or from genai-prices' offline table."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from math import ceil
from typing import Any, NamedTuple

from harness.catalog.kinds import version_of

MILLION = 1_000_000
# What follows a model's name to say which release it is: a date, and Bedrock's or Vertex's version.
_RELEASE = re.compile(r"(-v\d(?=@))?([-@](\d{4}-\d\d-\d\d|\d{8}|\d{4}|default))?(-v\d(:\d)?)?$")
_REGION = re.compile(r"^[a-z-]+\.(?=[a-z]+\.)")


def today() -> date:
    return datetime.now(UTC).date()


def moment_of(time: str) -> datetime:
    """Read an ISO time. A day alone stands for its noon in UTC."""
    moment = datetime.fromisoformat(time if "T" in time else f"{time}T12")
    return moment.replace(tzinfo=moment.tzinfo or UTC)


@dataclass(frozen=True)
class Listing:
    """One host's entry for a model in genai-prices."""

    host: str
    name: str
    """The name that finds the entry."""
    id: str
    """The entry's own id. Several names can share one."""
    whose: str
    """Whose price it is. That is the host, unless genai-prices took it from elsewhere."""
    window: int | None
    exact: bool
    """False if the entry matches only a part of the name, as it may that of a made-up model."""
    deprecated: bool = False

    @property
    def full_id(self) -> str:
        return f"{self.host}/{self.id}"

    def has_price(self, day: date) -> bool:
        """A free tier, or a model that is charged by the minute, has no price for tokens."""
        return bool(self.quote(day, 1000).input_price)

    def quote(self, day: date, input: int, output: int = 0, cached: int = 0) -> Any:
        """Price one request at noon UTC on that day."""
        return _quote(self.host, self.name, day, input, output, cached)

    def charge(self, usage: Mapping[str, int], moment: datetime, tier: str = "") -> Decimal | None:
        """Price a call's own usage. The result is None if the entry has no price for tokens."""
        from genai_prices import Usage

        provider, model = _entry(self.host, self.name)
        terms = {"processing": tier} if tier == "batch" else {"service_tier": tier}
        # genai-prices refuses counts that overlap in a way that the usage does not say.
        sent, cached = usage.get("input_tokens", 0), usage.get("cache_read_tokens", 0)
        main = {"input_tokens": sent + cached * (cached > sent), "cache_read_tokens": cached}
        for counts in (usage, main | {"output_tokens": usage.get("output_tokens", 0)}):
            with suppress(ValueError):
                quote = model.calc_price(
                    Usage(**counts), provider, genai_request_timestamp=moment, price_context=terms
                )
                is_free = self.id.endswith(":free")
                return Decimal(quote.total_price) if quote.total_price or is_free else None
        return None


@lru_cache(maxsize=1 << 16)
def _quote(host: str, name: str, day: date, input: int, output: int, cached: int) -> Any:
    from genai_prices import Usage

    usage = Usage(input_tokens=input, output_tokens=output, cache_read_tokens=cached)
    noon = moment_of(day.isoformat())
    provider, model = _entry(host, name)
    return model.calc_price(usage, provider, genai_request_timestamp=noon)


@cache
def _entry(host: str | None, name: str) -> tuple[Any, Any]:
    from genai_prices.data_snapshot import get_snapshot

    # Some entries, such as Fireworks', do not match their own ids.
    provider = hosts().get(host or "")
    for model in provider.models if provider else ():
        if model.id.lower() == name:
            return provider, model
    return get_snapshot().find_provider_model(name, None, host, None)


def hosts() -> dict[str, Any]:
    """Return genai-prices' providers, by id."""
    from genai_prices.data_snapshot import get_snapshot

    return {provider.id: provider for provider in get_snapshot().providers}


def listing_at(host: str | None, name: str) -> Listing | None:
    """Look a model up at one host, or with no host at the one that its name implies."""
    try:
        provider, model = _entry(host, name)
    except LookupError:
        return None
    whose = provider.name
    if "Imported from OpenRouter" in (model.price_comments or "") and provider.id != "openrouter":
        whose = "a reseller, through OpenRouter"
    elif not any(model is own for own in provider.models):
        whose = f"the maker, not {provider.name}"
    written = {_plain(text) for text in (model.id, *_written_names(model.match))}
    exact = _plain(name) in written or _plain(name.partition(".")[2]) in written
    window, deprecated = model.context_window, bool(model.deprecated)
    return Listing(provider.id, name, model.id, whose, window, exact, deprecated)


def _plain(name: str) -> str:
    """Leave out the release, and the region that Bedrock puts first.

    >>> _plain("us.anthropic.claude-3-7-sonnet-20250219-v1:0")
    'anthropic.claude-3-7-sonnet'
    """
    return _RELEASE.sub("", _REGION.sub("", name.lower()), count=1)


def _written_names(clause: Any) -> Iterator[str]:
    for field in ("equals", "starts_with", "contains"):
        if name := getattr(clause, field, None):
            yield name
    for inner in (*getattr(clause, "or_", ()), *getattr(clause, "and_", ())):
        yield from _written_names(inner)


@dataclass(frozen=True)
class Pricing:
    """What one row is charged, and what it can take. A price that the user gave wins."""

    day: date
    listing: Listing | None = None
    input_price: float | None = None
    output_price: float | None = None
    given_by: str = "--price"
    window: int | None = None
    input_limit: int | None = None

    @property
    def limit(self) -> int | None:
        """The most tokens of input that fit."""
        return self.input_limit or self.window

    @property
    def source(self) -> str:
        """Where the price of input comes from, in full."""
        if self.input_price is not None or not self.listing:
            return self.given_by
        return (
            f"genai-prices {version_of('genai-prices')}, input price on {self.day} of "
            f"{self.listing.full_id} ({self.listing.whose})"
        )

    @property
    def whose(self) -> str | None:
        """Whose price of input this is, or None if the user gave it."""
        return self.listing.whose if self.listing and self.input_price is None else None

    def dollars(self, lengths: Counter[int], factor: float = 1) -> float | None:
        """Price the documents as input, given how many there are of each length.

        Each document is one request, because some rates rise with a request's length. `factor`
        multiplies every length. The result is None if there is no price.
        """
        if self.input_price is None and not self.listing:
            return None
        total = Decimal(0)
        for length, count in lengths.items():
            # The rate is that of a whole number of tokens, but fractions are kept in the sum.
            if tokens := length * Decimal(str(factor)):
                total += self._input(ceil(tokens)) * tokens / ceil(tokens) * count
        return float(total)

    def _input(self, tokens: int) -> Decimal:
        if self.listing and self.input_price is None:
            return Decimal(self.listing.quote(self.day, tokens).input_price)
        return Decimal(str(self.input_price)) * tokens / MILLION


class Rates(NamedTuple):
    """Dollars a token, in a request of more than `above` tokens of input. None is unknown."""

    above: int = 0
    input: Decimal | None = None
    cached: Decimal | None = None
    output: Decimal | None = None
    fee: Decimal = Decimal(0)
    """Dollars for the request itself."""


def tiers_of(pricing: Pricing) -> list[Rates]:
    """Give the rates of each tier, highest first. A price that the user gave wins in them all."""
    tiers = [Rates()]
    if listing := pricing.listing:
        prices = vars(listing.quote(pricing.day, 1).model_price).values()
        starts = {0, *(tier.start for price in prices for tier in getattr(price, "tiers", ()))}
        tiers = []
        for start in sorted(starts, reverse=True):
            plain = listing.quote(pricing.day, start + 1)
            cached = listing.quote(pricing.day, start + 1, cached=start + 1)
            output = listing.quote(pricing.day, start + 1, output=1).output_price
            full, reduced = (quote.input_price / (start + 1) for quote in (plain, cached))
            tiers.append(Rates(start, full, reduced, output, plain.total_price - plain.input_price))
    if pricing.input_price is not None:
        given = Decimal(str(pricing.input_price)) / MILLION
        tiers = [rates._replace(input=given, cached=given) for rates in tiers]
    if pricing.output_price is not None:
        given = Decimal(str(pricing.output_price)) / MILLION
        tiers = [rates._replace(output=given) for rates in tiers]
    return tiers


def request_price(tiers: Sequence[Rates], input: int, output: int, cached: int) -> Decimal | None:
    """Price one request, of whose input `cached` tokens come from the host's cache.

    The result is None if a rate that it needs is unknown.
    """
    rates = next((rates for rates in tiers if input > rates.above), tiers[-1])
    if rates.input is None or rates.cached is None or (output and rates.output is None):
        return None
    sent = rates.input * (input - cached) + rates.cached * cached
    return rates.fee + sent + (rates.output or 0) * output
