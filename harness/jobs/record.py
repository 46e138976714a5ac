"""The part of a result that says how to repeat it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from harness.hashing import digest_of
from harness.jobs.candidates import Candidate, remarks, versions
from harness.jobs.dataset import Dataset
from harness.jobs.options import command_line
from harness.jobs.results import CorpusSummary
from harness.registry import version_of

_SIGNED = {"seed": "seed", "on": "on", "split": "split", "vocab_size": "size"}


class Record(TypedDict):
    kind: str
    signature: str
    command: str
    settings: Mapping[str, Any]
    versions: Mapping[str, str]
    corpus: CorpusSummary
    notes: tuple[str, ...]


def record(
    kind: str,
    settings: Mapping[str, Any],
    dataset: Dataset,
    chosen: Sequence[Candidate],
    notes: Iterable[str],
    inputs: object,
) -> Record:
    """`inputs` is whatever else decided the figures, such as the tokenizers' fingerprints."""
    libraries = versions(chosen)
    if settings.get("models"):
        libraries["genai-prices"] = version_of("genai-prices")
    fields = {
        "corpus": dataset.summary.hash,
        **{
            short: settings[name]
            for name, short in _SIGNED.items()
            if settings.get(name) is not None
        },
        "setup": digest_of({k: v for k, v in settings.items() if k != "corpus"}, inputs)[:8],
        **libraries,
    }
    return Record(
        kind=kind,
        signature="|".join([kind, *(f"{name}:{value}" for name, value in fields.items())]),
        command=command_line(kind, settings),
        settings=settings,
        versions=libraries,
        corpus=dataset.summary,
        notes=tuple(dict.fromkeys([*dataset.notes, *notes, *remarks(chosen)])),
    )
