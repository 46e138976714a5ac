"""Adding to a measured row its label, its price, and how its documents fit the window."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from harness.catalog.prices import MILLION
from harness.measure.metrics import Metrics
from harness.measure.tally import Tally, median, percentile
from harness.study.measuring import Measured
from harness.study.offers import Offer
from harness.study.rows import Context, Price, Row


def offered(measured: Measured, offer: Offer, always_lengths: bool = True) -> Measured:
    """Apply an offer to its tokenizer's figures. An estimate's tokens are scaled by its factor."""
    row = replace(
        measured.row,
        label=offer.label,
        model=offer.model.name if offer.model else None,
        estimate=offer.estimate,
        factor=offer.factor if offer.estimate else None,
    )
    if measured.total and measured.languages:
        row = replace(row, price=_price(offer, measured.total, measured.languages))
        if always_lengths or offer.tariff.limit:
            row = replace(row, context=_context(offer, measured.total, measured.languages))
    return replace(measured, row=_scaled_row(row, offer.factor) if offer.factor != 1 else row)


def _price(offer: Offer, total: Tally, languages: Mapping[str, Tally]) -> Price | None:
    if (dollars := offer.tariff.dollars(total.lengths, offer.factor)) is None:
        return None
    tokens = total.sums["tokens"] * offer.factor
    shares = {tag: _share(offer, tally) for tag, tally in languages.items()}
    return Price(
        total=dollars,
        per_million_tokens=round(dollars * MILLION / tokens, 9) if tokens else None,
        per_million_chars={
            tag: share * MILLION / languages[tag].sums["chars"] for tag, share in shares.items()
        },
        languages=shares,
        source=offer.tariff.source,
        whose=offer.tariff.whose,
        day=offer.tariff.day.isoformat() if offer.tariff.whose else None,
        output_per_million_tokens=offer.tariff.output_price,
    )


def _share(offer: Offer, tally: Tally) -> float:
    """Price one language's tokens, each at the rate of the request that it is in."""
    return math.fsum(
        (offer.tariff.dollars(Counter({length: 1}), offer.factor) or 0.0) * tokens / length
        for length, tokens in tally.tokens_by_length.items()
        if length
    )


def _context(offer: Offer, total: Tally, languages: Mapping[str, Tally]) -> Context:
    limit, factor = offer.tariff.limit, offer.factor
    lengths: Counter[int] = Counter()
    for length, count in total.lengths.items():
        lengths[round(length * factor)] += count
    longest = (replace(one, tokens=round(one.tokens * factor)) for one in total.longest)
    return Context(
        median=median(lengths),
        p95=percentile(lengths, 95),
        longest=max(lengths),
        window=offer.tariff.window,
        input_limit=offer.tariff.input_limit,
        overflow=limit and sum(count for length, count in lengths.items() if length > limit),
        overflowing=tuple(one for one in longest if limit and one.tokens > limit),
        chars_that_fit={
            tag: int(limit * tally.sums["chars"] // (tally.sums["tokens"] * factor))
            for tag, tally in languages.items()
            if limit and tally.sums["tokens"]
        },
    )


def _scaled_row(row: Row, factor: float) -> Row:
    return replace(
        row,
        total=row.total and _scaled(row.total, factor),
        languages={tag: _scaled(figures, factor) for tag, figures in row.languages.items()},
        premium={t: replace(p, tokens=round(p.tokens * factor)) for t, p in row.premium.items()},
    )


def _scaled(figures: Metrics, factor: float) -> Metrics:
    rates = ("tokens_per_char", "tokens_per_char_low", "tokens_per_char_high", "fertility")
    scales = dict.fromkeys(rates, factor) | {"bytes_per_token": 1 / factor}
    scaled: dict[str, Any] = {
        name: value * scale for name, scale in scales.items() if (value := getattr(figures, name))
    }
    return replace(figures, tokens=round(figures.tokens * factor), **scaled)
