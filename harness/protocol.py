"""The interface between the harness and a tokenizer library.

An `Adapter` turns a `Spec` into a `Tokenizer`. Everything else here is an optional ability: a
class that has an ability's methods has the ability, and need not inherit from it.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

Options = Mapping[str, Sequence[str] | None]
"""The options that a spec may have: each name with its allowed values, or None for any value."""


@dataclass(frozen=True)
class RowOptions:
    """The options that any spec takes. They change its row in a report, not its tokenizer."""

    label: str | None = None
    """The name to show."""
    price: float | None = None
    """Dollars for a million tokens of input."""
    output_price: float | None = None
    """Dollars for a million tokens of output."""
    context: int | None = None
    """The context window, in tokens."""
    model: str | None = None
    """The hosted model whose prices and limits apply."""
    factor: float | None = None
    """The model's tokens for each token of this tokenizer, as the user measured it."""


@dataclass(frozen=True)
class Spec:
    """A request for one tokenizer, written `KIND[:SOURCE][,option=value...]`.

    `local,pattern=none` trains a tokenizer, and `tiktoken:o200k_base` loads one.
    """

    text: str
    """The spec as the user typed it. It names the row in a report."""
    kind: str
    """The name of the adapter's entry point."""
    source: str | None = None
    """The name or path to load. None asks for a tokenizer to be trained."""
    options: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The adapter's own options."""
    row: RowOptions = RowOptions()
    catalogued: bool = False
    """Whether `source` is the name of a production tokenizer, such as `llama-3`."""

    @property
    def trained(self) -> bool:
        """Whether the tokenizer is to be trained in this run, rather than loaded."""
        return self.source is None

    @property
    def origin(self) -> str:
        """`trained` or `pretrained`, as reports write it."""
        return "trained" if self.trained else "pretrained"

    def saved_in(self, folder: object) -> "Spec":
        """Return the spec that loads this tokenizer from a folder that it was saved in."""
        return Spec(self.text, self.kind, str(folder))


@runtime_checkable
class Tokenizer(Protocol):
    """Turns text into token ids and back. `harness.load` and `harness.train` return one.

    Every tokenizer counts the text and nothing else, whatever its library does by default:

        tokenizer = harness.load("tiktoken:o200k_base")
        tokenizer.encode("hello world")  # [24912, 2375]
        tokenizer.decode([24912, 2375])  # "hello world"
    """

    @property
    def name(self) -> str:
        """The spec that made this tokenizer."""

    @property
    def vocab_size(self) -> int:
        """The number of tokens, special and byte tokens included. Unused ids do not count."""

    @property
    def unk_id(self) -> int | None:
        """The id that stands for unknown text, or None if the tokenizer has none."""

    def encode(self, text: str) -> list[int]:
        """Encode a text into token ids.

        No BOS, EOS or padding is added, and nothing is cut off. The spelling of a special token,
        such as `<|endoftext|>`, is encoded as ordinary text, so a document cannot forge one.

        Raises:
            InputError: The text is not a `str`, or holds a lone surrogate.
        """

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        """Encode several texts. This gives the ids of `encode` for each, and is often faster."""

    def decode(self, ids: Sequence[int]) -> str:
        """Decode token ids into text. Special tokens are spelled out.

        This need not give back the text that was encoded: some tokenizers normalise or drop
        characters, and ids that end inside a character give U+FFFD.

        Raises:
            InputError: An id is not in the vocabulary.
        """

    def token_bytes(self, id: int) -> bytes:
        """Return the UTF-8 bytes that a token stands for. They may be part of a character."""

    def save(self, folder: str | Path) -> None:
        """Write files that the spec `KIND:folder` loads again, with the same bytes each time."""


