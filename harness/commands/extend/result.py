"""What `extend` returns. The names of the fields are those of the JSON."""

from dataclasses import dataclass

from harness.study.corpus_result import CorpusResult


@dataclass(frozen=True)
class TokenChange:
    """The tokens that one language's held-out text takes, before and after."""

    text: str
    """The part of the corpus, or the name of the aligned text."""
    language: str
    before: int
    after: int


@dataclass(frozen=True, kw_only=True)
class Extension(CorpusResult):
    """The result of `extend`, which is also saved as training.json."""

    spec: str
    scripts: tuple[str, ...]
    added: int
    first_new_id: int
    vocab_size: int
    parameters_added: int | None
    changes: tuple[TokenChange, ...]
    checked_texts: int
    """How many held-out texts gave the same ids in `tokenizers` and `AutoTokenizer`."""
    folder: str
    files: tuple[str, ...]
