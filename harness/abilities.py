"""What the optional methods of adapters and tokenizers return, and the few that have no default.

`Adapter` and `BaseTokenizer` document all the other optional methods, and give each a default.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable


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
        sign = "+" if difference > 0 else "-"
        return f"{terms} {sign} {abs(difference):,}: {self.discrepancy}"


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
    generation_config: Mapping[str, object] = field(default_factory=dict)
    """For a chat model: the whole of generation_config.json."""


class Engine(Protocol):
    """A faster encoder that gives a tokenizer's ids for ordinary text. It serves one thread.

    It may also have `encode`, a quicker `roundtrip` that is used where only the ids are wanted,
    and `normalize(joined)`, which is applied first.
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
