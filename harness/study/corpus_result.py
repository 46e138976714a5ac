"""What all results that were measured on a corpus share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from harness.output.result import Result
from harness.study.dataset import CorpusSummary


@dataclass(frozen=True, kw_only=True)
class CorpusResult(Result):
    """A result measured on a corpus, with what it takes to repeat it."""

    signature: str
    command: str
    settings: Mapping[str, Any]
    versions: Mapping[str, str]
    corpus: CorpusSummary
    notes: tuple[str, ...]
    complete: bool
    """False if something that the user named could not be had or run."""
    tokenizer_credits: tuple[str, ...] = ()
    """Where the production tokenizers' files come from, and their licences."""

    @property
    def exit_code(self) -> int:
        return 0 if self.complete else 3
