"""The pages of `extend` and `trim`."""

from collections.abc import Callable, Sequence

from harness.base.figures import format_count, listed, percent
from harness.base.text import counted
from harness.commands.adapt.changes import TokenChange
from harness.commands.adapt.extend import Extension
from harness.commands.adapt.shared import Adaptation
from harness.commands.adapt.trim import Trimming
from harness.output.blocks import Block, Bullets, Page, Table, Text, scalars
from harness.output.result import page_of
from harness.report import ending

_SCRIPT = "examples/adapt_model.py"
_Columns = dict[str, Callable[[TokenChange], str]]


@page_of.register
def extend_page(result: Extension) -> Page:
    """Say what was added, what it saves in each language, and what it costs."""
    answer = (
        f"Added {counted(result.added, 'token')} in {listed(result.scripts)} to {result.spec}, "
        f"and saved all {result.vocab_size:,} in {result.folder}."
    )
    parameters = "Give --dim to count the parameters that the new tokens add."
    if result.parameters_added is not None:
        parameters = f"The new tokens add {result.parameters_added:,} embedding parameters."
    facts = [
        f"Every old id is unchanged. The new ids start at {result.first_new_id:,}. {parameters}",
        "Until it is trained further, the model is worse in this language than before. "
        f"{_SCRIPT} starts each new embedding from the old ids in new_tokens.json, and trains it.",
    ]
    unks: _Columns = {}
    if any(change.unks_after != change.unks_before for change in result.changes):
        unks["unks"] = lambda change: f"{change.unks_before:,} to {change.unks_after:,}"
        facts.append("One unk stood for any run of unknown letters, which now take their tokens.")
    return _page(result, "extended", answer, unks, facts)


@page_of.register
def trim_page(result: Trimming) -> Page:
    """Say what was kept, what that changes in each language, and what it saves."""
    answer = (
        f"Kept {result.vocab_size:,} of the {result.base_size:,} tokens of {result.spec}, for "
        f"{listed([*result.scripts, 'ASCII'])}, and saved them in {result.folder}."
    )
    parameters = "Give --dim to count the parameters saved."
    if result.parameters_saved is not None:
        parameters = f"That saves {result.parameters_saved:,} embedding parameters."
    facts = [
        f"{result.base_size - result.vocab_size:,} tokens are gone. {parameters}",
        "The model gives the same logits for a document that has the same tokens. Any other text "
        "still comes back as it did, in other tokens, which the model may read less well.",
        f"The ids are new, so the model must be cut to match. {_SCRIPT} does that from "
        "kept_ids.json.",
    ]
    same: _Columns = {
        "same tokens": lambda change: percent(change.same_documents / change.documents)
    }
    return _page(result, "trimmed", answer, same, facts)


def _page(result: Adaptation, done: str, answer: str, more: _Columns, facts: Sequence[str]) -> Page:
    columns: _Columns = {
        "language": lambda change: change.language,
        "text": lambda change: change.text,
        "before": lambda change: format_count(change.before),
        "after": lambda change: format_count(change.after),
        "change": _in_percent,
    }
    libraries = ["AutoTokenizer"]
    if "tokenizer.model" in result.files:
        libraries.append("SentencePiece")
    check = (
        f"{listed(libraries)} opened the folder, and gave the same ids on "
        f"{result.checked_texts:,} held-out texts."
    )
    advice = [result.llama_cpp.advice] if result.llama_cpp else []
    body: list[Block] = [
        Text(answer, strong=True),
        Table.of("Held-out tokens", result.changes, columns | more, keys=2),
        Bullets([*facts, check, *advice]),
        *ending.notes(result),
    ]
    records = [scalars(change) for change in result.changes]
    return Page(f"{result.spec}, {done}", body, (), ending.reproduce(result), records)


def _in_percent(change: TokenChange) -> str:
    return "none" if change.after == change.before else f"{change.after / change.before - 1:+.1%}"
