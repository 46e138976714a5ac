"""A row's rates as plain numbers, so that a million requests can be priced quickly."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from harness.catalog.prices import MILLION, Listing, Pricing
from harness.catalog.usage_rates import (
    CACHE_READ,
    CACHE_WRITE,
    INPUT,
    OUTPUT,
    PER_REQUEST,
    Terms,
    long_prompt_starts,
    rates_of,
)


class Rates(NamedTuple):
    """Dollars a token, in a request of more than `above` tokens of input. None is unknown."""

    above: int = 0
    input: Decimal | None = None
    cached: Decimal | None = None
    written: Decimal | None = None
    """For input that is written to a cache."""
    output: Decimal | None = None
    fee: Decimal = Decimal(0)
    """Dollars for the request itself."""


def tiers_of(pricing: Pricing, peak: bool = False, batch: bool = False) -> list[Rates]:
    """Give the rates of each tier, highest first. A price that the user gave wins in them all."""
    tiers = [Rates()]
    if listing := pricing.listing:
        starts = {0, *long_prompt_starts(listing)}
        tiers = [_listed(listing, pricing, start, peak, batch) for start in sorted(starts)[::-1]]
    if pricing.input_price is not None:
        given = Decimal(str(pricing.input_price)) / MILLION
        tiers = [rates._replace(input=given, cached=given, written=given) for rates in tiers]
    if pricing.output_price is not None:
        given = Decimal(str(pricing.output_price)) / MILLION
        tiers = [rates._replace(output=given) for rates in tiers]
    return tiers


def _listed(listing: Listing, pricing: Pricing, above: int, peak: bool, batch: bool) -> Rates:
    moment = listing.moment_on(pricing.day, peak)
    rates = rates_of(listing, moment, Terms("batch" if batch else ""), above + 1)
    if rates.unknown_terms:
        rates = rates_of(listing, moment, Terms(), above + 1)
    names = (INPUT, CACHE_READ, CACHE_WRITE, OUTPUT, PER_REQUEST)
    return Rates(above, *(rates.exact[name] for name in names))


def request_price(
    tiers: Sequence[Rates], input: int, output: int, cached: int = 0, written: int = 0
) -> Decimal | None:
    """Price one request, of whose input some tokens come from a cache and some go into one.

    The result is None if a rate that it needs is unknown.
    """
    rates = next((rates for rates in tiers if input > rates.above), tiers[-1])
    if rates.input is None or (output and rates.output is None):
        return None
    price = rates.fee + rates.input * (input - cached - written) + (rates.output or 0) * output
    return price + (rates.cached or 0) * cached + (rates.written or 0) * written
