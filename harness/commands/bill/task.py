"""The workers' part: one shard of a log, replayed under one tokenizer and chat format."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import IO, Any

from harness.base.hashing import keys_of
from harness.chat.by_rule import RuleCounter
from harness.chat.by_template import TemplateCounter
from harness.chat.conversation import Conversation
from harness.chat.counted import RequestCounter
from harness.chat.formats import ChatFormat
from harness.chat.prompts import json_line
from harness.chat.replay import ChatRequest, Replay, Replayer, leading_system
from harness.commands.bill.charges import Charges
from harness.commands.bill.options import Terms
from harness.commands.bill.per_request import RequestLine, scratch_line
from harness.commands.bill.totals import BillTotals, Replayed, RowTotals
from harness.corpus.document import Document, ReadLog, Shard
from harness.errors import HarnessError, InputError
from harness.measure.meter import Meter
from harness.usage.times import Period
from harness.workers.handle import Handle

_MOST_REASONS = 20
_OWN_SYSTEM = "--system was not added to conversations that have a system prompt of their own"
_ROLES_GUESSED = (
    "Messages with no role were taken to be the user's and the assistant's in turn; give each a "
    '"role" if they are not'
)


@dataclass(frozen=True, kw_only=True)
class BillTask:
    """How to replay a log, for all the rows that count its requests alike."""

    format: ChatFormat
    rules: Mapping[str, Any]
    """The provider's, from `providers.toml`."""
    day: date
    replay: Replay
    system: str | None
    keep_turns: int | None
    asked: Terms
    rows: Sequence[Charges]
    lists_requests: bool
    period: Period

    def count(self, handle: Handle, shard: Shard) -> BillTotals:
        """Replay the conversations of a shard. Any other document is one user message."""
        totals, meter, heads = self._empty_totals(), handle.meter(), set[int]()
        replayer = Replayer(self._counter(meter), self.replay)
        shortest_cached = min(row.cache_minimum for row in self.rows)
        for number, document in enumerate(shard.documents(ReadLog())):
            try:
                chat = self._replayed(totals, meter, replayer, document, number)
            except (HarnessError, RecursionError) as error:
                is_ours = isinstance(error, HarnessError)
                cause = error if is_ours else InputError("It is nested too deep. Leave it out.")
                place = f"{document.path}, line {document.line}"
                raise type(cause)(f"It failed on the conversation at {place}: {cause}") from error
            if not chat:
                continue
            first = chat.requests[0]
            if first.head >= shortest_cached and not first.shared and chat.head_key not in heads:
                heads.add(chat.head_key)
                totals.first_uses.append(chat)
            else:
                self._enter(totals, chat, head_is_cached=True)
        return totals

    def total(self, shards: Iterable[BillTotals], lines: IO[str]) -> BillTotals:
        """Add up the shards in their order, and write each request to `lines`."""
        totals, heads = self._empty_totals(), set[int]()
        for shard in shards:
            for chat in shard.first_uses:
                self._enter(shard, chat, chat.head_key in heads)
                heads.add(chat.head_key)
            lines.writelines(line for _, line in sorted(shard.lines, key=lambda pair: pair[0]))
            totals.add(shard)
        # A text that came in sections is one request.
        for (path, line), tokens in totals.long_texts.items():
            if around := totals.around_long_text:
                parts = around.requests[0].parts | {"new": round(tokens * self.replay.factor)}
                whole = [replace(around.requests[0], parts=parts)]
                chat = Replayed(path, line, _key(str(tokens)), whole, whole)
                self._enter(totals, chat, around.head_key in heads)
                heads.add(around.head_key)
        lines.writelines(line for _, line in totals.lines)
        return totals

    def _empty_totals(self) -> BillTotals:
        return BillTotals([RowTotals() for _ in self.rows])

    def _counter(self, meter: Meter) -> RequestCounter:
        encode_batch = meter.encoder.for_one_shard()
        if "maker" in self.rules:
            return RuleCounter(self.rules, encode_batch)
        adds = self.rules.get("adds")
        return TemplateCounter(meter.tokenizer, self.format, self.day, adds, encode_batch)

    def _replayed(
        self, totals: BillTotals, meter: Meter, replayer: Replayer, document: Document, number: int
    ) -> Replayed | None:
        """Count a document's requests. A section of a long text is only put by."""
        # For a section, only the request around the text is rendered.
        text = document.text if document.section is None else "a"
        chat: Conversation = {"messages": [{"role": "user", "content": text}]}
        chat = json.loads(text) if document.conversation else chat
        place, as_logged = f"{document.path}:{document.line}", not chat.get("reply_only")
        if self.system is not None and chat["messages"][0]["role"] == "system":
            totals.notes.note(_OWN_SYSTEM, place)
        elif self.system is not None and as_logged:
            chat["messages"].insert(0, {"role": "system", "content": self.system})
            as_logged = False
        is_unused = chat.get("settings", {}).get("tool_choice") == "none"
        if is_unused and self.rules.get("drops_unused_tools"):
            chat.pop("tools", None)
        requests = self._in_period(replayer.requests(chat))
        if not requests:
            return None
        trimmed = []
        if self.keep_turns is not None:
            trimmed = self._in_period(replayer.requests(chat, self.keep_turns))
        head = json_line([leading_system(chat["messages"]), chat.get("tools")])
        replayed = Replayed(
            document.path, document.line, _key(text), requests, trimmed, _key(head), number
        )
        if document.section is not None:
            tokens = len(meter.encode_flat([document.text])[0])
            totals.long_texts[document.path, document.start_line] += tokens
            totals.around_long_text = replayed
            return None
        _note_the_log(totals, chat, requests, place)
        for kind, count in replayer.counter.left_out(chat).items():
            totals.without_rule[kind] += count
            totals.estimates.note(f"No rule is known for its {kind}s, so they are left out", place)
        if as_logged and not self.replay.once:
            _set_beside_usage(totals, requests)
        return replayed

    def _in_period(self, requests: Iterable[ChatRequest]) -> list[ChatRequest]:
        return [request for request in requests if request.time in self.period]

    def _enter(self, totals: BillTotals, chat: Replayed, head_is_cached: bool) -> None:
        requests, place = chat.under(self.asked), f"{chat.path}:{chat.line}"
        for row_totals, charges in zip(totals.rows, self.rows, strict=True):
            charged = row_totals.enter(chat, charges, head_is_cached)
            for request, charge in (
                zip(requests, charged, strict=True) if self.lists_requests else ()
            ):
                price = None if charge.dollars is None else float(charge.dollars)
                counts = (request.input, request.output, price, request.logged)
                line = RequestLine(chat.path, chat.line, charges.label, *counts)
                totals.lines.append((chat.number, scratch_line(line)))
        totals.sums["unanswered"] += not requests[-1].answered
        totals.kinds.update(request.kind for request in requests)
        for reason in sorted({reason for request in requests for reason in request.estimates}):
            # A template's refusal may quote the message, and so differ every time.
            known = totals.estimates.counts
            fits = reason in known or len(known) < _MOST_REASONS
            totals.estimates.note(reason if fits else "There are other reasons", place)
        for remark in {remark for request in requests for remark in request.remarks}:
            totals.remarks.note(remark, place)


def _key(text: str) -> int:
    return int(keys_of([text])[0])


def _set_beside_usage(totals: BillTotals, requests: list[ChatRequest]) -> None:
    for request in requests:
        if request.logged:
            totals.sums.update(
                requests=1,
                input_tokens=request.input,
                output_tokens=request.output,
                logged_input_tokens=request.logged[0],
                logged_output_tokens=request.logged[1],
            )


def _note_the_log(
    totals: BillTotals, chat: Conversation, requests: list[ChatRequest], place: str
) -> None:
    totals.left_out.update(chat.get("left_out", {}))
    if chat.get("reply_only"):
        totals.left_out["missing request"] += 1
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
