"""The interface between the harness and a tokenizer library.

An `Adapter` turns a `Spec` into a `Tokenizer`. `BaseTokenizer` is the easy way to write one.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

# Plugins import these three from here too.
from harness.abilities import Engine as Engine
from harness.abilities import Limits as Limits
from harness.abilities import ModelConfig as ModelConfig
from harness.base.text import show_bytes
from harness.errors import InputError

SpecOptions = Mapping[str, Sequence[str] | None]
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
    reasoning: int | None = None
    """In a bill, the tokens of reasoning in each reply."""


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
    model: str | None = None
    """The hosted model, if the spec was written as its id, such as `gpt-5`."""
    notes: tuple[str, ...] = ()
    """What a user should know about how that model is counted."""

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

        No BOS, EOS or padding is added, and nothing is truncated. The spelling of a special token,
        such as `<|endoftext|>`, is encoded as ordinary text, so a document cannot inject one.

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


class BaseTokenizer(ABC):
    """A `Tokenizer` with a default for all that is optional. The built-in ones are of this class.

    A subclass sets `name` and `vocab_size`, and writes `encode`, `decode` and `token_bytes`:

    >>> class Bytes(BaseTokenizer):
    ...     name, vocab_size = "bytes", 256
    ...     def encode(self, text, allow_special=False): return list(text.encode())
    ...     def decode(self, ids): return bytes(ids).decode(errors="replace")
    ...     def token_bytes(self, id): return bytes([id])
    >>> Bytes().encode_batch(["a", "é"])
    [[97], [195, 169]]
    """

    name: str
    vocab_size: int
    unk_id: int | None = None
    special_tokens: Mapping[str, int] = {}
    """The spelling of each special token, with its id."""
    added_tokens: Sequence[str] = ()
    """The spellings of the tokens that were added after training, and are not special."""
    truncation: int | None = None
    """The length at which its own library would truncate every text. `encode` never does."""

    @abstractmethod
    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        """Encode a text. With `allow_special`, the spelling of a special token gives its id."""

    @abstractmethod
    def decode(self, ids: Sequence[int]) -> str:
        """Decode token ids into text. Special tokens are spelled out."""

    @abstractmethod
    def token_bytes(self, id: int) -> bytes:
        """Return the UTF-8 bytes that a token stands for. They may be part of a character."""

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        """Encode several texts. Override this if the library has a faster way."""
        return [self.encode(text) for text in texts]

    def encode_flat(self, texts: Sequence[str]) -> tuple[Any, Any]:
        """Return one NumPy array of all the ids of `encode_batch`, and one of each text's count."""
        from harness.base.arrays import flattened

        return flattened(self.encode_batch(list(texts)))

    def engine(self) -> Engine | None:
        """Load a faster engine for large text. Return None unless tests prove it equal."""
        return None

    def save(self, folder: str | Path) -> None:
        """Write files that the spec `KIND:folder` loads again, with the same bytes each time."""
        raise NotImplementedError(f"{self.name} has no `save`, which training and clusters need.")

    def token_ids(self) -> Iterable[int]:
        """Return every id that has a token, in any order."""
        return range(self.vocab_size)

    def token_label(self, id: int) -> str:
        """Return the token as its library writes it, marks such as `##` and `</w>` included."""
        return show_bytes(self.token_bytes(id))

    def normalize(self, text: str) -> str:
        """Return the text as the tokenizer rewrites it. Reports use this to explain loss."""
        return text

    def pipeline(self) -> Mapping[str, str]:
        """Describe the `pattern` and the `normalize` step for `diff`, where they are known."""
        return {}

    def framing(self) -> tuple[list[int], list[int]] | None:
        """Return the ids, such as BOS and EOS, that its library puts before and after a text.

        `encode` never adds them. None means that the tokenizer does not say.
        """
        return None

    def merges(self) -> list[tuple[int, int, int]] | None:
        """Return the ids (left, right, result) of a BPE's merges in the order learned, or None.

        A token that no merge can make has -1 for both parts.
        """
        return None

    def pre_tokens(self, text: str) -> list[bytes] | None:
        """Split a text into the parts merged separately. None if this is no byte-level BPE."""
        return None

    def merge_rank(self, left: bytes, right: bytes) -> int | None:
        """Return the rank of two tokens' merge, or None if they have none. Lowest goes first."""
        return None

    def size_without_filler(self, texts: Sequence[str]) -> int | None:
        """Return the size past which the trainer added only unused tokens, or None if unknown."""
        return self.vocab_size


