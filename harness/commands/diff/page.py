"""The page of `diff`."""

from collections.abc import Iterator, Sequence

from harness.base.figures import BLANK, format_count
from harness.base.text import counted
from harness.commands.diff.result import Change, CostChanges, Difference
from harness.output.blocks import (
    Block,
    Bullets,
    Heading,
    Page,
    Table,
    Text,
    Tokens,
    WordColumn,
    scalars,
)
from harness.output.result import page_of
from harness.output.token_text import token_text
from harness.report import ending

_DRAWN = 2
_SPECIAL_SHOWN = 8


@page_of.register
def diff_page(result: Difference) -> Page:
    """Give the verdict, then the tokens and settings, then what a corpus showed."""
    a, b = result.a, result.b
    cost = result.cost
    counts = [
        ("in both", result.shared, ()),
        ("with another id", result.moved, result.examples["moved"]),
        ("only in A", result.only_a, result.examples["only_a"]),
        ("only in B", result.only_b, result.examples["only_b"]),
    ]
    rows = [
        [name, format_count(count), " ".join(map(token_text, examples[:5]))]
        for name, count, examples in counts
    ]
    body: list[Block] = [Text(_verdict(result), strong=True)]
    if result.obstacles:
        body.append(Bullets(result.obstacles))
    body += [
        Text(f"A is {a.spec}, with {a.vocab_size:,} tokens. B is {b.spec}, with {b.vocab_size:,}."),
        Table("", ["tokens", "count", WordColumn("the first")], rows),
        Bullets(
            [
                _setting("Pattern", a.pattern, b.pattern),
                _setting("Normaliser", a.normalize, b.normalize),
            ]
        ),
        _special_tokens(result),
    ]
    details: list[Block] = []
    record = {"a": a.spec, "b": b.spec, **scalars(result)}
    record.pop("cost", None)
    if cost:
        body += [*_cost_blocks(cost), *ending.notes(cost)]
        more = _drawn([*cost.words[_DRAWN:], *cost.documents[_DRAWN:]])
        details = [Heading("Other changes"), *more, *ending.reproduce(cost)]
        record |= {"tokens_a": cost.tokens_a, "tokens_b": cost.tokens_b}
    return Page(f"{a.spec} and {b.spec}", body, details, records=[record])


def _verdict(result: Difference) -> str:
    if result.trimmed:
        return (
            f"B is a trimmed A: it keeps {result.b.vocab_size:,} of its {result.a.vocab_size:,} "
            "tokens, and adds none. A model of A needs its embeddings cut to match."
        )
    if not result.safe_extension:
        return "B is not a safe extension of A."
    added = result.b.vocab_size - result.a.vocab_size
    if added:
        return f"B is a safe extension of A: it keeps every id, and adds {counted(added, 'token')}."
    return "A and B have the same tokens, ids, pattern and normaliser, and B keeps A's configs."


def _setting(name: str, in_a: str | None, in_b: str | None) -> str:
    if in_a == in_b:
        return f"{name} of both: {in_a or 'not stated'}"
    return f"{name} of A: {in_a or 'not stated'}; of B: {in_b or 'not stated'}"


def _special_tokens(result: Difference) -> Block:
    in_a, in_b = result.a.special, result.b.special
    changed = [token for token in {**in_a, **in_b} if in_a.get(token) != in_b.get(token)]
    if not changed:
        return Text(f"Both have the same {counted(len(in_a), 'special token')}.")
    rows = [
        [token, str(in_a.get(token, BLANK)), str(in_b.get(token, BLANK))]
        for token in changed[:_SPECIAL_SHOWN]
    ]
    rest = f", the first {len(rows)} of {len(changed):,}" if len(changed) > len(rows) else ""
    return Table(f"Special tokens that differ{rest}", ["token", "id in A", "id in B"], rows)


def _cost_blocks(cost: CostChanges) -> Iterator[Block]:
    change = f" ({cost.tokens_b / cost.tokens_a - 1:+.1%})" if cost.tokens_a else ""
    yield Text(
        f"On {cost.corpus.name}, A takes {cost.tokens_a:,} tokens and B {cost.tokens_b:,}{change}. "
        f"Of {ending.split_sizes(cost)}, B makes {cost.cheaper:,} cheaper and {cost.dearer:,} "
        "more expensive.",
        strong=True,
    )
    for name, changes in (("word", cost.words), ("document", cost.documents)):
        if changes:
            yield _change_table(name, changes)
            yield from _drawn(changes[:_DRAWN])


def _change_table(name: str, changes: Sequence[Change]) -> Table:
    return Table.of(
        f"The {name}s whose cost changed most",
        changes,
        {
            name: lambda change: change.place or token_text(change.text),
            "times": lambda change: format_count(change.count),
            "tokens in A": lambda change: format_count(change.tokens_a),
            "in B": lambda change: format_count(change.tokens_b),
            "change in all": lambda change: (
                f"{(change.tokens_b - change.tokens_a) * change.count:+,}"
            ),
        },
    )


def _drawn(changes: Sequence[Change]) -> list[Block]:
    return [
        Tokens(
            f"From {change.place}" if change.place else token_text(change.text),
            [("A", change.pieces_a), ("B", change.pieces_b)],
        )
        for change in changes
        if change.text
    ]
