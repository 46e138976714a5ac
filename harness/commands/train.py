"""Train one tokenizer and save it for use elsewhere, with checked exports and a record."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.base import progress
from harness.base.files import replace_files
from harness.base.option import comma_list, option
from harness.base.out_folder import claimed
from harness.catalog.agreement import RECORD_NAME, checksums
from harness.catalog.kinds import adapter, working_adapters
from harness.errors import InputError
from harness.output.blocks import (
    Block,
    Bullets,
    Page,
    Text,
)
from harness.output.result import page_of
from harness.protocol import Exports, Spec
from harness.study import ending
from harness.study.candidates import candidate, stopped_short
from harness.study.corpus_result import CorpusResult
from harness.study.exporting import checked_export, held_out
from harness.study.option_groups import (
    SavingRequest,
    SizedRequest,
    SplitRequest,
)
from harness.study.request import job
from harness.study.roles import Roles, RolesRequest
from harness.study.study import TrainingStudy
from harness.workers import tasks


@dataclass(frozen=True, kw_only=True)
class Training(CorpusResult):
    """The result of `train_to`, which is also saved as training.json."""

    spec: str
    requested_size: int
    vocab_size: int
    folder: str
    files: tuple[str, ...]
    exports: Mapping[str, int]
    """Each format, with how many held-out texts gave the same ids in its real library."""
    special: tuple[str, ...] = ()
    """The special tokens that were reserved, in the order of their ids."""
    sha256: Mapping[str, str] = field(default_factory=dict)
    """The hash of each file but this record."""


@dataclass(frozen=True, kw_only=True)
class TrainRequest(RolesRequest, SavingRequest, SplitRequest, SizedRequest):
    command = "train"
    always_recorded = "vocab_size special export split languages seed max_train_bytes"

    export: list[str] = option(
        None,
        "Also write the tokenizer in these libraries' formats.",
        "tiktoken,hf",
        many=True,
        commas=True,
        convert=comma_list,
    )


@job(TrainRequest)
def train_to(request: TrainRequest) -> Training:
    """Train one tokenizer on a corpus, and save it in a folder in its library's own format.

    Each export is loaded by its real library and must give the same ids on held-out text, or
    nothing is saved. To train on strings in memory and save nothing, use `harness.train`.

        harness.train_to("ko/", "local", "ko_wiki", vocab_size=8000, export="tiktoken,hf")

    Returns:
        A `Training`, which lists the files written.
    """
    folder, chosen, roles = Path(request.out), candidate(request.tokenizer), request.roles
    spec = chosen.spec
    formats = _export_formats(spec, request.export, roles)
    with TrainingStudy.open(request, [chosen]) as study:
        bench, size = study.bench, request.vocab_size or study.default_size()
        handle = study.trainer.train(spec, size)
        reached = bench.ask(tasks.size_of, handle)
        files = dict(handle.files or {})
        texts = held_out(study.dataset) if formats else []
        for name in formats:
            with progress.task(f"Checking the {name} export"):
                files |= bench.ask(checked_export, handle, name, texts, roles)
    notes = [stopped_short(spec.text, size, reached)] if reached < size else []
    if roles and not request.pad:
        notes.append("Without --pad there is no pad token, so padding=True raises in transformers.")
    result = Training(
        **study.record(study.trainer.hash, notes, vocab_size=size),
        complete=True,
        spec=spec.text,
        requested_size=size,
        vocab_size=reached,
        folder=request.out,
        files=(*files, RECORD_NAME),
        exports=dict.fromkeys(formats, len(texts)),
        special=study.trainer.special,
        sha256=checksums(files),
    )
    # The record does not say where it was saved, so that the folder can be moved or shared.
    files[RECORD_NAME] = replace(result, folder=".").to_json().encode()
    with claimed(folder, request.force):
        replace_files(folder, files, stale=recorded_files(folder))
    notes = [*result.notes, *shadow_note(folder, spec.kind, formats)]
    return replace(result, notes=tuple(notes), command=request.with_out(result.command))


def shadow_note(folder: Path, kind: str, exports: Sequence[str]) -> list[str]:
    """Warn if the user's own files in the folder would be loaded in place of ours."""
    found = next((k for k, one in working_adapters().items() if one.recognises(folder)), kind)
    note = (
        f"{folder} also holds another tokenizer's files, which the bare path would load as "
        f"{found}. Remove them, or load this one as {kind}:{folder}."
    )
    return [note] if found not in (kind, *exports) else []


def _export_formats(spec: Spec, formats: Sequence[str], roles: Roles) -> list[str]:
    """Check the formats asked for. Roles are kept in the hf export, so they imply it."""
    if not spec.trained:
        raise InputError(f"{spec.text} is loaded, not trained. Name a trainer, such as -t local.")
    exporter = adapter(spec.kind)
    possible = exporter.export_formats(spec) if isinstance(exporter, Exports) else ()
    for name in formats:
        if name not in possible:
            way_out = "Leave --export out, or train a byte-level local, hf or sentencepiece."
            raise InputError(
                f"{spec.text} cannot be exported as {name}. "
                + (f"--export takes {','.join(possible)}." if possible else way_out)
            )
    if roles and "hf" not in possible:
        raise InputError(
            f"--eos, --bos, --pad and --chat-template are kept in the hf export, which {spec.text} "
            "does not have. Reserve the tokens with --special, or train a byte-level -t local."
        )
    return list(dict.fromkeys([*formats, "hf"] if roles else formats))


def recorded_files(folder: Path) -> list[str]:
    """List the files of an earlier training, which must go so that none is loaded by mistake."""
    try:
        earlier = json.loads((folder / RECORD_NAME).read_bytes())
        return [name for name in earlier["files"] if Path(name).name == name]
    except (OSError, ValueError, KeyError, TypeError):
        return []


@page_of.register
def train_page(result: Training) -> Page:
    used = "all the text" if result.settings["split"] == "none" else "train"
    body: list[Block] = [
        Text(f"Saved {result.spec}, with {result.vocab_size:,} tokens, in {result.folder}.", True),
        Bullets(
            [
                f"The corpus has {ending.split_sizes(result)}; training used {used}.",
                f"Files: {', '.join(result.files)}.",
                *([f"Special tokens: {' '.join(result.special)}"] if result.special else []),
                *(
                    f"The {name} export was loaded by its library, and gave the same ids on "
                    f"{count:,} held-out texts."
                    for name, count in result.exports.items()
                ),
            ]
        ),
    ]
    return Page(
        f"{result.spec}, trained", body, (), ending.ending(result), [ending.scalars(result)]
    )
