"""The tokenizers of a run, each ready to use or with the reason why it is not."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from harness.base.download import in_background
from harness.base.version import VERSION
from harness.catalog.kinds import adapter, expand_group, library_versions, parse_spec
from harness.catalog.production import entry_of
from harness.errors import HarnessError, InputError, StorageError, UnavailableError
from harness.protocol import Spec, Tokenizer
from harness.study.given import GivenTokenizer

DEFAULT_TRAINERS = ("local", "tiktoken", "hf", "sentencepiece")
DEFAULT_TRAINED = (*DEFAULT_TRAINERS, "sentencepiece,preset=library")
DEFAULT_PRETRAINED = ("hf:openai-community/gpt2", "tiktoken:cl100k_base", "tiktoken:o200k_base")


@dataclass(frozen=True)
class Candidate:
    spec: Spec
    fetching: Future[Spec]
    tokenizer: Tokenizer | None = None
    """The object, where a Python caller gave one in place of a spec."""

    @property
    def is_object(self) -> bool:
        return self.tokenizer is not None

    def fetched(self) -> Spec:
        return self.fetching.result()

    def loaded(self) -> Tokenizer:
        """Load the tokenizer in this process."""
        if self.tokenizer is not None:
            return self.tokenizer
        spec = self.fetched()
        return adapter(spec.kind).load(spec)


def candidate(text: str) -> Candidate:
    """Parse a spec, and start its download. Downloads run side by side, so waits don't add up."""
    fetching: Future[Spec] = Future()
    if isinstance(text, GivenTokenizer):
        fetching.set_result(spec := Spec(str(text), "", str(text)))
        return Candidate(spec, fetching, text.tokenizer)
    try:
        spec = parse_spec(text)
    except UnavailableError as error:
        return unavailable(text, error)
    if spec.trained:
        fetching.set_result(spec)
        return Candidate(spec, fetching)
    return Candidate(spec, in_background(partial(adapter(spec.kind).fetch, spec)))


def unavailable(text: str, error: UnavailableError) -> Candidate:
    """Make the candidate of a row that can only say why it has no figures."""
    fetching: Future[Spec] = Future()
    fetching.set_exception(error)
    return Candidate(Spec(text, "", text), fetching)


def candidates(texts: Sequence[str]) -> list[Candidate]:
    return [candidate(text) for text in dict.fromkeys(expand_group(texts))]


def credits(chosen: Sequence[Candidate]) -> tuple[str, ...]:
    """Say where each production tokenizer's files come from, and under what licence."""
    return tuple(dict.fromkeys(entry.credit for one in chosen if (entry := entry_of(one.spec))))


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


def stopped_short(spec: str, requested: int, reached: int) -> str:
    return (
        f"{spec} reached {reached:,} of the {requested:,} tokens asked for, its maximum on this "
        "text with these settings: no pair or piece is left to add."
    )
