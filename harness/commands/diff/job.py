"""Say what differs between two tokenizers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import Field, dataclass, replace
from functools import partial
from typing import Any

from harness.base.option import as_list, option
from harness.base.shell import shell_command
from harness.commands.diff import costs
from harness.commands.diff.result import CostChanges, Difference
from harness.commands.diff.vocabularies import compare_vocabularies
from harness.errors import InputError
from harness.measure.spot_check import spot_check_notes
from harness.protocol import Tokenizer
from harness.study.candidates import Candidate, candidate, require_loaded
from harness.study.measuring import for_shards, handle_of
from harness.study.option_groups import only_one
from harness.study.request import Request, job
from harness.study.study import Study
from harness.workers import tasks


@dataclass(frozen=True, kw_only=True)
class DiffRequest(Request):
    command = "diff"
    positional = ("a", "b", "corpus")

    a: str = option("", "The earlier tokenizer.", convert=only_one, recorded=False)
    b: str = option("", "The later one.", convert=only_one, recorded=False)
    corpus: list[str] = option(
        None,
        "Also find the documents and words of this corpus whose cost changed most.",
        "NAME|PATH",
        many=True,
        convert=as_list,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.a and self.b):
            raise InputError("diff compares two tokenizers. Give both A and B.")
        object.__setattr__(self, "tokenizers", [self.a, self.b])

    @classmethod
    def options(cls) -> dict[str, Field[Any]]:
        return {name: one for name, one in super().options().items() if name != "tokenizers"}

    @classmethod
    def command_line(cls, settings: Mapping[str, Any]) -> str:
        flags = super().command_line({**settings, "tokenizers": None})
        return flags.replace("diff", shell_command(["diff", *settings["tokenizers"]]), 1)


@job(DiffRequest)
def diff(request: DiffRequest) -> Difference:
    """Say what differs between two tokenizers, and whether B is a safe extension of A.

        result = harness.diff("tiktoken:cl100k_base", "tiktoken:o200k_base", "ko_wiki")
        print(result.shared, result.safe_extension, result.cost.words[0].text)

    Returns:
        A `Difference`. Its `cost` is None unless a corpus was given.
    """
    chosen = [candidate(spec) for spec in request.tokenizers]
    require_loaded(chosen, "diff")
    a, b = (one.loaded() for one in chosen)
    result = compare_vocabularies(a, b)
    return replace(result, cost=_cost_changes(request, chosen, a, b)) if request.corpus else result


def _cost_changes(
    request: DiffRequest, chosen: Sequence[Candidate], a: Tokenizer, b: Tokenizer
) -> CostChanges:
    with Study.open(request, chosen) as study:
        bench, shards, found = study.bench, study.dataset.parts["all"], costs.Findings()
        handles = [handle_of(bench, one) for one in chosen]
        fingerprints = [bench.ask(tasks.describe, handle, {}).fingerprint for handle in handles]
        first, second = (for_shards(bench, handle) for handle in handles)
        finding = partial(costs.find_changes, first, second)
        counts: Counter[str] = Counter()
        # An object stays in this process, and then so does the work.
        row = next((one.spec.text for one in chosen if one.is_object), "diff")
        with bench.showing("Comparing", 2 * study.dataset.size("all")):
            for findings in bench.over_shards(finding, shards, row):
                found.add(findings)
            counting = partial(costs.count_proposed, frozenset(word.text for word in found.words))
            for counted in bench.over_shards(counting, shards, row):
                counts.update(counted)
    words = costs.largest((replace(w, count=counts[w.text]) for w in found.words), costs.LISTED)
    notes = [*spot_check_notes("A", found.checks_a), *spot_check_notes("B", found.checks_b)]
    return CostChanges(
        **study.record(fingerprints, notes),
        complete=True,
        tokens_a=found.sums["tokens_a"],
        tokens_b=found.sums["tokens_b"],
        cheaper=found.sums["cheaper"],
        dearer=found.sums["dearer"],
        documents=tuple(costs.with_pieces(change, a, b) for change in found.documents),
        words=tuple(costs.with_pieces(change, a, b) for change in words),
    )