class Adapter:
    """Connects one tokenizer library to the harness.

    Register a subclass in the entry-point group `harness.adapters`; the entry point's name becomes
    the kind in a spec. Only `load` is required. `docs/adapters.md` has a whole example.
    """

    summary: ClassVar[str] = ""
    """One line that describes the kind in listings."""
    libraries: ClassVar[Sequence[str]] = ()
    """The installed packages that results depend on. Their versions go in every report."""
    train_options: ClassVar[Options] = {}
    """The options of a spec that has no source."""
    load_options: ClassVar[Options] = {}
    """The options of a spec that has a source."""
    refused_options: ClassVar[Mapping[str, str]] = {}
    """Options that other trainers take and this one cannot, each with the reason and a way out."""
    slow_trainer: ClassVar[bool] = False
    """Slow trainers start first, so that the others run beside them."""
    precedence: ClassVar[int] = 100
    """When several adapters recognise a path, the one with the lowest number loads it."""

    def load(self, spec: Spec) -> Tokenizer:
        """Load the tokenizer that `spec.source` names, which may be a folder that `save` wrote.

        Raises:
            InputError: The source is damaged, or is not this kind of tokenizer.
            UnavailableError: The source does not exist or cannot be downloaded.
        """
        raise NotImplementedError

    def fetch(self, spec: Spec) -> Spec:
        """Download what `load` needs, before workers start. Return the spec for them to load."""
        return spec

    def check(self, spec: Spec) -> None:
        """Raise InputError for options that make no sense, before any work is done."""

    def recognises(self, path: Path) -> bool:
        """Say whether this adapter loads a file or folder that was given with no kind."""
        return False

    def names(self) -> Sequence[str]:
        """List the sources that load by name, for listings and for suggestions after a typo."""
        return ()

    def remark(self, spec: Spec) -> str | None:
        """Return a note that reports print after the spec, such as `keeps the defaults.`"""
        return None


# Optional abilities of an adapter.


@runtime_checkable
class Trains(Protocol):
    """An adapter that can train a tokenizer, and so accepts a spec with no source."""

    def train(
        self, spec: Spec, texts: Sequence[str], vocab_size: int, special: Sequence[str]
    ) -> Tokenizer:
        """Train a tokenizer.

        Args:
            spec: The spec, whose options are the trainer's settings.
            texts: The training documents.
            vocab_size: The number of tokens wanted, special and byte tokens included. If the
                texts cannot fill it, the result is the largest tokenizer that they give.
            special: The special tokens to reserve.

        Raises:
            SizeError: `vocab_size` is below the trainer's minimum.
        """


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


@runtime_checkable
class KnowsLimits(Protocol):
    """An adapter that knows its smallest vocabulary. `probe` and `sweep` ask for it."""

    def limits(self, spec: Spec, texts: Sequence[str], special: Sequence[str]) -> Limits:
        """Find the limits of training on `texts` with these special tokens."""


@runtime_checkable
class HasRecipe(Protocol):
    """An adapter that can list a trainer's settings, so that reports can say why rows differ."""

    def recipe(self, spec: Spec) -> Mapping[str, str]:
        """List the settings in force for a spec with no source, defaults included.

        A key and its values mean the same for every adapter that has that key. All have `trainer`,
        `method`, `pattern`, `digits` and `normalize`; "none" stands for an option that is off.
        """


@runtime_checkable
class NeedsAlignedText(Protocol):
    """An adapter whose trainer can be steered by aligned text."""

    def needs_aligned_text(self, spec: Spec) -> bool:
        """Say whether `train` reads `texts.aligned`. Premiums then leave those lines out."""


@runtime_checkable
class Cuts(Protocol):
    """An adapter that can shrink a trained tokenizer, so that a sweep trains only once."""

    def can_cut(self, spec: Spec) -> bool:
        """Say whether cutting gives exactly what training would, under this spec's options."""

    def cut(self, trained: Tokenizer, vocab_size: int) -> Tokenizer:
        """Return the tokenizer that training at the smaller size would have given."""


@runtime_checkable
class Exports(Protocol):
    """An adapter that can write other libraries' formats, for `train --export`."""

    def export_formats(self, spec: Spec) -> Sequence[str]:
        """List the formats that can hold a tokenizer trained with this spec."""

    def export(self, trained: Tokenizer, format: str, folder: Path) -> Sequence[str]:
        """Write the files. Return the kinds that must load them and give the same ids."""


