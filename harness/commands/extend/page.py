"""The page of `extend`."""

from harness.base.figures import listed, whole
from harness.base.text import counted
from harness.commands.extend.result import Extension, TokenChange
from harness.output.blocks import Block, Bullets, Page, Table, Text
from harness.output.result import page_of
from harness.study import ending


@page_of.register
def extend_page(result: Extension) -> Page:
    """Say what was added, what it saves in each language, and what it costs."""
    answer = (
        f"Added {counted(result.added, 'token')} in {listed(result.scripts)} to {result.spec}, "
        f"and saved all {result.vocab_size:,} in {result.folder}."
    )
    rows = [
        [one.language, one.text, whole(one.before), whole(one.after), _change(one)]
        for one in result.changes
    ]
    parameters = "Give --dim to count the parameters that the new tokens add."
    if result.parameters_added is not None:
        parameters = f"The new tokens add {result.parameters_added:,} embedding parameters."
    facts = [
        f"Every old id is unchanged. The new ids start at {result.first_new_id:,}. {parameters}",
        "A model must be trained further before it can use the new tokens. new_tokens.json gives "
        "the old ids that spell each one, to start its embedding from their mean.",
        f"AutoTokenizer opened the folder, and gave the same ids on {result.checked_texts:,} "
        "held-out texts.",
    ]
    body: list[Block] = [
        Text(answer, strong=True),
        Table("Held-out tokens", ["language", "text", "before", "after", "change"], rows, keys=2),
        Bullets(facts),
        *ending.notes(result),
    ]
    records = [ending.scalars(one) for one in result.changes]
    return Page(f"{result.spec}, extended", body, (), ending.reproduce(result), records)


def _change(one: TokenChange) -> str:
    return "none" if one.after == one.before else f"{one.after / one.before - 1:+.1%}"
