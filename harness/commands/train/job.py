"""Train one tokenizer and save it for use elsewhere, with checked exports and a record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from harness.base import progress
from harness.base.option import comma_list, option
from harness.catalog.agreement import RECORD_NAME, checksums
from harness.catalog.kinds import adapter
from harness.commands.train.exports import checked_export, held_out
from harness.commands.train.folder import save_tokenizer
from harness.commands.train.roles import Roles, roles_of
from harness.errors import InputError
from harness.output.blocks import Block, Bullets, Page, Text, scalars
from harness.output.result import page_of
from harness.protocol import Spec
from harness.report import ending
from harness.study.option_groups import SavingOptions, SizedOptions, split_option
from harness.study.options import job
from harness.study.study import CorpusResult, Study
from harness.study.tokenizers import stopped_short
from harness.workers import tasks
from harness.workers.handle import Handle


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
class TrainOptions(SavingOptions, SizedOptions):
    command = "train"
    always_recorded = "vocab_size special export split languages seed max_train_bytes"

    split: str = split_option()
    eos: str | None = option(None, "The special token that ends a text.", "TOKEN")
    bos: str | None = option(None, "The special token that begins a text.", "TOKEN")
    pad: str | None = option(None, "The special token that pads a batch.", "TOKEN")
    chat_template: str | None = option(
        None, "chatml, a Jinja file, or a tokenizer_config.json that holds one.", "chatml|FILE"
    )
    export: list[str] = option(
        None,
        "Also write the tokenizer in these libraries' formats.",
        "tiktoken,hf",
        many=True,
        commas=True,
        convert=comma_list,
    )

    @cached_property
    def roles(self) -> Roles:
        given = {"eos_token": self.eos, "bos_token": self.bos, "pad_token": self.pad}
        return roles_of(given, self.chat_template)

    def reserved(self) -> list[str]:
        return list(dict.fromkeys([*self.special, *self.roles.special]))


@job(TrainOptions)
def train_to(options: TrainOptions) -> Training:
    """Train one tokenizer on a corpus, and save it in a folder in its library's own format.

    Each export is loaded by its real library and must give the same ids on held-out text, or
    nothing is saved. To train on strings in memory and save nothing, use `harness.train`.

        harness.train_to("ko/", "local", "ko_wiki", vocab_size=8000, export="tiktoken,hf")

    Returns:
        A `Training`, which lists the files written.
    """
    given, roles = Handle.of(options.tokenizer), options.roles
    spec = given.spec
    formats = _export_formats(spec, options.export, roles)
    with Study.for_training(options, [given], split=options.split != "none") as study:
        executor, size = study.executor, options.vocab_size or study.default_size()
        handle = study.trainer.train(spec, size)
        reached = executor.call(tasks.size_of, handle)
        files = dict(handle.files or {})
        texts = held_out(study.dataset) if formats else []
        for name in formats:
            with progress.task(f"Checking the {name} export"):
                files |= executor.call(checked_export, handle, name, texts, roles)
    notes = [stopped_short(spec.text, size, reached)] if reached < size else []
    if roles and not options.pad:
        notes.append("Without --pad there is no pad token, so padding=True raises in transformers.")
    result = Training(
        **study.record(study.trainer.hash, notes, vocab_size=size),
        complete=True,
        spec=spec.text,
        requested_size=size,
        vocab_size=reached,
        folder=options.out,
        files=(*files, RECORD_NAME),
        exports=dict.fromkeys(formats, len(texts)),
        special=study.trainer.special,
        sha256=checksums(files),
    )
    return save_tokenizer(result, files, options, [spec.kind, *formats])


def _export_formats(spec: Spec, formats: Sequence[str], roles: Roles) -> list[str]:
    """Check the formats asked for. Roles are kept in the hf export, so they imply it."""
    if not spec.trained:
        raise InputError(f"{spec.text} is loaded, not trained. Name a trainer, such as -t local.")
    possible = adapter(spec.kind).export_formats(spec)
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
    return Page(f"{result.spec}, trained", body, (), ending.ending(result), [scalars(result)])
