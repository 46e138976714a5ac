"""What `extend` and `trim` share: their options, their run, and most of their result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from harness.base import progress
from harness.base.option import Bounds, comma_list, option
from harness.base.work_cache import Files
from harness.bpe.methods.scripts import script_codes, script_name
from harness.catalog.agreement import RECORD_NAME, checksums
from harness.catalog.foreign import with_ids
from harness.commands.adapt.changes import TokenChange, token_changes
from harness.commands.train.exports import held_out
from harness.commands.train.llama_cpp import LlamaCpp, tried_as_gguf
from harness.corpus.document import Document
from harness.errors import InputError
from harness.protocol import BaseTokenizer, Spec
from harness.study.option_groups import SavingOptions, TrainingOptions, on_option
from harness.study.record import CorpusResult
from harness.study.study import Study, TrainingStudy
from harness.workers import tasks
from harness.workers.handle import Handle

Edit = Callable[[Spec, Sequence[Document], BaseTokenizer], tuple[Files, list[int]]]
"""Changes a tokenizer, and checks it on some documents. It gives the files, and a list of ids."""


@dataclass(frozen=True, kw_only=True)
class AdaptOptions(SavingOptions, TrainingOptions):
    """A command that changes a model's vocabulary."""

    on: str = on_option()
    script: list[str] = option(
        None,
        "The scripts that the vocabulary is for, such as Hangul. Default: the corpus's main ones.",
        "A,B",
        many=True,
        commas=True,
        convert=comma_list,
    )
    dim: int | None = option(
        None, "The model's width, to count the embedding parameters.", "N", bounds=Bounds(least=1)
    )
    untied: bool = option(False, "The model has separate input and output embeddings.")

    def __post_init__(self) -> None:
        super().__post_init__()
        script_codes(self.script)

    def parameters_of(self, tokens: int) -> int | None:
        """Count the embedding parameters of so many tokens, if the model's width is known."""
        matrices = 2 if self.untied else 1
        return tokens * self.dim * matrices if self.dim else None


@dataclass(frozen=True, kw_only=True)
class Adaptation(CorpusResult):
    """A changed vocabulary. The result is also saved beside it, as training.json."""

    spec: str
    scripts: tuple[str, ...]
    base_size: int
    vocab_size: int
    changes: tuple[TokenChange, ...]
    checked_texts: int
    """How many held-out texts gave the same ids in each library that opens the folder."""
    folder: str
    files: tuple[str, ...]
    sha256: Mapping[str, str]
    """The hash of each file but this record."""
    llama_cpp: LlamaCpp | None
    """None for all but a byte-level BPE, since only that needs a pre-tokenizer's name."""


@contextmanager
def study_of_base(options: AdaptOptions) -> Iterator[TrainingStudy]:
    """Read the corpus, once the tokenizer is known to be one that has files and ids."""
    base = Handle.of(options.tokenizer)
    if base.spec.trained or base.is_object:
        raise InputError(
            f"`harness {options.command}` needs the files of the tokenizer to {options.command}. "
            "Give -t its folder or its name, such as -t qwen3."
        )
    with_ids(base.load())
    with Study.for_training(options, [base], on=options.on, premium=True) as study:
        yield study


def adapted(
    study: TrainingStudy, options: AdaptOptions, scripts: Sequence[str], edit: Edit
) -> tuple[Files, list[int], dict[str, Any]]:
    """Run an edit in a worker. Return what it gives, and the fields of an `Adaptation`."""
    (base,) = study.handles
    spec = base.spec
    executor = study.executor
    checks = held_out(study.dataset)
    with progress.task(f"Changing the vocabulary of {spec.text}"):
        files, ids = executor.call(lambda handle: edit(spec, checks, handle.open()), base)
        description = executor.call(tasks.describe, base)
        after = Handle(Spec(options.out, "hf", options.out), files)
        changes = tuple(token_changes(study, base, after))
        fields = {
            **study.record([study.trainer.hash, description.fingerprint]),
            "complete": not study.aligned.missing,
            "spec": spec.text,
            "scripts": tuple(map(script_name, scripts)),
            "base_size": description.vocab_size,
            "changes": changes,
            "checked_texts": len(checks),
            "folder": options.out,
            "files": (*files, RECORD_NAME),
            "sha256": checksums(files),
            "llama_cpp": executor.call(_in_llama_cpp, after, checks),
        }
    return files, ids, fields


def _in_llama_cpp(handle: Handle, checks: Sequence[Document]) -> LlamaCpp | None:
    is_byte_level_bpe = handle.open().pre_tokens("a") is not None
    return tried_as_gguf(handle, checks) if is_byte_level_bpe else None
