"""What a tokenizer and an adapter must do, and what they may."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol, runtime_checkable

from harness.spec import Spec

Options = Mapping[str, Sequence[str] | None]
"""Each option's name, with the values that it takes, or None for any."""


@runtime_checkable
class Tokenizer(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def vocab_size(self) -> int:
        """How many tokens there are, special and byte tokens included."""

    @property
    def unk_id(self) -> int | None: ...

    def encode(self, text: str) -> list[int]:
        """No BOS, EOS, padding or truncation; the text of a special token is ordinary text."""

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]: ...

    def decode(self, ids: Sequence[int]) -> str: ...

    def token_bytes(self, id: int) -> bytes:
        """The text that a token stands for, which may be part of a character."""

    def save(self, folder: str | Path) -> None:
        """Write files that the spec `KIND:folder` loads again."""


class Adapter:
    """One library. Register a subclass in the entry-point group `harness.adapters`."""

    summary: ClassVar[str] = ""
    libraries: ClassVar[Sequence[str]] = ()
    """Distributions whose versions decide the results."""
    train_options: ClassVar[Options] = {}
    load_options: ClassVar[Options] = {}
    slow_trainer: ClassVar[bool] = False
    """Slow trainers start first, so that the others run beside them."""
    precedence: ClassVar[int] = 100
    """Lower is asked first whether it recognises a bare path."""

    def load(self, spec: Spec) -> Tokenizer:
        raise NotImplementedError

    def fetch(self, spec: Spec) -> Spec:
        """Download what `load` will need, once. Workers load the spec that this gives."""
        return spec

    def check(self, spec: Spec) -> None:
        """Raise InputError for options that make no sense, before any work is done."""

    def recognises(self, path: Path) -> bool:
        return False

    def names(self) -> Sequence[str]:
        """Sources that load by name."""
        return ()

    def remark(self, spec: Spec) -> str | None:
        """What a reader of the report must know about this row."""
        return None


# Optional abilities of an adapter.


@runtime_checkable
class Trains(Protocol):
    def train(
        self, spec: Spec, texts: Sequence[str], vocab_size: int, special: Sequence[str]
    ) -> Tokenizer:
        """Raise SizeError below the minimum; above the maximum, give the largest there is."""


@dataclass(frozen=True)
class Limits:
    minimum: int
    parts: Mapping[str, int]
    """What the minimum is expected to be made of."""
    below: str
    above: str
    """What the library itself does past each end."""
    discrepancy: str | None = None
    """Why the library's minimum is not the sum of the parts."""

    @property
    def explanation(self) -> str:
        terms = " + ".join(f"{count:,} {name}" for name, count in self.parts.items() if count)
        difference = self.minimum - sum(self.parts.values())
        if not difference:
            return terms
        return f"{terms} {'+' if difference > 0 else '-'} {abs(difference):,}: {self.discrepancy}"


@runtime_checkable
class KnowsLimits(Protocol):
    def limits(self, spec: Spec, texts: Sequence[str], special: Sequence[str]) -> Limits: ...


@runtime_checkable
class Cuts(Protocol):
    def can_cut(self, spec: Spec) -> bool: ...

    def cut(self, trained: Tokenizer, vocab_size: int) -> Tokenizer:
        """What training at the smaller size would have given."""


@runtime_checkable
class Exports(Protocol):
    def export_formats(self, spec: Spec) -> Sequence[str]: ...

    def export(self, trained: Tokenizer, format: str, folder: Path) -> Sequence[str]:
        """Write the files, and name the kinds that must load them and give the same ids."""


@runtime_checkable
class KnowsModels(Protocol):
    def source_for_model(self, model: str) -> tuple[str, bool] | None:
        """A hosted model's tokenizer, and whether the name is known exactly or by prefix only."""


# Optional abilities of a tokenizer.


@runtime_checkable
class HasSpecial(Protocol):
    @property
    def special_tokens(self) -> Mapping[str, int]: ...

    def encode(self, text: str, allow_special: bool = False) -> list[int]: ...


@runtime_checkable
class HasGaps(Protocol):
    def token_ids(self) -> Iterable[int]:
        """Every id, where they are not simply 0 to vocab_size - 1."""


@runtime_checkable
class HasLabels(Protocol):
    def token_label(self, id: int) -> str:
        """The token as its library writes it, marks such as `##` and `</w>` included."""


@runtime_checkable
class HasOffsets(Protocol):
    def offsets(self, text: str) -> list[tuple[int, int]]:
        """For each token of `encode(text)`, the characters that it came from."""


@runtime_checkable
class Normalizes(Protocol):
    def normalize(self, text: str) -> str: ...


@runtime_checkable
class HasMerges(Protocol):
    def merges(self) -> list[tuple[int, int, int]] | None:
        """(left, right, result) in the order learned; -1 for the parts of an unreachable token."""


@runtime_checkable
class HasFiller(Protocol):
    def size_without_filler(self, texts: Sequence[str]) -> int | None:
        """The size past which the trainer adds only pieces that its text never uses."""


@runtime_checkable
class CountsMerges(Protocol):
    def merge_counts(self, texts: Sequence[str]) -> Sequence[int]:
        """How often each merge fires."""


@runtime_checkable
class ByteLevel(Protocol):
    def pre_tokens(self, text: str) -> list[bytes] | None:
        """The pieces that are merged separately, or None if this one is no byte-level BPE."""

    def merge_rank(self, left: bytes, right: bytes) -> int | None: ...
