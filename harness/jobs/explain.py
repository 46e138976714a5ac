"""Why one string costs what it does."""

from dataclasses import dataclass, replace

from harness.corpus.document import Document
from harness.errors import HarnessError, InputError
from harness.jobs.candidates import (
    DEFAULT_PRETRAINED,
    Candidate,
    candidates,
    require_loaded,
    status_of,
)
from harness.jobs.options import Names, as_list
from harness.jobs.results import Result
from harness.measure.loss import LossFinder
from harness.measure.metrics import LossReport, loss_report
from harness.measure.pieces import Piece, pieces_of
from harness.measure.replay import replay
from harness.protocol import ByteLevel, Normalizes, Tokenizer
from harness.registry import adapter
from harness.run.worker import outcome_of
from harness.text import require_unicode, show_bytes

_LONGEST_REPLAY = 20_000


@dataclass(frozen=True)
class AppliedMerge:
    pre_token: str
    left: str
    right: str
    result: str
    rank: int


@dataclass(frozen=True, kw_only=True)
class Explained:
    spec: str
    status: str = "ok"
    error: str | None = None
    tokens: int | None = None
    ids: tuple[int, ...] = ()
    pieces: tuple[Piece, ...] = ()
    unk_tokens: int = 0
    decoded: str | None = None
    lossless: bool | None = None
    normalized: str | None = None
    """Only where the normaliser changed the text."""
    loss: LossReport | None = None
    merges: tuple[AppliedMerge, ...] | None = None
    merges_note: str | None = None


@dataclass(frozen=True, kw_only=True)
class Explanation(Result):
    text: str
    chars: int
    bytes: int
    tokenizers: tuple[Explained, ...]
    complete: bool

    @property
    def exit_code(self) -> int:
        return 0 if self.complete else 3


def explain(
    text: str, tokenizers: Names | None = None, *, show_merges: bool = False
) -> Explanation:
    require_unicode(text)
    if show_merges and len(text) > _LONGEST_REPLAY:
        raise InputError(f"--show-merges takes up to {_LONGEST_REPLAY:,} characters. Give fewer.")
    named = as_list(tokenizers)
    chosen = candidates(named or DEFAULT_PRETRAINED)
    require_loaded(chosen, "explain")
    rows = tuple(_row_or_failure(one, text, show_merges) for one in chosen)
    return Explanation(
        kind="explain",
        text=text,
        chars=len(text),
        bytes=len(text.encode()),
        tokenizers=rows,
        complete=not (named and any(row.error for row in rows)),
    )


def _row_or_failure(one: Candidate, text: str, show_merges: bool) -> Explained:
    _, outcome = outcome_of(lambda: _row(one, text, show_merges))
    if isinstance(outcome, HarnessError):
        return Explained(spec=one.spec.text, status=status_of(outcome), error=str(outcome))
    row: Explained = outcome
    return row


def _row(one: Candidate, text: str, show_merges: bool) -> Explained:
    spec = one.fetched()
    tokenizer = adapter(spec.kind).load(spec)
    ids = tokenizer.encode(text)
    decoded = tokenizer.decode(ids)
    normalized = tokenizer.normalize(text) if isinstance(tokenizer, Normalizes) else text
    loss = None
    if text and decoded != text:
        document = Document(text, "und", "the text", spans_lines=True)
        loss = loss_report(LossFinder(tokenizer).find(document, decoded, tokenizer.unk_id in ids))
    row = Explained(
        spec=one.spec.text,
        tokens=len(ids),
        ids=tuple(ids),
        pieces=pieces_of(tokenizer, text),
        unk_tokens=sum(id == tokenizer.unk_id for id in ids),
        decoded=decoded,
        lossless=decoded == text,
        normalized=normalized if normalized != text else None,
        loss=loss,
    )
    return _with_merges(row, tokenizer, text) if show_merges else row


def _with_merges(row: Explained, tokenizer: Tokenizer, text: str) -> Explained:
    if not isinstance(tokenizer, ByteLevel) or (pre_tokens := tokenizer.pre_tokens(text)) is None:
        return replace(row, merges_note="No merges to show: this is not a byte-level BPE.")
    real = [tokenizer.token_bytes(id) for id in row.ids]
    merges: list[AppliedMerge] = []
    replayed: list[bytes] = []
    note = "These merges give the real encoder's ids."
    for pre_token in pre_tokens:
        parts, shown = [bytes([byte]) for byte in pre_token], show_bytes(pre_token)
        applied = [
            AppliedMerge(shown, show_bytes(left), show_bytes(right), show_bytes(left + right), rank)
            for left, right, rank in replay(parts, tokenizer.merge_rank)
        ]
        if len(parts) > 1 and real[len(replayed) : len(replayed) + 1] == [pre_token]:
            note += f" It looks {shown!r} up whole, with no merges."
            parts, applied = [pre_token], []
        merges += applied
        replayed += parts
    if replayed != real:
        return replace(
            row,
            merges_note="No merges are shown: replaying them does not give the real encoder's "
            "ids, as when the text holds an added token or a byte that the vocabulary lacks.",
        )
    return replace(row, merges=tuple(merges), merges_note=note)
