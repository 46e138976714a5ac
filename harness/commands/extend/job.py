"""Learn new tokens on the train part, check the result in the real libraries, and save it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import Field, dataclass, replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from harness.base import progress
from harness.base.files import replace_files
from harness.base.option import amount, comma_list, option
from harness.base.out_folder import claimed
from harness.bpe.methods.grouped_text import grouped
from harness.bpe.methods.scripts import main_scripts, script_codes, script_name
from harness.catalog.agreement import RECORD_NAME
from harness.commands.extend.result import Extension, TokenChange
from harness.commands.train import recorded_files, shadow_note
from harness.corpus.document import Shard
from harness.errors import InputError
from harness.protocol import Spec
from harness.study.candidates import candidate
from harness.study.exporting import held_out
from harness.study.measuring import for_shards, handle_of
from harness.study.option_groups import HeldOutRequest, PremiumRequest, SavingRequest
from harness.study.request import job
from harness.study.study import TrainingStudy
from harness.workers import tasks
from harness.workers.handle import Handle


@dataclass(frozen=True, kw_only=True)
class ExtendRequest(SavingRequest, PremiumRequest, HeldOutRequest):
    """The options of `extend`."""

    command = "extend"
    always_recorded = "add seed"

    add: int = option(2000, "How many tokens to add.", "N", parse=amount)
    script: list[str] = option(
        None,
        "Keep new tokens to these scripts, such as Hangul. Default: the corpus's main ones.",
        "A,B",
        many=True,
        commas=True,
        convert=comma_list,
    )
    dim: int | None = option(None, "The model's width, to count the parameters added.", "N")
    untied: bool = option(False, "The model has separate input and output embeddings.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in (("add", self.add), ("dim", self.dim)):
            if value is not None and value < 1:
                raise InputError(f"--{name} cannot be {value}. Give 1 or more.")
        script_codes(self.script)

    @classmethod
    def options(cls) -> dict[str, Field[Any]]:
        return {name: one for name, one in super().options().items() if name != "special"}


@job(ExtendRequest)
def extend(request: ExtendRequest) -> Extension:
    """Add tokens to a byte-level BPE, so that the corpus's language takes fewer of them.

    Every old id, the special tokens and the chat template stay, and no text gets more tokens than
    before. The folder opens with `AutoTokenizer`, and its new_tokens.json gives the old ids that
    spell each new token.

        harness.extend("smol-ko/", "HuggingFaceTB/SmolLM2-135M-Instruct", "ko_wiki", add=2000)

    Returns:
        An `Extension`, with each language's held-out tokens before and after.
    """
    extended_files = resolve_name("harness.adapters.extension:extended_files")
    folder, chosen = Path(request.out), candidate(request.tokenizer)
    if chosen.spec.trained or chosen.is_object:
        raise InputError(
            "`harness extend` needs the files of the tokenizer to extend. Give -t its folder or "
            "its name, such as -t qwen3."
        )
    chosen.fetched()
    with TrainingStudy.open(request, [chosen]) as study:
        bench, texts, base = study.bench, study.trainer.texts, handle_of(study.bench, chosen)
        scripts = script_codes(request.script) or main_scripts(texts)
        groups = grouped(zip(texts, texts.languages, texts.groups, strict=True)).languages[0]
        checks = [document.text for document in held_out(study.dataset)]
        work = partial(extended_files, chosen.spec, groups, scripts, request.add, checks)
        with progress.task(f"Extending {chosen.spec.text}"):
            files, new_ids, size = bench.ask(lambda handle: work(handle.open()), base)
        after = Handle(Spec(request.out, "hf", request.out), files, bench.scratch)
        changes = tuple(_changes(study, base, after))
        fingerprint = bench.ask(tasks.describe, base, {}).fingerprint
    notes = []
    if len(new_ids) < request.add:
        notes.append(
            f"Only {len(new_ids):,} of the {request.add:,} tokens asked for could be added: no "
            "pair is left in these scripts. More text would give more."
        )
    result = Extension(
        **study.record([study.trainer.hash, fingerprint], notes),
        complete=not study.aligned.missing,
        spec=chosen.spec.text,
        scripts=tuple(map(script_name, scripts)),
        added=len(new_ids),
        first_new_id=new_ids[0],
        vocab_size=size,
        parameters_added=request.dim and len(new_ids) * request.dim * (1 + request.untied),
        changes=changes,
        checked_texts=len(checks),
        folder=request.out,
        files=(*files, RECORD_NAME),
    )
    record = {RECORD_NAME: replace(result, folder=".").to_json().encode()}
    with claimed(folder, request.force):
        replace_files(folder, files | record, stale=recorded_files(folder))
    notes = [*result.notes, *shadow_note(folder, "hf", ())]
    return replace(result, notes=tuple(notes), command=request.with_out(result.command))


def _changes(study: TrainingStudy, before: Handle, after: Handle) -> Iterator[TokenChange]:
    texts = {f"{study.dataset.summary.name}, {study.part}": study.dataset.parts[study.part]}
    if aligned := study.aligned.summary:
        texts[f"{aligned.name} (aligned)"] = study.aligned.shards
    for name, shards in texts.items():
        old, new = (_counts(study, handle, shards) for handle in (before, after))
        for language in sorted({language for language, _ in old}):
            yield TokenChange(name, language, old[language, "tokens"], new[language, "tokens"])


def _counts(
    study: TrainingStudy, handle: Handle, shards: Sequence[Shard]
) -> Counter[tuple[str, str]]:
    task, total = partial(tasks.count, for_shards(study.bench, handle)), Counter[tuple[str, str]]()
    for counts in study.bench.over_shards(task, shards, handle.spec.text):
        total.update(counts)
    return total
