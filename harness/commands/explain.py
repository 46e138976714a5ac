"""Why one string costs what it does."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from harness.base.figures import BLANK, decimal, format_count
from harness.base.job import job
from harness.base.option import option
from harness.base.text import counted, require_unicode, show_bytes
from harness.bpe.replay import replay
from harness.corpus.document import Document
from harness.errors import HarnessError, InputError
from harness.measure.loss import LossFinder, LossReport, loses_text, loss_report
from harness.measure.pieces import Piece, PieceFinder
from harness.output.blocks import (
    Block,
    Bullets,
    Page,
    Table,
    Text,
    Tokens,
    WordColumn,
    failures,
    scalars,
)
from harness.output.result import Result, page_of
from harness.output.row import BaseRow
from harness.output.token_text import token_text
from harness.protocol import BaseTokenizer, TokenCounter
from harness.report.labels import short_specs
from harness.report.losses import lost_sentence, most_affected
from harness.report.why import why_line
from harness.study.tokenizer_options import ModelOptions
from harness.study.tokenizers import (
    DEFAULT_PRETRAINED,
    handles_of,
    remarks,
    require_loaded,
)
from harness.workers.handle import Handle
from harness.workers.worker import outcome_of

_LONGEST_REPLAY = 20_000
_DECODED = {True: "exact", False: "changed", None: BLANK}


@dataclass(frozen=True)
class AppliedMerge:
    pre_token: str
    left: str
    right: str
    result: str
    rank: int


@dataclass(frozen=True, kw_only=True)
class Explained(BaseRow):
    """What one tokenizer makes of the text."""

    tokens: int | None = None
    ids: tuple[int, ...] = ()
    pieces: tuple[Piece, ...] = ()
    unk_tokens: int | None = 0
    """None for a tokenizer that only counts, as are `decoded` and `lossless`."""
    decoded: str | None = None
    lossless: bool | None = None
    normalized: str | None = None
    """Only where the normaliser changed the text."""
    loss: LossReport | None = None
    merges: tuple[AppliedMerge, ...] | None = None
    merges_note: str | None = None
    why: str = ""
    """One line on what decides the count, such as the syllables that are spelled in bytes."""


@dataclass(frozen=True, kw_only=True)
class Explanation(Result):
    """The result of `explain`."""

    text: str
    chars: int
    bytes: int
    tokenizers: tuple[Explained, ...]
    complete: bool
    notes: tuple[str, ...] = ()

    @property
    def exit_code(self) -> int:
        return 0 if self.complete else 3


def _text(given: str) -> str:
    if given is None:
        raise InputError("Give a text to explain, as in `harness explain 'hello world'`.")
    require_unicode(given)
    return given


@dataclass(frozen=True, kw_only=True)
class ExplainOptions(ModelOptions):
    positional = ("text", "tokenizers")
    arguments = ("text",)

    text: str = option(
        None, "The text. On the command line, - is standard input.", "TEXT", flags=(), convert=_text
    )
    show_merges: bool = option(False, "Also list the merges that a byte-level BPE applies.")


@job(ExplainOptions)
def explain(options: ExplainOptions) -> Explanation:
    """Show the tokens that each tokenizer makes of one text, and anything that it changes or loses.

    With neither tokenizers nor models, four production tokenizers are shown.

        print(harness.explain("회의실 예약", ["tiktoken:cl100k_base", "tiktoken:o200k_base"]))

    Returns:
        An `Explanation` with one row for each tokenizer.
    """
    text = options.text
    if options.show_merges and len(text) > _LONGEST_REPLAY:
        raise InputError(f"--show-merges takes up to {_LONGEST_REPLAY:,} characters. Give fewer.")
    is_chosen = bool(options.models or options.tokenizers)
    by_name, notes = _of_models(options.models)
    for handle in handles_of(options.tokenizers if is_chosen else DEFAULT_PRETRAINED):
        by_name[handle.name] = handle
    handles = list(by_name.values())
    require_loaded(handles, "explain")
    rows = [
        row_or_failure(name, partial(_explained, handle, text, options.show_merges))
        for name, handle in by_name.items()
    ]
    return explanation(text, rows, [*notes, *remarks(handles)], all_needed=is_chosen)


def _of_models(models: list[str]) -> tuple[dict[str, Handle], list[str]]:
    """Give the tokenizer of each model, and the notes on them."""
    if not models:
        return {}, []
    # The list of models takes a while to import.
    from harness.catalog.prices import today
    from harness.study.hosted import Handles, refuse_patterns, resolve_model

    refuse_patterns(models, "explain")
    shared: Handles = {}
    handles: dict[str, Handle] = {}
    notes: list[str] = []
    for typed in dict.fromkeys(models):
        model, handle = resolve_model(typed, today(), shared)
        handles[typed] = handle
        if model.spec:
            notes += model.notes_on_tokens
    return handles, notes


def explanation(
    text: str, rows: Sequence[Explained], notes: Sequence[str], all_needed: bool = True
) -> Explanation:
    """Gather rows into a result. It is incomplete if they are `all_needed`, and one failed."""
    return Explanation(
        kind="explain",
        text=text,
        chars=len(text),
        bytes=len(text.encode()),
        tokenizers=tuple(rows),
        complete=not (all_needed and any(row.error for row in rows)),
        notes=tuple(notes),
    )


def row_or_failure(name: str, work: Callable[[], Explained]) -> Explained:
    """Give the row that `work` makes, or one that says why it could not."""
    _, outcome = outcome_of(work)
    if isinstance(outcome, HarnessError):
        return Explained(spec=name).with_error(outcome)
    row: Explained = outcome
    return replace(row, spec=name)


class Explainer:
    """Holds one loaded tokenizer, to explain one text after another."""

    def __init__(self, handle: Handle) -> None:
        self.name = handle.name
        self.tokenizer = handle.load()
        self._finder = PieceFinder(self.tokenizer)

    def row(self, text: str) -> Explained:
        """Say what the tokenizer makes of a text."""
        tokenizer = self.tokenizer
        tokenized = self._finder.tokenize(text)
        if isinstance(tokenizer, TokenCounter):
            return Explained(
                spec=self.name,
                tokens=len(tokenized.tokens) or tokenizer.count(text),
                pieces=tokenized.pieces,
                unk_tokens=None,
                why=why_line(text, tokenized, None),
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
            why=why_line(text, tokenized, loss),
        )


def _explained(handle: Handle, text: str, show_merges: bool) -> Explained:
    explainer = Explainer(handle)
    row = explainer.row(text)
    return _with_merges(row, explainer.tokenizer, text) if show_merges else row


def _with_merges(row: Explained, tokenizer: BaseTokenizer, text: str) -> Explained:
    if isinstance(tokenizer, TokenCounter):
        return replace(row, merges_note="No merges to show: it only counts.")
    pre_tokens = tokenizer.pre_tokens(text)
    if pre_tokens is None:
        return replace(row, merges_note="No merges to show: this is not a byte-level BPE.")
    real = [tokenizer.token_bytes(id) for id in row.ids]
    merges: list[AppliedMerge] = []
    replayed: list[bytes] = []
    note = "These merges give the real encoder's ids."
    for pre_token in pre_tokens:
        parts = [bytes([byte]) for byte in pre_token]
        shown = show_bytes(pre_token)
        applied = [
            AppliedMerge(shown, show_bytes(left), show_bytes(right), show_bytes(left + right), rank)
            for left, right, rank in replay(parts, tokenizer.merge_rank)
        ]
        next_real = real[len(replayed) : len(replayed) + 1]
        if len(parts) > 1 and next_real == [pre_token]:
            note += f" It looks {shown!r} up whole, with no merges."
            replayed.append(pre_token)
            continue
        merges += applied
        replayed += parts
    if replayed != real:
        return replace(
            row,
            merges_note="No merges are shown: replaying them does not give the real encoder's "
            "ids, as when the text holds an added token or a byte that the vocabulary lacks.",
        )
    return replace(row, merges=tuple(merges), merges_note=note)


@page_of.register
def explain_page(result: Explanation) -> Page:
    records = [scalars(row) for row in result.tokenizers]
    result = replace(result, tokenizers=tuple(short_specs(result.tokenizers)))

    def tokens_per_char(row: Explained) -> str:
        if row.tokens is None or not result.chars:
            return BLANK
        return decimal(row.tokens / result.chars)

    table = Table.of(
        "",
        result.tokenizers,
        {
            "tokenizer": lambda row: row.spec,
            "tokens": lambda row: format_count(row.tokens),
            "tokens/char": tokens_per_char,
            "unk": lambda row: format_count(None if row.error else row.unk_tokens),
            WordColumn("decoded"): lambda row: row.status if row.error else _DECODED[row.lossless],
        },
    )
    body: list[Block] = [
        Text(
            f'"{result.text}": {counted(result.chars, "character")}, '
            f"{counted(result.bytes, 'byte')}."
        ),
        table,
        *failures(result.tokenizers),
    ]
    for row in result.tokenizers:
        if not row.error:
            body += _row_blocks(row, result.text)
    if result.notes:
        body.append(Bullets(result.notes))
    return Page("Why this text costs what it does", body, records=records)


def _row_blocks(row: Explained, text: str) -> Iterator[Block]:
    lossy = loses_text(row.loss)
    rows = [(row.spec, row.pieces)]
    if row.lossless is not None:
        yield Tokens("", rows, ids=True, text=text, lossy=lossy)
    elif row.pieces:
        yield Tokens("", rows, text=text)
        yield Text(
            "This is one possible tokenization. Only the count is known, and there are no ids."
        )
    if row.why and not lossy:
        yield Text(row.why)
    if row.loss:
        facts = [f'Decodes as "{row.decoded}"', lost_sentence(row.loss), *most_affected(row.loss)]
        if row.normalized is not None:
            facts.insert(0, f'Normalised to "{row.normalized}"')
        yield Bullets(facts)
    if row.merges:
        yield _merge_table(row.merges)
    if row.merges_note:
        yield Text(row.merges_note)


def _merge_table(merges: Sequence[AppliedMerge]) -> Table:
    columns = ["step", *map(WordColumn, ("in", "left", "right", "result")), "rank"]
    rows = []
    for step, merge in enumerate(merges, 1):
        tokens = (merge.pre_token, merge.left, merge.right, merge.result)
        rows.append([str(step), *map(token_text, tokens), format_count(merge.rank)])
    return Table("Merges, in the order applied", columns, rows)
