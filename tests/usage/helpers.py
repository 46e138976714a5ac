"""What a log was paid, and the same from genai-prices called directly."""

from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

import harness

DAY = "2026-12-30"


def paid_for(*records, **options):
    return harness.bill(conversations=records, price_date=DAY, **options).logged


def paid_in(path, **options):
    return harness.bill(path, price_date=DAY, **options).logged


def price(model, sent, written, host=None, day=DAY, context=None, **parts):
    """`sent` includes the cache, and `written` the reasoning."""
    quote = calc_price(
        Usage(input_tokens=sent, output_tokens=written, **parts),
        model,
        provider_id=host,
        genai_request_timestamp=datetime.fromisoformat(f"{day}T12").replace(tzinfo=UTC),
        price_context=context,
    )
    return float(quote.total_price)


def check(paid, dollars, requests=1, repeats=0):
    assert paid.dollars == pytest.approx(dollars)
    assert (paid.complete, paid.requests, paid.repeats) == (True, requests, repeats)
    assert sum(paid.drivers.values()) == pytest.approx(dollars)
