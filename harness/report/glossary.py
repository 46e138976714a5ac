"""What a report's measures mean."""

from collections.abc import Iterable
from dataclasses import asdict

from harness.measure.bootstrap import FEWEST_GROUPS
from harness.measure.metrics import METRICS, Metrics
from harness.output.blocks import Block, Bullets, Heading, Value

GLOSSARY = {
    **{metric.label: metric.help for metric in METRICS.values() if metric.label},
    "95% interval": "A seeded bootstrap over articles, or over documents where articles are not "
    "known. Two tokenizers are tied when the interval of their difference holds 0.",
    "premium": "Tokens in a language over tokens in the reference language, on the same "
    "sentences: the only fair cost comparison across languages. Its Gini is 0 when all are equal.",
    "geometric mean": "An average in which 1% more tokens counts the same in every language. A sum "
    "would follow the few most expensive ones.",
}


def interval_note(figures: Iterable[Metrics | None]) -> list[str]:
    lacking = any(metrics and metrics.tokens_per_char_low is None for metrics in figures)
    note = f"Too few documents for an interval: it takes {FEWEST_GROUPS} articles, or documents."
    return [note] if lacking else []


def how_to_read(terms: Iterable[str]) -> list[Block]:
    return [Heading("How to read this"), Bullets([f"{term}: {GLOSSARY[term]}" for term in terms])]


def flat(metrics: Metrics | None) -> dict[str, Value]:
    return asdict(metrics) if metrics else {}
