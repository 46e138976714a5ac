"""The page of `explain`: the winner, the counts, what could be saved, and then the tokens."""

from collections.abc import Iterator, Sequence

from harness.base.figures import BLANK, decimal, format_count, listed
from harness.base.text import counted
from harness.commands.explain.result import AppliedMerge, Explained, Explanation, ranked
from harness.corpus.savings import saving_sentences
from harness.measure.loss import loses_text
from harness.output.blocks import (
    Block,
    Bullets,
    Heading,
    Page,
    Table,
    Text,
    Tokens,
    WordColumn,
    failures,
    scalars,
)
from harness.output.result import page_of
from harness.output.token_text import marks_legend, token_text
from harness.report.labels import short_specs
from harness.report.losses import lost_sentence, most_affected

_DECODED = {True: "exact", False: "changed", None: BLANK}
_LONGEST_SHOWN = 400
_LONGEST_IN_DETAILS = 20_000
_START_CHARACTERS = 60
_START_PIECES = 20


@page_of.register
def explain_page(result: Explanation) -> Page:
    records = [scalars(row) | {"rewritten": _rewritten(row)} for row in result.tokenizers]
    rows = list(short_specs(result.tokenizers))
    ran = [row for row in rows if not row.error]
    text = result.text
    body: list[Block] = [
        *_winner(rows),
        _size(result),
        _counts(rows, result.chars),
        *_saving(ran),
        *failures(rows),
    ]
    for row in ran:
        body += _row_blocks(row, text)
    details: list[Block] = []
    if _LONGEST_SHOWN < len(text) <= _LONGEST_IN_DETAILS:
        details = [Heading("All the tokens"), *(_tokens(row, text) for row in ran if row.pieces)]
    notes = [Bullets(result.notes)] if result.notes else []
    return Page("Why this text costs what it does", body, details, notes, records)


def _quoted(text: str) -> str:
    return f'"{text[:_START_CHARACTERS]}…"' if len(text) > _LONGEST_SHOWN else f'"{text}"'


def _size(result: Explanation) -> Text:
    size = f"{counted(result.chars, 'character')}, {counted(result.bytes, 'byte')}"
    if result.chars > _LONGEST_SHOWN:
        return Text(f"{size}, starting {_quoted(result.text)}")
    return Text(f"{_quoted(result.text)}: {size}.")


def _winner(rows: Sequence[Explained]) -> list[Block]:
    by_count: dict[int, list[str]] = {}
    for row in ranked(rows):
        by_count.setdefault(row.tokens or 0, []).append(row.spec)
    if len(rows) == 1 or not by_count:
        return []
    fewest = min(by_count)
    most = max(by_count)
    if fewest == most:
        verdict = f"The text takes {counted(fewest, 'token')} with {listed(by_count[fewest])}."
    else:
        verdict = (
            f"The text takes the fewest tokens with {listed(by_count[fewest])} ({fewest:,}), and "
            f"the most with {listed(by_count[most])} ({most:,}, or {most / fewest:.2f} times as "
            "many)."
        )
    unranked = [row.spec for row in rows if row.tokens and not row.can_win]
    if unranked:
        verdict += f" Rows that lose text or are estimates are not ranked: {listed(unranked)}."
    return [Text(verdict, strong=True)]


def _counts(rows: Sequence[Explained], chars: int) -> Table:
    def tokens_per_char(row: Explained) -> str:
        return decimal(row.tokens / chars) if row.tokens is not None and chars else BLANK

    cells = {
        "tokenizer": lambda row: row.spec,
        "tokens": lambda row: format_count(row.tokens),
        "tokens/char": tokens_per_char,
        "unk": lambda row: format_count(None if row.error else row.unk_tokens),
        WordColumn("decoded"): lambda row: row.status if row.error else _DECODED[row.lossless],
    }
    if any(row.savings for row in rows):
        cells["rewritten"] = lambda row: format_count(_rewritten(row))
    return Table.of("", rows, cells)


def _rewritten(row: Explained) -> int | None:
    """Give the tokens that are left after all its savings."""
    return row.savings[-1].tokens - row.savings[-1].saved if row.savings else None


def _saving(rows: Sequence[Explained]) -> list[Block]:
    """Spell the saving out for the row with the fewest tokens that has one."""
    saving = [row for row in rows if row.savings]
    if not saving:
        return []
    row = min(saving, key=lambda row: row.tokens or 0)
    return [Text(saving_sentences(f"With {row.spec}", row.savings), strong=True)]


def _tokens(row: Explained, text: str) -> Tokens:
    has_ids = row.lossless is not None
    return Tokens("", [(row.spec, row.pieces)], has_ids, text, loses_text(row.loss))


def _first_tokens(row: Explained) -> Tokens:
    name = f"{row.spec}, at the start"
    return Tokens("", [(name, row.pieces[:_START_PIECES])], ids=row.lossless is not None)


def _row_blocks(row: Explained, text: str) -> Iterator[Block]:
    only_counts = row.lossless is None
    if row.pieces or not only_counts:
        yield _first_tokens(row) if len(text) > _LONGEST_SHOWN else _tokens(row, text)
    if row.why and not loses_text(row.loss):
        yield Text(row.why)
    if row.pieces and only_counts:
        caveat = "This is one possible tokenization. Only the count is known, and there are no ids."
        yield Text(" ".join([caveat, *marks_legend(row.pieces)]))
    if row.loss:
        decoded = _quoted(row.decoded or "")
        facts = [f"Decodes as {decoded}", lost_sentence(row.loss), *most_affected(row.loss)]
        if row.normalized is not None:
            facts.insert(0, f"Normalised to {_quoted(row.normalized)}")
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
