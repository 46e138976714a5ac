"""What one tokenizer makes of one text."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from harness.commands.explain.result import Explained
from harness.corpus.document import Document
from harness.corpus.savings import Saving, Size, savings_in
from harness.errors import HarnessError
from harness.measure.loss import LossFinder, loses_text, loss_report
from harness.measure.pieces import PieceFinder, Tokenization
from harness.protocol import TokenCounter
from harness.report.losses import lost_sentence
from harness.report.why import causes_of, why_line
from harness.workers.handle import Handle
from harness.workers.worker import outcome_of


def row_or_failure(name: str, estimate: bool, work: Callable[[], Explained]) -> Explained:
    """Give the row that `work` makes, or one that says why it could not."""
    _, outcome = outcome_of(work)
    if isinstance(outcome, HarnessError):
        return Explained(spec=name).with_error(outcome)
    row: Explained = outcome
    return replace(row, spec=name, estimate=estimate)


class Explainer:
    """Holds one loaded tokenizer, to explain one text after another."""

    def __init__(self, handle: Handle) -> None:
        self.name = handle.name
        self.tokenizer = handle.load()
        self._finder = PieceFinder(self.tokenizer)

    def row(self, text: str, with_savings: bool = True) -> Explained:
        """Say what the tokenizer makes of a text. Savings take further tokenizations."""
        tokenized = self._finder.tokenize(text)
        row = self._counted(text, tokenized)
        if row.loss and loses_text(row.loss):
            return replace(row, why=lost_sentence(row.loss))
        causes = causes_of(text, tokenized)
        savings = self.savings(text) if with_savings else ()
        return replace(row, why=why_line(text, causes), causes=causes, savings=savings)

    def savings(self, text: str) -> tuple[Saving, ...]:
        return tuple(savings_in([text], self._sizes))

    def _counted(self, text: str, tokenized: Tokenization) -> Explained:
        tokenizer = self.tokenizer
        if isinstance(tokenizer, TokenCounter):
            tokens = len(tokenized.tokens) or tokenizer.count(text)
            return Explained(
                spec=self.name, tokens=tokens, pieces=tokenized.pieces, unk_tokens=None
            )
        decoded = tokenizer.decode(list(tokenized.ids))
        normalized = tokenizer.normalize(text)
        unk_tokens = tokenized.ids.count(tokenizer.unk_id)
        loss = None
        if text and decoded != text:
            document = Document(text, "und", "the text", spans_lines=True)
            loss = loss_report(LossFinder(tokenizer).find(document, decoded, unk_tokens > 0))
        return Explained(
            spec=self.name,
            tokens=len(tokenized.ids),
            ids=tokenized.ids,
            pieces=tokenized.pieces,
            unk_tokens=unk_tokens,
            decoded=decoded,
            lossless=decoded == text,
            normalized=normalized if normalized != text else None,
            loss=loss,
        )

    def _sizes(self, texts: Sequence[str]) -> list[Size]:
        tokenizer = self.tokenizer
        if isinstance(tokenizer, TokenCounter):
            return [Size(tokenizer.count(text)) for text in texts]
        encoded = zip(texts, map(tokenizer.encode, texts), strict=True)
        return [Size(len(ids), tokenizer.decode(ids) == text) for text, ids in encoded]
