"""The optional abilities of adapters and tokenizers, as protocols to check a class against.

A class that has an ability's methods has the ability, and need not inherit from it. `Adapter` and
`BaseTokenizer` document those methods and give each a default, apart from the last three here.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

if TYPE_CHECKING:
    from harness.protocol import Spec, Tokenizer


@dataclass(frozen=True)
class Limits:
    """The smallest vocabulary that a trainer can make from a text, and why."""

    minimum: int
    parts: Mapping[str, int]
    """What the minimum is expected to be made of, such as `{"bytes": 256, "special": 2}`."""
    below: str
    """What the library itself does when it is asked for less than the minimum."""
    above: str
    """What the library itself does when it is asked for more than the text can fill."""
    discrepancy: str | None = None
    """Why the library's minimum is not the sum of the parts."""

    @property
    def explanation(self) -> str:
        """The minimum written as a sum, such as `256 bytes + 2 special`."""
        terms = " + ".join(f"{count:,} {name}" for name, count in self.parts.items() if count)
        difference = self.minimum - sum(self.parts.values())
        if not difference:
            return terms
        return f"{terms} {'+' if difference > 0 else '-'} {abs(difference):,}: {self.discrepancy}"


@dataclass(frozen=True)
class ModelConfig:
    """What a model's own files say about it, beyond its tokenizer."""

    window: int | None = None
    """The context window, in tokens."""
    chat_templates: Mapping[str, str] = field(default_factory=dict)
    """Jinja sources by name: `default`, and sometimes others such as `tool_use`."""
    named_tokens: Mapping[str, str] = field(default_factory=dict)
    """The variables that templates use, such as `{"bos_token": "<s>"}`."""
    tokenizer_config: Mapping[str, object] = field(default_factory=dict)
    """The whole of tokenizer_config.json."""
    framing_tokens: int = 0
    """How many tokens, such as BOS and EOS, go around each text. They take part of the window."""
    adds_bos: bool = False
    """Whether the model expects its BOS before each text."""
    embedding_rows: int | None = None
    """The `vocab_size` of config.json. The model has no embedding for an id from there on."""
    stop_ids: Sequence[int] = ()
    """For a chat model: the ids at which generation stops, where its configs list them."""


class Engine(Protocol):
    """A faster encoder that gives a tokenizer's ids for ordinary text. It serves one thread.

    It may also have `encode`, a quicker `roundtrip` that is used where only the ids are wanted.
    """

    name: str
    """Its name and version, for the report."""
    reserved: Collection[str]
    """A text that holds one of these spellings is left to the tokenizer."""
    longest_run: int
    """So is a text with a longer run of spaces, or of other characters."""

    def roundtrip(self, joined: bytes) -> tuple[Any, Any, bytes]:
        """Encode UTF-8 texts that are joined by NUL, and decode them again.

        Returns:
            An int64 array of all the ids, one of each text's number of ids, and the decoded
            texts, again joined by NUL.
        """


# Abilities of an adapter.


@runtime_checkable
class KnowsLimits(Protocol):
    """An adapter that knows its smallest vocabulary."""

    def limits(self, spec: "Spec", texts: Sequence[str], special: Sequence[str]) -> Limits: ...


@runtime_checkable
class HasRecipe(Protocol):
    """An adapter that can list a trainer's settings."""

    def recipe(self, spec: "Spec") -> Mapping[str, str]: ...


@runtime_checkable
class NeedsAlignedText(Protocol):
    """An adapter whose trainer can be steered by aligned text."""

    def needs_aligned_text(self, spec: "Spec") -> bool: ...


@runtime_checkable
class Cuts(Protocol):
    """An adapter that can shrink a trained tokenizer."""

    def can_cut(self, spec: "Spec") -> bool: ...
    def cut(self, trained: "Tokenizer", vocab_size: int) -> "Tokenizer": ...


