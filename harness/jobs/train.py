"""Train one tokenizer and save it for use elsewhere, with checked exports and a record."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Unpack, cast

from harness import progress
from harness.api import stopped_short
from harness.corpus.document import Document, ReadLog
from harness.corpus.gather import gather
from harness.corpus.named import named_documents
from harness.errors import InputError, RunError
from harness.files import replace_files, scratch_folder
from harness.jobs.candidates import candidate
from harness.jobs.dataset import Dataset, split_corpus
from harness.jobs.options import (
    DEFAULT_SEED,
    DEFAULT_TRAIN_BYTES,
    Names,
    Options,
    as_list,
    comma_list,
    one_of,
)
from harness.jobs.record import record
from harness.jobs.results import CorpusResult
from harness.jobs.trainer import Trainer
from harness.jobs.workbench import workbench
from harness.protocol import Exports
from harness.registry import adapter, working_adapters
from harness.run import tasks
from harness.run.cache import Files, read_folder
from harness.run.handle import Handle
from harness.spec import Spec
from harness.training import check_request, default_size

RECORD_NAME = "training.json"
_MOST_CHECKED_DOCUMENTS = 5000
# Where patterns and regex engines tend to disagree.
_AWKWARD_TEXT = "I'LL pay 1234567 won't  \n\n  x \r\n\ty/z.\n/ é e\u0301 猫 😀 \u3000 "


@dataclass(frozen=True, kw_only=True)
class Training(CorpusResult):
    spec: str
    requested_size: int
    vocab_size: int
    folder: str
    files: tuple[str, ...]
    exports: Mapping[str, int]
    """Each format, with how many held-out texts gave the same ids in its real library."""


def train_to(
    out: str | os.PathLike[str],
    tokenizer: str = "local",
    corpus: Names = "sample",
    *,
    vocab_size: int | None = None,
    special: Sequence[str] = (),
    export: str | Iterable[str] | None = None,
    split: str = "train",
    languages: str | Iterable[str] | None = None,
    seed: int = DEFAULT_SEED,
    max_train_bytes: int = DEFAULT_TRAIN_BYTES,
    force: bool = False,
    **options: Unpack[Options],
) -> Training:
    one_of("--split", split, "train", "none")
    check_request(vocab_size, special)
    if not os.fspath(out):
        raise InputError("--out is empty. Give it a folder.")
    folder, chosen = Path(out), candidate(tokenizer)
    corpus, languages = as_list(corpus) or ["sample"], comma_list(languages)
    spec, formats = chosen.spec, comma_list(export) or []
    _check_exports(spec, formats)
    _check_target(folder, force)
    with workbench(options) as bench:
        gathered = gather(corpus, languages, bench.scratch)
        dataset = split_corpus(bench, gathered, 1, seed, max_train_bytes, split != "none")
        trainer = Trainer(bench, dataset, special)
        size = vocab_size or dataset.catalog_size or default_size(trainer.texts)
        handle = trainer.train(spec, size)
        reached = bench.ask(tasks.size_of, handle)
        files = dict(handle.files or {})
        held_out = _held_out(dataset) if formats else []
        for name in formats:
            with progress.task(f"Checking the {name} export"):
                files |= bench.ask(_checked_export, handle, name, held_out)
    settings = {
        "corpus": corpus,
        "tokenizers": [tokenizer],
        "vocab_size": size,
        "special": list(special),
        "export": formats,
        "split": split,
        "languages": languages,
        "seed": seed,
        "max_train_bytes": max_train_bytes,
        **bench.reading,
    }
    notes = trainer.notes + [stopped_short(tokenizer, size, reached)] * (reached < size)
    result = Training(
        **record("train", settings, dataset, [chosen], notes, trainer.hash),
        complete=True,
        spec=tokenizer,
        requested_size=size,
        vocab_size=reached,
        folder=os.fspath(out),
        files=(*files, RECORD_NAME),
        exports=dict.fromkeys(formats, len(held_out)),
    )
    result = replace(result, command=f"{result.command} --out tokenizer")
    files[RECORD_NAME] = replace(result, folder=".").to_json().encode()
    _check_target(folder, force)
    replace_files(folder, files, stale=_recorded_files(folder))
    return replace(result, notes=(*result.notes, *_shadow_note(folder, spec.kind)))


def _shadow_note(folder: Path, kind: str) -> list[str]:
    """Files that no record lists are the user's, so they stay, even if they would load first."""
    found = next((k for k, one in working_adapters().items() if one.recognises(folder)), kind)
    note = (
        f"{folder} also holds another tokenizer's files, which the bare path would load as "
        f"{found}. Remove them, or load this one as {kind}:{folder}."
    )
    return [note] if found != kind else []


def _check_exports(spec: Spec, formats: Sequence[str]) -> None:
    if not spec.trained:
        raise InputError(f"{spec.text} is loaded, not trained. Name a trainer, such as -t local.")
    exporter = adapter(spec.kind)
    possible = exporter.export_formats(spec) if isinstance(exporter, Exports) else ()
    for name in formats:
        if name not in possible:
            way_out = "Only a byte-level -t local can be; leave --export out."
            raise InputError(
                f"{spec.text} cannot be exported as {name}. "
                + (f"--export takes {','.join(possible)}." if possible else way_out)
            )


def _check_target(folder: Path, force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    if not force and folder.is_dir() and any(folder.glob("*")):
        raise InputError(f"{folder} already holds files. Choose another --out, or add --force.")


def _recorded_files(folder: Path) -> list[str]:
    """An earlier tokenizer's files must not stay behind, to be loaded by mistake."""
    try:
        earlier = json.loads((folder / RECORD_NAME).read_bytes())
        return [name for name in earlier["files"] if Path(name).name == name]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def _held_out(dataset: Dataset) -> list[Document]:
    val = (d for shard in dataset.parts["val"] for d in shard.documents(ReadLog()))
    documents = list(islice(val, _MOST_CHECKED_DOCUMENTS)) or named_documents("sample")
    return [*documents, Document(_AWKWARD_TEXT, "und", "the built-in awkward text")]


def _checked_export(handle: Handle, format: str, documents: Sequence[Document]) -> Files:
    trained, texts = handle.open(), [document.text for document in documents]
    expected = trained.encode_batch(texts)
    with scratch_folder(handle.scratch) as folder:
        for kind in cast(Exports, adapter(handle.spec.kind)).export(trained, format, folder):
            loaded = adapter(kind).load(Spec(kind, kind, str(folder)))
            for document, ours, theirs in zip(
                documents, expected, loaded.encode_batch(texts), strict=True
            ):
                if ours != theirs:
                    raise RunError(
                        f"The {format} export gives other ids in {kind} for {document.path}, line "
                        f"{document.line}, so nothing was saved. Leave {format} out of --export."
                    )
        return read_folder(folder)
