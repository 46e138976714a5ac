"""What every result on a corpus records, so that its run can be repeated."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.base.digest import digest_of
from harness.catalog.kinds import version_of
from harness.corpus.document import Skipped
from harness.corpus.mix_terms import MixShare
from harness.output.result import Result
from harness.study.option_groups import PricedOptions
from harness.study.options import CorpusOptions
from harness.study.tokenizers import credits, versions
from harness.workers.handle import Handle

_SIGNED = {"seed": "seed", "on": "on", "split": "split", "vocab_size": "size"}


@dataclass(frozen=True)
class CorpusSummary:
    """What was read: the documents by part and by language, and the files left out."""

    name: str
    hash: str
    documents: Mapping[str, int]
    languages: Mapping[str, int]
    guessed_languages: tuple[str, ...]
    unit: str | None
    skipped: tuple[Skipped, ...]
    bad_records: int
    credits: tuple[str, ...]
    mix: tuple[MixShare, ...] = ()
    """With `--mix`, each language's share of the text that was trained on."""
    extractors: Mapping[str, str] = field(default_factory=dict)
    """The version of each library that took text out of documents such as PDF."""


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
    """False if something that the user named was not available or failed."""
    tokenizer_credits: tuple[str, ...] = ()
    """Where the production tokenizers' files come from, and their licences."""

    @property
    def exit_code(self) -> int:
        return 0 if self.complete else 3


def record_of(
    options: CorpusOptions,
    summary: CorpusSummary,
    handles: Sequence[Handle],
    inputs: object,
    notes: Iterable[str],
    resolved: Mapping[str, Any],
) -> dict[str, Any]:
    """Do as `Study.record` does, also for a run that needed no tokenizer."""
    settings = options.settings() | dict(resolved)
    libraries = versions(handles) | dict(summary.extractors)
    has_model = any(handle.spec.row.model or handle.spec.model for handle in handles)
    has_prices = settings.get("models") or settings.get("price_date")
    if has_prices or has_model or (isinstance(options, PricedOptions) and not handles):
        libraries["genai-prices"] = version_of("genai-prices")
    return {
        "kind": options.command,
        "signature": _signature(options.command, summary.hash, settings, inputs, libraries),
        "command": options.command_line(settings),
        "settings": settings,
        "versions": libraries,
        "corpus": summary,
        "notes": tuple(dict.fromkeys(notes)),
        "tokenizer_credits": credits(handles),
    }


def _signature(
    kind: str,
    corpus_hash: str,
    settings: Mapping[str, Any],
    inputs: object,
    libraries: Mapping[str, str],
) -> str:
    setup = {name: value for name, value in settings.items() if name != "corpus"}
    signed = {
        "corpus": corpus_hash,
        **{short: settings.get(name) for name, short in _SIGNED.items()},
        "setup": digest_of(setup, inputs)[:8],
        **libraries,
    }
    parts = [f"{name}:{value}" for name, value in signed.items() if value is not None]
    return "|".join([kind, *parts])
