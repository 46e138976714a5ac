"""Say what differs between two tokenizers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from harness.base.job import job
from harness.base.option import as_list, option
from harness.catalog.agreement import was_saved_as
from harness.commands.diff import costs
from harness.commands.diff.configs import changed_configs
from harness.commands.diff.result import CostChanges, Difference
from harness.commands.diff.vocabularies import compare_vocabularies
from harness.errors import InputError
from harness.measure.spot_check import spot_check_notes
from harness.protocol import BaseTokenizer
from harness.study.option_groups import excerpts_option
from harness.study.options import CorpusOptions
from harness.study.study import Study
from harness.study.tokenizer_options import TokenizersOptions
from harness.study.tokenizers import only_one, require_loaded
from harness.workers import tasks
from harness.workers.handle import Handle


@dataclass(frozen=True, kw_only=True)
class DiffOptions(TokenizersOptions, CorpusOptions):
    command = "diff"
    positional = ("a", "b", "corpus")
    arguments = ("a", "b")

    a: str | Handle | None = option(
        None, "The earlier tokenizer.", "A", flags=(), convert=only_one, recorded=False
    )
    b: str | Handle | None = option(
        None, "The later one.", "B", flags=(), convert=only_one, recorded=False
    )
    corpus: list[str] = option(
        None,
        "Also find the documents and words of this corpus whose cost changed most.",
        "NAME|PATH",
        many=True,
        convert=as_list,
    )
    excerpts: bool = excerpts_option()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.tokenizers[:0] = [side for side in (self.a, self.b) if side]
        if len(self.tokenizers) != 2:
            raise InputError("diff compares two tokenizers. Give both A and B.")


@job(DiffOptions)
def diff(options: DiffOptions) -> Difference:
    """Say what differs between two tokenizers, and whether B is a safe extension of A.

        result = harness.diff("tiktoken:cl100k_base", "tiktoken:o200k_base", "ko_wiki")
        print(result.shared, result.safe_extension, result.cost.words[0].text)

    Returns:
        A `Difference`. Its `cost` is None unless a corpus was given.
    """
    handles = [Handle.of(spec) for spec in options.tokenizers]
    require_loaded(handles, "diff")
    first, second = handles[0], _in_the_format_of(*handles)
    a, b = first.load(), second.load()
    result = compare_vocabularies(a, b, changed_configs(first.spec, second.spec))
    if not options.corpus:
        return result
    return replace(result, cost=_cost_changes(options, [first, second], a, b))


def _in_the_format_of(first: Handle, second: Handle) -> Handle:
    """Load B as A's kind if it was saved as that too, so that their settings read alike."""
    kind = first.spec.kind
    if was_saved_as(Path(second.name), kind):
        return Handle(replace(second.spec, kind=kind))
    return second


def _cost_changes(
    options: DiffOptions, handles: Sequence[Handle], a: BaseTokenizer, b: BaseTokenizer
) -> CostChanges:
    with Study.open(options, handles) as study:
        executor = study.executor
        shards = study.dataset.parts["all"]
        found = costs.Findings()
        fingerprints = [executor.call(tasks.describe, handle).fingerprint for handle in handles]
        counts: Counter[str] = Counter()
        with executor.progress("Comparing", 2 * study.dataset.size("all")):
            for findings in executor.map(costs.find_changes, shards, *handles):
                found.add(findings)
            counting = partial(costs.count_proposed, frozenset(word.text for word in found.words))
            for counted in executor.map(counting, shards):
                counts.update(counted)
    recounted = [replace(word, count=counts[word.text]) for word in found.words]
    words = costs.largest(recounted, costs.LISTED)
    if options.excerpts:
        documents = [costs.with_pieces(change, a, b) for change in found.documents]
    else:
        documents = [replace(change, text="") for change in found.documents]
    notes = [*spot_check_notes("A", found.checks_a), *spot_check_notes("B", found.checks_b)]
    return CostChanges(
        **study.record(fingerprints, notes),
        complete=True,
        tokens_a=found.sums["tokens_a"],
        tokens_b=found.sums["tokens_b"],
        cheaper=found.sums["cheaper"],
        dearer=found.sums["more_expensive"],
        documents=tuple(documents),
        words=tuple(costs.with_pieces(change, a, b) for change in words),
    )
