"""The tokenizers that a server was started with, each loading on a thread of its own."""

from collections import Counter
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

from harness.base.figures import dollars
from harness.base.threads import in_background
from harness.catalog.production import GROUP
from harness.catalog.rates import input_dollars
from harness.commands.explain.result import Explained
from harness.commands.explain.row import Explainer, row_or_failure
from harness.corpus.savings import saving_sentences
from harness.errors import HarnessError
from harness.measure.loss import loses_text
from harness.output.token_text import marks_legend
from harness.output.token_view import token_view
from harness.report.labels import short_names
from harness.study.hosted import refuse_patterns
from harness.study.option_groups import PricedOptions
from harness.study.priced import PricedTokenizer, priced_tokenizers, with_example_price
from harness.study.tokenizers import remarks, require_loaded
from harness.workers.worker import outcome_of

DEFAULT_SERVED = (GROUP, "claude-3", "claude-4.7")
PRICED_TIMES = 1000
"""One short text costs too little to read, so prices are for this many."""


class Served:
    """One tokenizer, and its price."""

    def __init__(self, priced: PricedTokenizer, label: str) -> None:
        self.name = _name_of(priced)
        self._label = label
        self.notes = remarks([priced.handle])
        self._priced = with_example_price(priced)
        self.loading: Future[Explainer] = in_background(partial(_warmed_up, priced))

    def state(self) -> dict[str, Any]:
        """Say what the page shows of it before any text."""
        error = None
        if not self.loading.done():
            status = "loading"
        elif self.loading.exception():
            status = "failed"
            error = self.row("").error
        else:
            status = "ready"
        pricing = self._priced.pricing
        listing = pricing.listing if pricing.input_price is None else None
        return {
            "name": self.name,
            "label": self._label,
            "status": status,
            "error": error,
            "priced_as": listing.full_id if listing else None,
            "notes": [*self.notes, *self._priced.notes],
        }

    def row(self, text: str, with_savings: bool = True) -> Explained:
        """Explain a text, after waiting for the tokenizer if need be."""
        estimate = self._priced.estimate
        return row_or_failure(
            self.name, estimate, lambda: self.loading.result().row(text, with_savings)
        )

    def view(self, text: str) -> dict[str, Any]:
        """Give the row as the page draws it."""
        row = self.row(text, with_savings=False)
        priced = self._priced
        lossy = loses_text(row.loss)
        sent = Counter({row.tokens or 0: PRICED_TIMES})
        price = input_dollars(priced.pricing, sent, priced.factor, priced.pricing.is_peak())
        caveat = None
        if row.pieces and not row.ids:
            alone = (piece for piece in row.pieces if not piece.spelling)
            caveat = " ".join(["This is one possible tokenization.", *marks_legend(alone)])
        return {
            "error": row.error,
            "tokens": row.tokens,
            "why": row.why,
            "causes": row.causes,
            "caveat": caveat,
            "lossy": lossy,
            "estimate": priced.estimate,
            "dollars": price,
            "amount": None if price is None else dollars(price),
            "price": None if price is None else f"{dollars(price)} for {PRICED_TIMES:,} requests",
            "elements": token_view(text, row.pieces, lossy) if row.pieces or lossy else [],
        }

    def saving(self, text: str) -> str:
        """Say what a lossless rewrite of a text would save, if one would."""
        _, savings = outcome_of(lambda: self.loading.result().savings(text))
        if isinstance(savings, HarnessError):  # Its row reports that.
            return ""
        return saving_sentences(f"With {self._label}", savings)


def start_loading(options: PricedOptions) -> dict[str, Served]:
    """Check the models and specs, and start to load them. The result is by each one's name."""
    refuse_patterns(options.models, "serve")
    if not (options.models or options.tokenizers):
        options = replace(options, tokenizers=list(DEFAULT_SERVED))
    wanted = priced_tokenizers(options, own_windows=False)
    require_loaded([priced.handle for priced in wanted], "serve")
    by_name = {_name_of(priced): priced for priced in wanted}
    labels = short_names(by_name)
    return {name: Served(priced, labels[name]) for name, priced in by_name.items()}


def _name_of(priced: PricedTokenizer) -> str:
    return priced.typed or priced.handle.name


def _warmed_up(priced: PricedTokenizer) -> Explainer:
    """Some libraries finish loading only with their first text."""
    explainer = Explainer(priced.handle)
    explainer.row("a 가")
    return explainer
