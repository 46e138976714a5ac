"""The page of `explain`."""

from collections.abc import Iterator

from harness.jobs.explain import Explained, Explanation
from harness.render.blocks import Block, Bullets, Page, Table, Text, Tokens, Words
from harness.render.figures import decimal, whole
from harness.render.pages.common import failures, scalars
from harness.render.pages.losses import lost_sentence, most_affected
from harness.render.token_text import token_text
from harness.text import counted


def explain_page(result: Explanation) -> Page:
    rows = [
        [
            row.spec,
            whole(row.tokens),
            decimal(row.tokens / result.chars if row.tokens is not None and result.chars else None),
            whole(None if row.error else row.unk_tokens),
            row.status if row.error else "exact" if row.lossless else "changed",
        ]
        for row in result.tokenizers
    ]
    body: list[Block] = [
        Text(
            f'"{result.text}": {counted(result.chars, "character")}, '
            f"{counted(result.bytes, 'byte')}."
        ),
        Table("", ["tokenizer", "tokens", "tokens/char", "unk", Words("decoded")], rows),
        *failures(result.tokenizers),
    ]
    for row in result.tokenizers:
        if not row.error:
            body += _row(row)
    return Page(
        "Why this text costs what it does", body, records=[scalars(r) for r in result.tokenizers]
    )


def _row(row: Explained) -> Iterator[Block]:
    yield Tokens("", [(row.spec, row.pieces)], ids=True)
    if row.loss:
        normalized = [f'Normalised to "{row.normalized}"'] * (row.normalized is not None)
        yield Bullets(
            [
                *normalized,
                f'Decodes as "{row.decoded}"',
                lost_sentence(row.loss),
                *most_affected(row.loss),
            ]
        )
    if row.merges:
        columns = ["step", *map(Words, ("in", "left", "right", "result")), "rank"]
        rows = [
            [str(step), *map(token_text, (m.pre_token, m.left, m.right, m.result)), whole(m.rank)]
            for step, m in enumerate(row.merges, 1)
        ]
        yield Table("Merges, in the order applied", columns, rows)
    if row.merges_note:
        yield Text(row.merges_note)
