"""Encode a corpus into shards for training."""

import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from harness.base.files import scratch_folder, write_atomically, writing
from harness.base.option import option
from harness.base.out_folder import claimed
from harness.base.text import counted
from harness.catalog.kinds import adapter
from harness.commands.encode.id_files import (
    Assigned,
    Layout,
    PartWriter,
    require_tokens,
    write_runs,
)
from harness.commands.encode.result import EncodedCorpus, IdFile
from harness.corpus.split import PARTS
from harness.errors import InputError, did_you_mean
from harness.measure.audit import ids_of
from harness.measure.spot_check import spot_check_notes
from harness.protocol import HasSpecial, ReadsConfig, Spec, Tokenizer
from harness.study.candidates import candidate, require_loaded
from harness.study.dataset import split_corpus
from harness.study.engines import BulkRequest
from harness.study.measuring import for_shards, handle_of
from harness.study.option_groups import SavingRequest, SeededRequest
from harness.study.request import job
from harness.study.study import Study
from harness.workers import tasks
from harness.workers.handle import Handle

RECORD_NAME = "shards.json"
_USUAL_END_TOKENS = ("<|endoftext|>", "<|end_of_text|>", "<eos>", "</s>")


@dataclass(frozen=True, kw_only=True)
class EncodeRequest(BulkRequest, SavingRequest, SeededRequest):
    command = "encode"
    always_recorded = "eos split seed"

    eos: str | None = option(
        None,
        "The special token that ends each document, or none. Default: the tokenizer's own.",
        "TOKEN",
    )
    split: str = option(
        "train", "Keep train, val and test apart, or write all as train.", choices=("train", "none")
    )
    allow_special: bool = option(False, "Read special tokens' text as those tokens.")


class _SplitStudy(Study):
    """A study whose corpus is split as it is for training, with no train text held in memory."""

    request: EncodeRequest

    def _read(self) -> None:
        request, bench = self.request, self.bench
        gathered = self._gather()
        split = request.split != "none"
        self.dataset = split_corpus(bench, gathered, 1, request.seed, sys.maxsize, split)


@job(EncodeRequest)
def encode_to(request: EncodeRequest) -> EncodedCorpus:
    """Encode a corpus into flat files of ids, which `numpy.memmap` opens.

    The corpus is split as `compare` and `train` split it, and each part has its own files.
    shards.json lists them. It is written last, so a folder that has it is whole.

        result = harness.encode_to("shards/", "tok/", "wiki")
        ids = numpy.memmap("shards/train-00000.bin", result.dtype, "r")

    Returns:
        An `EncodedCorpus`, which lists the files written.
    """
    folder, chosen = Path(request.out), candidate(request.tokenizer)
    require_loaded([chosen], "encode")
    special, largest_id = _special_and_largest(chosen.loaded())
    eos = _end_token(request.eos, chosen.spec, special)
    dtype = np.dtype("<u2" if largest_id < 1 << 16 else "<u4")
    with (
        _SplitStudy.open(request, [chosen]) as study,
        claimed(folder, request.force),
        scratch_folder(folder) as staging,
    ):
        handle = replace(handle_of(study.bench, chosen), allow_special=request.allow_special)
        layout = Layout(staging.absolute(), dtype, special.get(eos or ""))
        found = study.bench.ask(tasks.describe, handle, {})
        size = sum(shard.size for shard, _ in study.dataset.assigned)
        write = partial(_write, study, layout)
        files, counts = study.engines.count(for_shards(study.bench, handle), size, write)
        result = EncodedCorpus(
            **study.record(found.fingerprint, _notes(counts), eos=eos or "none"),
            complete=True,
            spec=chosen.spec.text,
            fingerprint=found.fingerprint,
            vocab_size=found.vocab_size,
            dtype=dtype.name,
            eos=eos,
            eos_id=layout.eos_id,
            folder=".",
            files=tuple(files),
        )
        _publish(result, staging, folder)
    return replace(result, folder=request.out, command=request.with_out(result.command))


def _special_and_largest(tokenizer: Tokenizer) -> tuple[Mapping[str, int], int]:
    special = tokenizer.special_tokens if isinstance(tokenizer, HasSpecial) else {}
    return special, max(ids_of(tokenizer))


def _end_token(given: str | None, spec: Spec, special: Mapping[str, int]) -> str | None:
    if given == "none":
        return None
    token = given
    if token is None and spec.kind and isinstance(reader := adapter(spec.kind), ReadsConfig):
        token = reader.model_config(spec).named_tokens.get("eos_token")
    if token is None:
        token = next((usual for usual in _USUAL_END_TOKENS if usual in special), None)
    if token in special:
        return token
    cause = "names no end token" if token is None else f"has no special token {token!r}"
    way_out = (
        f"Give --eos one of its special tokens ({', '.join(list(special)[:8])})"
        if special
        else "Train it with --eos"
    )
    raise InputError(
        f"{spec.text} {cause}.{did_you_mean(token or '', special)} {way_out}, or give --eos none "
        "to join the documents with nothing between them."
    )


def _write(study: Study, layout: Layout, handle: Handle) -> tuple[list[IdFile], Counter[str]]:
    for stale in layout.folder.glob("*.bin"):  # From a first attempt whose engine differed.
        stale.unlink()
    shards = [Assigned(*pair) for pair in study.dataset.assigned]
    writers = [PartWriter(part, layout) for part in PARTS]
    counts: Counter[str] = Counter()
    task = partial(write_runs, handle, layout)
    with study.bench.showing("Encoding", sum(shard.size for shard in shards)):
        for written in study.bench.over_shards(task, shards, handle.spec.text):
            counts += written.counts
            with writing(layout.folder.parent):
                for part, run in written.runs.items():
                    writers[part].add(run)
    return [file for writer in writers for file in writer.files], counts


def _notes(counts: Counter[str]) -> list[str]:
    notes = spot_check_notes("This tokenizer", counts)
    if counts["unk"]:
        notes.append(f"The shards hold {counted(counts['unk'], 'unk token')}.")
    if counts["messages"]:
        notes.append(
            "Each chat message is a document of its own. No role or chat template is written."
        )
    return notes


def _publish(result: EncodedCorpus, staging: Path, folder: Path) -> None:
    """While the files are moved there is no shards.json, so a stopped run never looks whole."""
    with writing(folder):
        for file in result.files:
            require_tokens(staging / file.path, file.tokens, np.dtype(result.dtype))
        (folder / RECORD_NAME).unlink(missing_ok=True)
        for part in PARTS:
            for earlier in folder.glob(f"{part}-{'[0-9]' * 5}.bin"):
                earlier.unlink()
        for file in result.files:
            (staging / file.path).replace(folder / file.path)
    write_atomically(folder / RECORD_NAME, result.to_json())
