"""What `inspect` returns."""

from dataclasses import dataclass
from typing import Literal

from harness.output.result import Result
from harness.study.record import CorpusResult

Severity = Literal["error", "warning", "info"]
MOST_EXAMPLES = 12


@dataclass(frozen=True)
class Finding:
    """One thing that a check found. docs/inspect.md says what each check counts."""

    check: str
    severity: Severity
    count: int
    message: str
    """What was found, and what it means."""
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class FoundToken:
    """A token that `--find` matched."""

    id: int
    text: str
    special: bool


@dataclass(frozen=True, kw_only=True)
class Inspection(Result):
    """The result of `inspect`. A check that found no fault has no finding."""

    spec: str
    vocab_size: int
    findings: tuple[Finding, ...]
    """Errors first, then warnings, then facts."""
    strict: bool = False
    find: str | None = None
    tokens: tuple[FoundToken, ...] = ()
    """The tokens that `find` matched."""
    notes: tuple[str, ...] = ()
    corpus: CorpusResult | None = None
    """What was read, if a corpus was given."""

    @property
    def errors(self) -> list[Finding]:
        """The findings that lose text, or give a model ids that it should not get."""
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def exit_code(self) -> int:
        return 1 if self.strict and self.errors else 0