@runtime_checkable
class KnowsModels(Protocol):
    """An adapter that knows which tokenizer a hosted model uses, for `--model`."""

    def source_for_model(self, model: str) -> tuple[str, bool] | None:
        """Find a model's tokenizer.

        Returns:
            The source to load, and True if the whole name is known or False if only its start is.
            None if the model is unknown.
        """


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


@runtime_checkable
class ReadsConfig(Protocol):
    """An adapter that can read the configs that come with a tokenizer."""

    def model_config(self, spec: Spec) -> ModelConfig:
        """Read the config of a spec as it was typed, not as `fetch` returned it."""


# Optional abilities of a tokenizer.


@runtime_checkable
class HasSpecial(Protocol):
    """A tokenizer that has special tokens, and can encode them when asked to."""

    @property
    def special_tokens(self) -> Mapping[str, int]:
        """The spelling of each special token, with its id."""

    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        """Encode a text. With `allow_special`, the spelling of a special token gives its id."""


@runtime_checkable
class EncodesFlat(Protocol):
    """A tokenizer that can encode straight into NumPy arrays, which makes counting quicker."""

    def encode_flat(self, texts: Sequence[str]) -> tuple[Any, Any]:
        """Return one array of all the ids of `encode_batch`, and one of each text's number."""


class Engine(Protocol):
    """A faster encoder that gives a tokenizer's ids for ordinary text. It serves one thread."""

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


@runtime_checkable
class HasEngine(Protocol):
    """A tokenizer that a faster engine can stand in for, when there is much text to count."""

    def engine(self) -> Engine | None:
        """Load a new engine. Return None unless tests prove it equal on this kind of pipeline."""


@runtime_checkable
class HasGaps(Protocol):
    """A tokenizer whose ids may not be simply 0 to `vocab_size - 1`."""

    def token_ids(self) -> Iterable[int]:
        """Return every id that has a token, in any order."""


@runtime_checkable
class HasLabels(Protocol):
    """A tokenizer whose library has its own way to write a token."""

    def token_label(self, id: int) -> str:
        """Return the token as its library writes it, marks such as `##` and `</w>` included."""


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
class Normalizes(Protocol):
    """A tokenizer that may rewrite text before encoding it. Reports use this to explain loss."""

    def normalize(self, text: str) -> str:
        """Return the text as the tokenizer rewrites it, for example in lower case or NFKC."""


@runtime_checkable
class HasPipeline(Protocol):
    """A tokenizer that can say what it does to text before its vocabulary applies, for `diff`."""

    def pipeline(self) -> Mapping[str, str]:
        """Describe the `pattern` and the `normalize` step, in words that every kind shares."""


@runtime_checkable
class HasMerges(Protocol):
    """A tokenizer that can list its BPE merges."""

    def merges(self) -> list[tuple[int, int, int]] | None:
        """Return the ids (left, right, result) of each merge, in the order learned.

        A token that no merge can make has -1 for both parts. The result is None if the
        tokenizer cannot list merges, as with a Unigram model.
        """


@runtime_checkable
class HasFiller(Protocol):
    """A tokenizer whose trainer fills a large vocabulary with tokens that no text uses."""

    def size_without_filler(self, texts: Sequence[str]) -> int | None:
        """Return the size past which `texts` use none of the added tokens, or None if unknown."""


@runtime_checkable
class CountsMerges(Protocol):
    """A tokenizer that can count its merges, which gives `sweep` a point at every size."""

    def merge_counts(self, texts: Sequence[str]) -> Sequence[int]:
        """Count how often each merge is applied in encoding `texts`, in the order learned."""


@runtime_checkable
class ByteLevel(Protocol):
    """A byte-level BPE whose steps can be replayed, for `explain --show-merges`."""

    def pre_tokens(self, text: str) -> list[bytes] | None:
        """Split a text into the parts merged separately. None if this is no byte-level BPE."""

    def merge_rank(self, left: bytes, right: bytes) -> int | None:
        """Return the rank of two tokens' merge, or None if they have none. Lowest goes first."""
