"""A tariff as plain rates. genai-prices is too slow to ask about each of a million requests."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from harness.catalog.prices import MILLION, Tariff


class Rates(NamedTuple):
    """Dollars a token, in a request of more than `above` tokens of input. None is unknown."""

    above: int = 0
    input: Decimal | None = None
    cached: Decimal | None = None
    output: Decimal | None = None
    fee: Decimal = Decimal(0)
    """Dollars for the request itself."""


def tiers_of(tariff: Tariff) -> list[Rates]:
    """Give the rates of each tier, highest first. A price that the user gave wins in them all."""
    tiers = [Rates()]
    if listing := tariff.listing:
        prices = vars(listing.quote(tariff.day, 1).model_price).values()
        starts = {0, *(tier.start for price in prices for tier in getattr(price, "tiers", ()))}
        tiers = []
        for start in sorted(starts, reverse=True):
            plain = listing.quote(tariff.day, start + 1)
            cached = listing.quote(tariff.day, start + 1, cached=start + 1)
            output = listing.quote(tariff.day, start + 1, output=1).output_price
            full, reduced = (quote.input_price / (start + 1) for quote in (plain, cached))
            tiers.append(Rates(start, full, reduced, output, plain.total_price - plain.input_price))
    if tariff.input_price is not None:
        given = Decimal(str(tariff.input_price)) / MILLION
        tiers = [rates._replace(input=given, cached=given) for rates in tiers]
    if tariff.output_price is not None:
        given = Decimal(str(tariff.output_price)) / MILLION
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
