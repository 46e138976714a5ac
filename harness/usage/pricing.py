"""What each call was charged, at the prices of its own model, host, terms and time."""

from bisect import bisect_left
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from harness.catalog.prices import Listing, moment_of
from harness.catalog.served import day_of_prices, listing_served
from harness.catalog.usage_rates import (
    INPUT,
    OUTPUT,
    Terms,
    UsageRates,
    long_prompt_starts,
    rates_of,
)
from harness.usage.call import Call
from harness.usage.counts import NO_OUTPUT

NO_MODEL = "no model named"
OWN_CHARGE = "own_charges"
"""Stands among the drivers for dollars that the log gives, and that cannot be taken apart."""

_FREE = ":free"
# No window is longer, so a larger count is a sum.
_LONGEST_PROMPT = 2_100_000


class Charge(NamedTuple):
    """The price of one call, or of one further pass of it."""

    call: Call
    model: str
    """Its `HOST/ID` in genai-prices or, if it has no price, its name in the log."""
    drivers: dict[str, float] | None
    """The dollars, by what drove them. None if there is no price."""
    terms: tuple[str, ...] = ()
    """Those that changed the rates."""
    leftover: tuple[str, ...] = ()
    """What is not in the dollars."""
    compared: tuple[float, float] | None = None
    """Our dollars and the log's own, where there are both."""

    @property
    def dollars(self) -> float | None:
        return None if self.drivers is None else sum(self.drivers.values())


class _Served(NamedTuple):
    listing: Listing
    day: date
    long_prompt_starts: list[int]
    has_peak_hours: bool


def charges_for(call: Call, now: str) -> list[Charge]:
    """Price a call and its further passes. If it has no time, it has the prices of `now`."""
    charges = [at_list_prices(call, now)]
    for model, counts in call.passes:
        models, prompt = (model,) if model else call.models, counts.get(INPUT, 0)
        further = call._replace(counts=counts, models=models, prompt=prompt, leftover=())
        charges.append(at_list_prices(further._replace(requests=0), now))
    return with_own_charge(charges, call.charge)


def with_own_charge(charges: list[Charge], own: float | None, before: float = 0) -> list[Charge]:
    """Use the log's own charge where ours lacks something. It covers `before` as well."""
    if own is None:
        return charges
    first, *others = charges
    if all(charge.drivers is not None and not charge.leftover for charge in charges):
        ours = before + sum(charge.dollars or 0 for charge in charges)
        return [first._replace(compared=(ours, own)), *others]
    covered = [Charge(charge.call, charge.model, {}) for charge in others]
    return [Charge(first.call, first.model, {OWN_CHARGE: max(own - before, 0)}), *covered]


def at_list_prices(call: Call, now: str) -> Charge:
    """Price a call's own counts."""
    time = call.time or now
    served = _served(call.models, call.hosts, time[: len("2026-01-31")])
    if not served:
        model = call.models[0] if call.models else NO_MODEL
        return Charge(call, model, {} if model.endswith(_FREE) else None, leftover=call.leftover)
    listing = served.listing
    is_peak = served.has_peak_hours and listing.is_peak(moment_of(time))
    prompt = call.prompt if call.prompt <= _LONGEST_PROMPT else 0
    passed = served.long_prompt_starts[: bisect_left(served.long_prompt_starts, prompt)]
    rates = _rates(listing, served.day, is_peak, call.terms, passed[-1] + 1 if passed else 0)
    if not (rates.each[INPUT] or rates.each[OUTPUT] or listing.id.endswith(_FREE)):
        return Charge(call, listing.full_id, None, leftover=call.leftover)
    leftover = [name for name in call.leftover if name != NO_OUTPUT or rates.each[OUTPUT]]
    leftover += [*rates.unknown_terms, *sorted(rates.unlisted & call.counts.keys())]
    drivers = rates.dollars(call.counts, call.requests or 0)
    return Charge(call, listing.full_id, drivers, rates.applied, tuple(leftover))


@lru_cache(maxsize=4096)
def _served(models: tuple[str, ...], hosts: tuple[str, ...], day: str) -> _Served | None:
    if not (listing := listing_served(models, hosts)):
        return None
    priced_on = day_of_prices(listing, models + hosts, date.fromisoformat(day))
    starts = long_prompt_starts(listing)
    return _Served(listing, priced_on, starts, listing.has_peak_hours(priced_on))


@lru_cache(maxsize=4096)
def _rates(
    listing: Listing, day: date, is_peak: bool, terms: tuple[str, ...], prompt: int
) -> UsageRates:
    return rates_of(listing, listing.moment_on(day, is_peak), Terms(*terms), prompt)
