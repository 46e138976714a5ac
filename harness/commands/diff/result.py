"""What `diff` returns."""

from collections.abc import Mapping
from dataclasses import dataclass

from harness.measure.pieces import Piece
from harness.output.result import Result
from harness.study.record import CorpusResult


@dataclass(frozen=True)
class Side:
    """One of the two tokenizers."""

    spec: str
    vocab_size: int
    special: Mapping[str, int]
    pattern: str | None
    """None, like `normalize`, where the tokenizer does not say."""
    normalize: str | None


@dataclass(frozen=True)
class Change:
    """A word or a document whose cost changed."""

    text: str
    """The word; or, with `--excerpts`, the stretch of the document that changed most."""
    place: str | None
    """A document's file and line."""
    count: int
    """How often the word occurs; 1 for a document."""
    tokens_a: int
    tokens_b: int
    pieces_a: tuple[Piece, ...] = ()
    pieces_b: tuple[Piece, ...] = ()

    @property
    def weight(self) -> int:
        """How many tokens of the corpus's total it adds or saves."""
        return abs(self.tokens_b - self.tokens_a) * self.count


@dataclass(frozen=True, kw_only=True)
class CostChanges(CorpusResult):
    """What a corpus costs under each tokenizer."""

    tokens_a: int
    tokens_b: int
    cheaper: int
    """The number of documents that take fewer tokens under B."""
    dearer: int
    """The number that take more tokens under B."""
    documents: tuple[Change, ...]
    words: tuple[Change, ...]


@dataclass(frozen=True, kw_only=True)
class Difference(Result):
    """The result of `diff`. Tokens are counted by their bytes, special ones included."""

    a: Side
    b: Side
    shared: int
    only_a: int
    only_b: int
    moved: int
    """How many of the shared tokens have another id in B."""
    examples: Mapping[str, tuple[str, ...]]
    """The first few tokens of `only_a`, `only_b` and `moved`."""
    safe_extension: bool
    """Whether B only adds to A, so that a model trained with A can go on with B."""
    obstacles: tuple[str, ...]
    """Why B is not a safe extension."""
    trimmed: bool
    """Whether B has only some of A's tokens, and no other pattern or normaliser."""
    cost: CostChanges | None = None