@runtime_checkable
class Exports(Protocol):
    """An adapter that can write other libraries' formats."""

    def export_formats(self, spec: "Spec") -> Sequence[str]: ...
    def export(self, trained: "Tokenizer", format: str, folder: Path) -> Sequence[str]: ...


@runtime_checkable
class AddsTokens(Protocol):
    """An adapter whose tokenizers can hold added tokens that are not special."""

    def as_added(self, trained: "Tokenizer", tokens: Sequence[str]) -> "Tokenizer": ...


@runtime_checkable
class KnowsModels(Protocol):
    """An adapter that knows which tokenizer a hosted model uses."""

    def source_for_model(self, model: str) -> tuple[str, bool] | None: ...


@runtime_checkable
class ReadsConfig(Protocol):
    """An adapter that can read the configs that come with a tokenizer."""

    def model_config(self, spec: "Spec") -> ModelConfig: ...


# Abilities of a tokenizer.


@runtime_checkable
class HasSpecial(Protocol):
    """A tokenizer that has special tokens, and can encode them when asked to."""

    @property
    def special_tokens(self) -> Mapping[str, int]: ...
    def encode(self, text: str, allow_special: bool = False) -> list[int]: ...


@runtime_checkable
class EncodesFlat(Protocol):
    """A tokenizer that can encode straight into NumPy arrays."""

    def encode_flat(self, texts: Sequence[str]) -> tuple[Any, Any]: ...


@runtime_checkable
class HasEngine(Protocol):
    """A tokenizer whose ids a faster engine can give."""

    def engine(self) -> Engine | None: ...


@runtime_checkable
class HasGaps(Protocol):
    """A tokenizer whose ids may not be simply 0 to `vocab_size - 1`."""

    def token_ids(self) -> Iterable[int]: ...


@runtime_checkable
class HasLabels(Protocol):
    """A tokenizer whose library has its own way to write a token."""

    def token_label(self, id: int) -> str: ...


@runtime_checkable
class Normalizes(Protocol):
    """A tokenizer that may rewrite text before encoding it."""

    def normalize(self, text: str) -> str: ...


@runtime_checkable
class HasPipeline(Protocol):
    """A tokenizer that can say what it does to text before its vocabulary applies."""

    def pipeline(self) -> Mapping[str, str]: ...


@runtime_checkable
class HasFraming(Protocol):
    """A tokenizer whose library puts tokens such as BOS and EOS around a text."""

    def framing(self) -> tuple[list[int], list[int]] | None: ...


@runtime_checkable
class HasMerges(Protocol):
    """A tokenizer that can list its BPE merges."""

    def merges(self) -> list[tuple[int, int, int]] | None: ...


@runtime_checkable
class HasFiller(Protocol):
    """A tokenizer whose trainer fills a large vocabulary with tokens that no text uses."""

    def size_without_filler(self, texts: Sequence[str]) -> int | None: ...


@runtime_checkable
class ByteLevel(Protocol):
    """A byte-level BPE whose steps can be replayed."""

    def pre_tokens(self, text: str) -> list[bytes] | None: ...
    def merge_rank(self, left: bytes, right: bytes) -> int | None: ...


@runtime_checkable
class OnlyCounts(Protocol):
    """A tokenizer that has this in place of `encode` and `decode`. See `TokenCounter`."""

    def count(self, text: str) -> int: ...


# No default would be right for these, so the harness asks whether a tokenizer has them.


@runtime_checkable
class HasOffsets(Protocol):
    """A tokenizer that can say where each token came from, even when it changes the text."""

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """Return the start and end in `text`, in characters, of each token of `encode(text)`."""


@runtime_checkable
class StreamsOffsets(Protocol):
    """A tokenizer that gives its offsets one by one, since a list of millions is very large."""

    def each_offset(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield what `offsets` lists."""


@runtime_checkable
class CountsMerges(Protocol):
    """A tokenizer that can count its merges, which gives `sweep` a point at every size."""

    def merge_counts(self, texts: Sequence[str]) -> Sequence[int]:
        """Count how often each merge is applied in encoding `texts`, in the order learned."""
