"""Adding to a measured row its label, its price, and how its documents fit the window."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from harness.catalog.prices import MILLION, Pricing
from harness.catalog.rates import input_dollars
from harness.errors import HarnessError
from harness.measure.metrics import Metrics
from harness.measure.tally import Tally, median, percentile
from harness.report.rows import Context, Price, Row
from harness.study.priced import PricedTokenizer
from harness.study.runner import Measurement


def priced_row(
    row: Row, found: Measurement | HarnessError, priced: PricedTokenizer, always_lengths: bool
) -> Row:
    """Give a tokenizer's row its label and price. An estimate's tokens are scaled by its factor."""
    row = replace(
        row,
        label=priced.label,
        rank=priced.rank,
        model=priced.model.name if priced.model else None,
        estimate=priced.estimate,
        factor=priced.factor if priced.estimate else None,
    )
    if isinstance(found, Measurement):
        row = replace(row, price=_price(priced, found.total, found.languages))
        if always_lengths or priced.pricing.limit:
            row = replace(row, context=_context(priced, found.total, found.languages))
    return _scaled_row(row, priced.factor) if priced.factor != 1 else row


def _price(priced: PricedTokenizer, total: Tally, languages: Mapping[str, Tally]) -> Price | None:
    pricing = priced.pricing
    if not pricing.has_price:
        return None

    dollars = total_dollars(priced, total)
    off_peak = peak = dollars
    if pricing.has_peak_hours:
        off_peak = total_dollars(priced, total, peak=False)
        peak = total_dollars(priced, total, peak=True)
    has_two_rates = off_peak != peak and not pricing.moment
    tokens = total.sums["tokens"] * priced.factor
    shares = {
        tag: _by_the_hour(pricing, tally, partial(_share, priced, tally), pricing.is_peak())
        for tag, tally in languages.items()
    }
    return Price(
        total=dollars,
        per_million_tokens=round(dollars * MILLION / tokens, 9) if tokens else None,
        per_million_chars={
            tag: share * MILLION / languages[tag].sums["chars"] for tag, share in shares.items()
        },
        languages=shares,
        source=pricing.source,
        whose=pricing.whose,
        day=pricing.day.isoformat() if pricing.whose else None,
        output_per_million_tokens=pricing.output_price,
        off_peak=off_peak if has_two_rates else None,
        peak=peak if has_two_rates else None,
        example=priced.example,
    )


def total_dollars(priced: PricedTokenizer, total: Tally, peak: bool | None = None) -> float:
    """Price all of the text. What has no time of day has the rate `peak`, or that of the prices."""
    pricing = priced.pricing

    def price_at(is_peak: bool) -> float:
        return input_dollars(pricing, total.lengths, priced.factor, is_peak) or 0.0

    return _by_the_hour(pricing, total, price_at, pricing.is_peak() if peak is None else peak)


def _by_the_hour(
    pricing: Pricing, tally: Tally, price_at: Callable[[bool], float], others_at_peak: bool
) -> float:
    """Price the tokens that have a time of day at its rate, and the others at the one given."""
    tokens = tally.sums["tokens"]
    if not (pricing.has_peak_hours and tokens):
        return price_at(False)
    at_peak = sum(count for time, count in tally.tokens_by_time.items() if pricing.is_peak(time))
    if others_at_peak:
        at_peak += tokens - tally.tokens_by_time.total()
    return price_at(True) * (at_peak / tokens) + price_at(False) * (1 - at_peak / tokens)


def _share(priced: PricedTokenizer, tally: Tally, peak: bool) -> float:
    """Price one language's tokens, each at the rate of the request that it is in."""
    requests = {
        length: tokens / length for length, tokens in tally.tokens_by_length.items() if length
    }
    return input_dollars(priced.pricing, requests, priced.factor, peak) or 0.0


def _context(priced: PricedTokenizer, total: Tally, languages: Mapping[str, Tally]) -> Context:
    limit = priced.pricing.limit
    factor = priced.factor
    lengths: Counter[int] = Counter()
    for length, count in total.lengths.items():
        lengths[round(length * factor)] += count
    context = Context(
        median=median(lengths),
        p95=percentile(lengths, 95),
        longest=max(lengths),
        window=priced.pricing.window,
        input_limit=priced.pricing.input_limit,
        overflow=None if limit is None else 0,
        overflowing=(),
        chars_that_fit={},
    )
    if not limit:
        return context
    longest = (
        replace(document, tokens=round(document.tokens * factor)) for document in total.longest
    )
    return replace(
        context,
        overflow=sum(count for length, count in lengths.items() if length > limit),
        overflowing=tuple(document for document in longest if document.tokens > limit),
        chars_that_fit={
            tag: int(limit * tally.sums["chars"] // (tally.sums["tokens"] * factor))
            for tag, tally in languages.items()
            if tally.sums["tokens"]
        },
    )


def _scaled_row(row: Row, factor: float) -> Row:
    return replace(
        row,
        total=_scaled(row.total, factor) if row.total else None,
        languages={tag: _scaled(figures, factor) for tag, figures in row.languages.items()},
        premium={
            tag: replace(premium, tokens=round(premium.tokens * factor))
            for tag, premium in row.premium.items()
        },
    )


def _scaled(figures: Metrics, factor: float) -> Metrics:
    rates = ("tokens_per_char", "tokens_per_char_low", "tokens_per_char_high", "fertility")
    scales = dict.fromkeys(rates, factor) | {"bytes_per_token": 1 / factor}
    scaled: dict[str, Any] = {}
    for name, scale in scales.items():
        value = getattr(figures, name)
        if value:
            scaled[name] = value * scale
    return replace(figures, tokens=round(figures.tokens * factor), **scaled)