class TokenCounter(BaseTokenizer):
    """A tokenizer that can say how many tokens a text takes, but has no ids. Claude's is one.

    It gets counts, premiums and prices. Its loss, unk rate and vocabulary stay unknown, and all
    that needs ids raises InputError. A subclass sets `name`, and writes `count`:

    >>> class Words(TokenCounter):
    ...     name = "words"
    ...     def count(self, text): return len(text.split())
    >>> Words().count("tea for two")
    3
    """

    vocab_size: Any = None

    @abstractmethod
    def count(self, text: str) -> int:
        """Count the tokens of the text alone, with no message's frame around it."""

    def possible_cut(self, text: str) -> list[bytes]:
        """Return one way to split the text into `count(text)` tokens, or [] if none is known."""
        return []

    def refusal(self) -> InputError:
        """Make the error for whatever needs ids or a vocabulary."""
        return InputError(
            f"{self.name} only counts tokens: its ids and its vocabulary are not known, and this "
            "needs them. It works in `harness cost`, `compare`, `bill` and `explain`."
        )

    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        raise self.refusal()

    def decode(self, ids: Sequence[int]) -> str:
        raise self.refusal()

    def token_bytes(self, id: int) -> bytes:
        raise self.refusal()

    def token_ids(self) -> Iterable[int]:
        raise self.refusal()


class Adapter:
    """Connects one tokenizer library to the harness.

    Register a subclass in the entry-point group `harness.adapters`; the entry point's name becomes
    the kind in a spec. Only `load` is required. `docs/adapters.md` has an example.
    """

    summary: ClassVar[str] = ""
    """One line that describes the kind in listings."""
    libraries: ClassVar[Sequence[str]] = ()
    """The installed packages that results depend on. Their versions go in every report."""
    train_options: ClassVar[SpecOptions] = {}
    """The options of a spec that has no source."""
    load_options: ClassVar[SpecOptions] = {}
    """The options of a spec that has a source."""
    refused_options: ClassVar[Mapping[str, str]] = {}
    """Options that other trainers take and this one cannot, each with the reason and advice."""
    slow_trainer: ClassVar[bool] = False
    """Slow trainers start first, so that the others run beside them."""
    slow_encoder: ClassVar[bool] = False
    """A slow encoder's text goes to the workers in small parts, even when there is little of it."""
    engine_gain: ClassVar[float | None] = None
    """The seconds that our own engine saves on a megabyte. They decide when it is compiled."""
    notice: ClassVar[str] = ""
    """A sentence that a result prints once, however many of its rows are of this kind."""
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

    def fingerprint(self, spec: Spec) -> object:
        """Identify what `load` gives for a fetched spec, in plain data and without loading it.

        Compiled vocabularies and a slow encoder's counts are cached under it, and `count` shares
        the tokenizer between threads. None asks for neither.
        """
        return None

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

    def model_config(self, spec: Spec) -> ModelConfig:
        """Read the configs that come with a tokenizer. The spec is as typed, not as fetched."""
        return ModelConfig()

    def source_for_model(self, model: str) -> tuple[str, bool] | None:
        """Find a hosted model's tokenizer, for `--model`.

        Returns:
            The source to load, and True if all of the name is known or False if only its start is.
            None if the model is unknown.
        """
        return None

    # The rest is for an adapter that `Trains`.

    def limits(self, spec: Spec, texts: Sequence[str], special: Sequence[str]) -> Limits | None:
        """Find the smallest vocabulary that `texts` allow, for `probe` and `sweep`."""
        return None

    def recipe(self, spec: Spec) -> Mapping[str, str]:
        """List the settings in force, defaults included, so that reports can say why rows differ.

        A key and its values mean the same for every adapter that has that key. All have `trainer`,
        `method`, `pattern`, `digits` and `normalize`; "none" stands for an option that is off.
        """
        return {}

    def needs_aligned_text(self, spec: Spec) -> bool:
        """Say whether `train` reads `texts.aligned`. Premiums then leave those lines out."""
        return False

    def as_added(self, trained: Tokenizer, tokens: Sequence[str]) -> Tokenizer:
        """Turn some special tokens into added ones, which any text that spells them gives."""
        raise InputError(
            f"{trained.name} cannot hold an added token that is not special. Give --special in "
            "place of --token, or train local, hf or sentencepiece."
        )

    def can_cut(self, spec: Spec) -> bool:
        """Say whether `cut` gives exactly what training would. A sweep then trains only once."""
        return False

    def cut(self, trained: Tokenizer, vocab_size: int) -> Tokenizer:
        """Return the tokenizer that training at the smaller size would have given."""
        raise NotImplementedError

    def export_formats(self, spec: Spec) -> Sequence[str]:
        """List the other libraries' formats that can hold a tokenizer trained with this spec."""
        return ()

    def export(self, trained: Tokenizer, format: str, folder: Path) -> Sequence[str]:
        """Write the files. Return the kinds that must load them and give the same ids."""
        raise NotImplementedError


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
