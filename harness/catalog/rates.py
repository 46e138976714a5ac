"""A row's rates as plain numbers, so that a million requests can be priced quickly."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from harness.catalog.prices import MILLION, Listing, Pricing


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
        prices = vars(listing.quote(pricing.day, 1).model_price).values()
        starts = {0, *(tier.start for price in prices for tier in getattr(price, "tiers", ()))}
        tiers = [_listed(listing, pricing, start, peak, batch) for start in sorted(starts)[::-1]]
    if pricing.input_price is not None:
        given = Decimal(str(pricing.input_price)) / MILLION
        tiers = [rates._replace(input=given, cached=given, written=given) for rates in tiers]
    if pricing.output_price is not None:
        given = Decimal(str(pricing.output_price)) / MILLION
        tiers = [rates._replace(output=given) for rates in tiers]
    return tiers


def _listed(listing: Listing, pricing: Pricing, above: int, peak: bool, batch: bool) -> Rates:
    tokens, tier = above + 1, "batch" if batch else ""
    plain, cached, written, answered = (
        listing.price({"input_tokens": tokens, **usage}, pricing.day, peak, tier)
        for usage in (
            {},
            {"cache_read_tokens": tokens},
            {"cache_write_tokens": tokens},
            {"output_tokens": 1},
        )
    )
    return Rates(
        above,
        plain.input_price / tokens,
        cached.input_price / tokens,
        written.input_price / tokens,
        answered.output_price,
        plain.total_price - plain.input_price,
    )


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
