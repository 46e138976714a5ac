"""The options of `bill`, and reading a log as whole conversations."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from harness.base.option import amount, option
from harness.corpus.gather import Gathered
from harness.corpus.io.read_options import ReadOptions, WholeChatOptions
from harness.corpus.memory import IN_MEMORY
from harness.corpus.memory_chats import gather_chats, held_chats
from harness.corpus.parallel import Parallel
from harness.corpus.plan import read_text
from harness.errors import InputError
from harness.study.engines import BulkRequest
from harness.study.option_groups import SeededRequest
from harness.study.priced_request import PricedRequest
from harness.study.study import Study

_MOST = 10**12


@dataclass(frozen=True, kw_only=True)
class BillRequest(BulkRequest, PricedRequest, SeededRequest):
    command = "bill"
    always_recorded = "models price_date seed"

    per_month: int | None = option(
        None, "Scale the mean conversation to this many a month.", "N", parse=amount
    )
    prompt_cache: bool = option(
        False, "Bill what a conversation has already sent at the cached rate: the best case."
    )
    system: str | None = option(
        None, "A file with the system prompt for each conversation that has none.", "FILE"
    )
    output_tokens: int = option(
        0, "The length of each reply that the log does not have. Default: 0.", "N", parse=amount
    )
    once: bool = option(False, "Count each conversation whole and once, as fine-tuning does.")
    last_only: bool = option(
        False, "Count only each conversation's last request, for a log with a record a call."
    )
    conversations: list[str] | None = option(
        None,
        "Conversations in memory, in place of a corpus: lists of messages, or records that hold "
        "them.",
        convert=lambda given: None if given is None else held_chats(given),
        recorded=False,
        python_only=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.per_month is not None and not 0 < self.per_month <= _MOST:
            raise InputError(
                f"--per-month cannot be {self.per_month}. Give conversations, such as 50k."
            )
        if not 0 <= self.output_tokens <= _MOST // 10**5:
            raise InputError(
                f"--output-tokens cannot be {self.output_tokens}. Give a reply's length, as in 300."
            )
        if self.once and (self.last_only or self.prompt_cache or self.output_tokens):
            raise InputError(
                "--once sends no requests and gets no replies, so it does not go with --last-only, "
                "--prompt-cache or --output-tokens. Leave one out."
            )

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        """Conversations may also come as `texts`."""
        texts = keywords.get("texts")
        is_stream = isinstance(texts, Iterable) and not isinstance(texts, str | bytes | Mapping)
        if is_stream and not hasattr(texts, "columns") and keywords.get("conversations") is None:
            keywords["texts"] = items = list(keywords["texts"])
            if any(isinstance(item, list | tuple | Mapping) for item in items):
                keywords["conversations"] = keywords.pop("texts")
        if keywords.get("conversations") is not None:
            if keywords.get("corpus") is not None or keywords.get("texts") is not None:
                raise InputError("Give only one of a corpus, texts= and conversations=.")
            keywords["corpus"] = IN_MEMORY
        return super().of(**keywords)

    @classmethod
    def replayable(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        """A model decides the format as well as the tokenizer, so a baseline keeps its models."""
        return super().replayable(settings) | {"models": settings.get("models")}


class BillStudy(Study):
    """A study in which each conversation is one document."""

    request: BillRequest
    system: str | None = None
    """The text of `--system`."""

    def _read(self) -> None:
        request, bench = self.request, self.bench
        bench.read_options = given = WholeChatOptions(**request.reading)
        notes = []
        if request.system is not None:
            options = ReadOptions(normalize=given.normalize, keep_newlines=given.keep_newlines)
            self.system, log = read_text(request.system, options, bench.scratch)
            if not self.system.strip():
                raise InputError(f"{request.system} is empty. Give --system a file with a prompt.")
            notes = log.notes()
        self.system_notes = notes
        super()._read()

    def _gather(self, aligned: Parallel | None = None) -> Gathered:
        if self.request.conversations is None:
            return super()._gather(aligned)
        return gather_chats(self.request.conversations, self.bench.read_options)
