"""Groups of options that several commands share. A command's request inherits those it needs."""

from collections.abc import Sequence
from dataclasses import Field, dataclass
from pathlib import Path
from typing import Any

from harness.base.option import amount, as_list, byte_count, option
from harness.base.out_folder import require_free
from harness.base.shell import shell_command
from harness.corpus.mix import mix_terms
from harness.corpus.training_text import check_request
from harness.errors import InputError
from harness.study.given import tokenizer_list
from harness.study.request import Request


@dataclass(frozen=True, kw_only=True)
class SeededRequest(Request):
    seed: int = option(42, "Decides the split, the samples and the intervals.", "N")


@dataclass(frozen=True, kw_only=True)
class AlignedRequest(SeededRequest):
    """A command that can be given aligned text."""

    parallel: list[str] = option(
        None,
        "Aligned text, for the premium and balance=parity: a name, LANG=PATH for each language, "
        "or none.",
        "NAME",
        many=True,
        convert=as_list,
    )
    reference: str = option("en", "The language that premiums are measured against.", "LANG")


@dataclass(frozen=True, kw_only=True)
class PremiumRequest(AlignedRequest):
    """A command that measures what each language costs on aligned text."""


@dataclass(frozen=True, kw_only=True)
class TrainingRequest(AlignedRequest):
    """A command that trains tokenizers."""

    special: Sequence[str] = option(
        (),
        "A special token.",
        "TOKEN",
        many=True,
        convert=lambda tokens: tokens if isinstance(tokens, str) else list(tokens),
    )
    max_train_bytes: int = option(
        100_000_000, "Train on a seeded sample of at most this many bytes.", "N", parse=byte_count
    )
    mix: list[str] = option(
        None,
        "Each language's share of the training bytes, as weights: ko=2,en=1.",
        "LANG=N,...",
        many=True,
        commas=True,
        convert=mix_terms,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_request(None, self.special)
        if self.max_train_bytes < 1:
            raise InputError(
                f"--max-train-bytes cannot be {self.max_train_bytes}. Give a size such as 100M."
            )

    def reserved(self) -> list[str]:
        """List the special tokens that the trainers reserve, in order."""
        return list(self.special)


@dataclass(frozen=True, kw_only=True)
class SizedRequest(TrainingRequest):
    """A command that trains at one vocabulary size."""

    vocab_size: int | None = option(
        None,
        "The whole vocabulary, special and byte tokens included. Default: suits the corpus.",
        "N",
        parse=amount,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_request(self.vocab_size, ())


@dataclass(frozen=True, kw_only=True)
class HeldOutRequest(TrainingRequest):
    """A command that measures what it trained on held-out text."""

    on: str = option("val", "The held-out part to measure.", choices=("val", "test"))


@dataclass(frozen=True, kw_only=True)
class SplitRequest(TrainingRequest):
    """A command that needs no held-out text, and so can train on all of a corpus."""

    split: str = option("train", "Use the train split, or all the text.", choices=("train", "none"))


def only_one(specs: Any) -> str:
    """Take one tokenizer: a spec, a path or an object."""
    if len(specs := tokenizer_list(specs)) != 1:
        raise InputError("This command works with one tokenizer. Give one -t.")
    only: str = specs[0]
    return only


@dataclass(frozen=True, kw_only=True)
class SavingRequest(Request):
    """A command that takes one tokenizer, and writes files of its own into a folder."""

    positional = ("out", "tokenizer", "corpus")

    out: str = option("", "The folder to write to. Required.", "DIR", recorded=False)
    tokenizer: str = option(
        "local",
        "KIND[:SOURCE][,option=value], or a path.",
        "SPEC",
        flags=("--tokenizer", "-t"),
        many=True,
        convert=only_one,
        recorded=False,
    )
    force: bool = option(False, "Write to a folder that already holds files.", recorded=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "tokenizers", [self.tokenizer])
        if not self.out:
            raise InputError("--out is missing or empty. Give it a folder.")
        require_free(Path(self.out), self.force)

    @classmethod
    def options(cls) -> dict[str, Field[Any]]:
        return {name: one for name, one in super().options().items() if name != "tokenizers"}

    def with_out(self, command: str) -> str:
        """Add `--out`, which is not among the recorded settings, to a command line."""
        return f"{command} {shell_command(['--out', self.out])}"
