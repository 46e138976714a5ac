"""The tokenizers of a run, each ready to use or with the reason why it is not."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from harness.download import in_background
from harness.errors import HarnessError, InputError, StorageError, UnavailableError
from harness.registry import adapter, library_versions, parse_spec
from harness.spec import Spec
from harness.version import VERSION

DEFAULT_TRAINERS = ("local", "tiktoken", "hf", "sentencepiece")
DEFAULT_TRAINED = (*DEFAULT_TRAINERS, "sentencepiece,preset=library")
DEFAULT_PRETRAINED = ("hf:openai-community/gpt2", "tiktoken:cl100k_base", "tiktoken:o200k_base")


@dataclass(frozen=True)
class Candidate:
    spec: Spec
    fetching: Future[Spec]

    def fetched(self) -> Spec:
        return self.fetching.result()


def candidate(text: str) -> Candidate:
    """Downloads start at once and side by side, so that offline their waits do not add up."""
    fetching: Future[Spec] = Future()
    try:
        spec = parse_spec(text)
    except UnavailableError as error:
        fetching.set_exception(error)
        return Candidate(Spec(text, "", text), fetching)
    if spec.trained:
        fetching.set_result(spec)
        return Candidate(spec, fetching)
    return Candidate(spec, in_background(partial(adapter(spec.kind).fetch, spec)))


def candidates(texts: Sequence[str]) -> list[Candidate]:
    return [candidate(text) for text in dict.fromkeys(texts)]


def require_loaded(chosen: Sequence[Candidate], command: str) -> None:
    for one in chosen:
        if one.spec.trained:
            raise InputError(
                f"`harness {command}` trains nothing, and {one.spec.text} has no source. Give "
                f"{one.spec.kind}:SOURCE, or make one with `harness train -t {one.spec.kind}`."
            )


def versions(chosen: Sequence[Candidate]) -> dict[str, str]:
    found: dict[str, str] = {}
    for one in chosen:
        if one.spec.kind:
            found |= library_versions(one.spec.kind)
    return {"tokenizer-harness": VERSION, **dict(sorted(found.items()))}


def remarks(chosen: Sequence[Candidate]) -> list[str]:
    known = (one.spec for one in chosen if one.spec.kind)
    return [
        f"{spec.text} {remark}" for spec in known if (remark := adapter(spec.kind).remark(spec))
    ]


def status_of(error: HarnessError) -> str:
    """A row's status. A full disk is no fault of one tokenizer, so it ends the run."""
    if isinstance(error, StorageError):
        raise error
    return "unavailable" if isinstance(error, UnavailableError) else "failed"
