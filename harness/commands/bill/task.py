"""The workers' part: one shard of a log, replayed under one tokenizer and chat format."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from harness.base.hashing import keys_of
from harness.chat.conversation import Conversation
from harness.chat.formats import ChatFormat
from harness.chat.prompts import json_line
from harness.chat.replay import ChatRequest, Replay, Replayer
from harness.commands.bill.totals import BillTotals, RatesAndLimits, RowTotals
from harness.corpus.document import Document, ReadLog, Shard
from harness.errors import HarnessError
from harness.measure.meter import Meter
from harness.workers.handle import Handle

_MOST_REASONS = 20
_OWN_SYSTEM = "--system was not added to conversations that have a system prompt of their own"
_ROLES_GUESSED = (
    "Messages with no role were taken to be the user's and the assistant's in turn; give each a "
    '"role" if they are not'
)


@dataclass(frozen=True)
class BillTask:
    """How to replay a log, for all the rows that have one tokenizer, format and factor."""

    format: ChatFormat
    day: date
    replay: Replay
    system: str | None
    terms: Sequence[RatesAndLimits]

    def empty_totals(self) -> BillTotals:
        return BillTotals([RowTotals() for _ in self.terms])

    def count(self, handle: Handle, shard: Shard) -> BillTotals:
        """Replay the conversations of a shard. Any other document is one user message."""
        totals = self.empty_totals()
        meter = handle.meter()
        encode_batch = meter.encoder.for_one_shard()
        replayer = Replayer(meter.tokenizer, self.format, self.day, self.replay, encode_batch)
        for document in shard.documents(ReadLog()):
            try:
                self._count_one(totals, meter, replayer, document)
            except HarnessError as error:
                place = f"{document.path}, line {document.line}"
                raise type(error)(f"It failed on the conversation at {place}: {error}") from error
        return totals

    def _count_one(
        self, totals: BillTotals, meter: Meter, replayer: Replayer, document: Document
    ) -> None:
        # For a section, only the request around the text is rendered.
        text = document.text if document.section is None else "a"
        chat: Conversation = {"messages": [{"role": "user", "content": text}]}
        chat = json.loads(text) if document.conversation else chat
        place = f"{document.path}:{document.line}"
        as_logged = True
        if chat.get("reply_only"):
            totals.left_out["missing request"] += 1
            as_logged = False
        elif self.system is not None and chat["messages"][0]["role"] == "system":
            totals.notes.note(_OWN_SYSTEM, place)
        elif self.system is not None:
            chat["messages"].insert(0, {"role": "system", "content": self.system})
            as_logged = False
        requests = list(replayer.requests(chat))
        if document.section is None:
            self._enter(totals, requests, document.path, document.line, text)
            _note_the_log(totals, chat, requests, place)
            self._enter_paid(totals, chat, requests, as_logged)
        else:
            tokens = len(meter.encode_flat([document.text])[0])
            totals.long_texts[document.path, document.start_line] += tokens
            totals.around_long_text = requests[0]

    def _enter_paid(
        self, totals: BillTotals, chat: Conversation, requests: list[ChatRequest], as_logged: bool
    ) -> None:
        """Enter the log's own usage and, if the requests are `as_logged`, our counts beside it."""
        holders: list[Any] = [*chat["messages"], chat]
        for holder in (holder for holder in holders if "logged" in holder):
            totals.paid.enter(holder["logged"], holder.get("time", chat.get("time")), self.day)
        for request in requests[-1:] if chat.get("one_request") else requests:
            at = len(holders) - 2 if self.replay.once and "logged" not in chat else request.position
            totals.paid.without_usage += "logged" not in holders[at]
        for request in requests if as_logged and not self.replay.once else ():
            if logged := holders[request.position].get("logged"):
                totals.sums.update(
                    requests=1,
                    input_tokens=request.input,
                    output_tokens=request.output,
                    logged_input_tokens=logged["usage"].get("input_tokens", 0),
                    logged_output_tokens=logged["usage"].get("output_tokens", 0),
                )

    def join_sections(self, totals: BillTotals) -> None:
        """Enter each text that came in sections as one request, once all shards are in."""
        if around := totals.around_long_text:
            for (path, line), tokens in totals.long_texts.items():
                parts = around.parts | {"new": round(tokens * self.replay.factor)}
                self._enter(totals, [replace(around, parts=parts)], path, line, str(tokens))

    def _enter(
        self, totals: BillTotals, requests: list[ChatRequest], path: str, line: int, text: str
    ) -> None:
        key = int(keys_of([text])[0])
        for row_totals, terms in zip(totals.rows, self.terms, strict=True):
            row_totals.enter(requests, terms, path, line, key)
        totals.sums["unanswered"] += not requests[-1].answered
        for reason in sorted({reason for request in requests for reason in request.estimates}):
            # A template's refusal may quote the message, and so differ every time.
            known = totals.estimates.counts
            fits = reason in known or len(known) < _MOST_REASONS
            totals.estimates.note(reason if fits else "There are other reasons", f"{path}:{line}")
        for remark in {remark for request in requests for remark in request.remarks}:
            totals.remarks.note(remark, f"{path}:{line}")


def _note_the_log(
    totals: BillTotals, chat: Conversation, requests: list[ChatRequest], place: str
) -> None:
    totals.left_out.update(chat.get("left_out", {}))
    totals.left_out += Counter(
        {
            "image": sum(len(message.get("pictures", ())) for message in chat["messages"]),
            "response schema": int("schema" in chat.get("settings", {})),
        }
    )
    if chat.get("roles_guessed"):
        totals.notes.note(_ROLES_GUESSED, place)
    if chat.get("one_request") and not chat.get("reply_only"):
        totals.sums.update(single_calls=1, earlier_turns=len(requests) - 1)


@dataclass(frozen=True)
class SentTexts:
    """A shard of whole conversations, with each text of theirs as a document."""

    shard: Shard
    also: Sequence[Document] = ()

    @property
    def size(self) -> int:
        return self.shard.size

    def documents(self, log: ReadLog) -> Iterator[Document]:
        yield from self.also
        for document in self.shard.documents(log):
            if not document.conversation:
                yield document
                continue
            for text in filter(None, _texts_in(json.loads(document.text))):
                yield Document(text, document.language, document.path, document.line)


def _texts_in(chat: Conversation) -> Iterator[str]:
    yield from map(json_line, chat.get("tools", ()))
    for message in chat["messages"]:
        yield from (message.get("reasoning_content", ""), "".join(message["content"]))
        for call in message.get("tool_calls", ()):
            yield from call["function"].values()
