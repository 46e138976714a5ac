"""The workers' part: one shard of a log, replayed under one tokenizer and chat format."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from harness.base.hashing import keys_of
from harness.catalog.chat_formats import ChatFormat
from harness.corpus.document import Document, ReadLog, Shard
from harness.corpus.formats.whole_chat import WholeChat
from harness.errors import HarnessError
from harness.measure.chat_requests import ChatRequest, Replay, Replayer
from harness.measure.ledger import Ledger, Terms
from harness.workers.handle import Handle

_MOST_REASONS = 20
_OWN_SYSTEM = "--system was not added to conversations that have a system prompt of their own"
_ROLES_GUESSED = (
    "Messages with no role were taken to be the user's and the assistant's in turn; give each a "
    '"role" if they are not'
)
_LOGGED_ONE_BY_ONE = (
    "Earlier assistant messages count as requests too, in records that look like single API "
    "calls; if each call has its own record, add --last-only"
)


@dataclass
class Books:
    """All that replaying found, with one ledger for each row that shares the count."""

    ledgers: list[Ledger]
    estimates: ReadLog = field(default_factory=ReadLog)
    """Why the count is not exact, by conversation."""
    remarks: ReadLog = field(default_factory=ReadLog)
    notes: ReadLog = field(default_factory=ReadLog)
    """What is true of the log under any tokenizer."""
    left_out: Counter[str] = field(default_factory=Counter)
    sums: Counter[str] = field(default_factory=Counter)
    """Requests with no reply, and the sums of the requests whose usage is in the log."""
    long_texts: Counter[tuple[str, int]] = field(default_factory=Counter)
    """The tokens of each text that came in sections, which may be in several shards."""
    around_long_text: ChatRequest | None = None

    def add(self, other: "Books") -> None:
        for ledger, more in zip(self.ledgers, other.ledgers, strict=True):
            ledger.add(more)
        self.estimates.add(other.estimates)
        self.remarks.add(other.remarks)
        self.notes.add(other.notes)
        self.left_out.update(other.left_out)
        self.sums.update(other.sums)
        self.long_texts.update(other.long_texts)
        self.around_long_text = self.around_long_text or other.around_long_text


@dataclass(frozen=True)
class Counting:
    """How to replay a log, for all the rows that have one tokenizer, format and factor."""

    handle: Handle
    format: ChatFormat
    day: date
    replay: Replay
    system: str | None
    terms: Sequence[Terms]

    def empty_books(self) -> Books:
        return Books([Ledger() for _ in self.terms])

    def count(self, shard: Shard) -> Books:
        """Replay the conversations of a shard. Any other document is one user message."""
        books = self.empty_books()
        meter = self.handle.meter()
        encode_batch = meter.encoder.for_one_shard()
        replayer = Replayer(meter.tokenizer, self.format, self.day, self.replay, encode_batch)
        for document in shard.documents(ReadLog()):
            try:
                self._count_one(books, replayer, document)
            except HarnessError as error:
                place = f"{document.path}, line {document.line}"
                raise type(error)(f"It failed on the conversation at {place}: {error}") from error
        return books

    def _count_one(self, books: Books, replayer: Replayer, document: Document) -> None:
        # For a section, only the request around the text is rendered.
        text = document.text if document.section is None else "a"
        chat: WholeChat = {"messages": [{"role": "user", "content": text}]}
        chat = json.loads(text) if document.conversation else chat
        place = f"{document.path}:{document.line}"
        if self.system is not None and chat["messages"][0]["role"] == "system":
            books.notes.note(_OWN_SYSTEM, place)
        elif self.system is not None:
            chat["messages"].insert(0, {"role": "system", "content": self.system})
            # The provider counted another request than this one.
            chat["usage"] = {}
        requests = list(replayer.requests(chat))
        if document.section is None:
            self._enter(books, requests, document.path, document.line, text)
            _compare_with_log(books, chat, requests, place)
        else:
            tokens = len(self.handle.meter().encode_flat([document.text])[0])
            books.long_texts[document.path, document.whole] += tokens
            books.around_long_text = requests[0]

    def join_sections(self, books: Books) -> None:
        """Enter each text that came in sections as one request, once all shards are in."""
        if around := books.around_long_text:
            for (path, line), tokens in books.long_texts.items():
                parts = around.parts | {"new": round(tokens * self.replay.factor)}
                self._enter(books, [replace(around, parts=parts)], path, line, str(tokens))

    def _enter(
        self, books: Books, requests: list[ChatRequest], path: str, line: int, text: str
    ) -> None:
        key = int(keys_of([text])[0])
        for ledger, terms in zip(books.ledgers, self.terms, strict=True):
            ledger.enter(requests, terms, path, line, key)
        books.sums["unanswered"] += not requests[-1].answered
        for reason in sorted({reason for one in requests for reason in one.estimates}):
            # A template's refusal may quote the message, and so differ every time.
            known = books.estimates.counts
            fits = reason in known or len(known) < _MOST_REASONS
            books.estimates.note(reason if fits else "There are other reasons", f"{path}:{line}")
        for remark in {remark for one in requests for remark in one.remarks}:
            books.remarks.note(remark, f"{path}:{line}")


def _compare_with_log(
    books: Books, chat: WholeChat, requests: list[ChatRequest], place: str
) -> None:
    books.left_out.update(chat.get("left_out", {}))
    if chat.get("roles_guessed"):
        books.notes.note(_ROLES_GUESSED, place)
    if chat.get("one_request") and len(requests) > 1:
        books.notes.note(_LOGGED_ONE_BY_ONE, place)
    for one in requests:
        if logged := chat.get("usage", {}).get(str(one.position)):
            books.sums.update(requests=1, input_tokens=one.input, logged_input_tokens=logged[0])
            books.sums.update(output_tokens=one.output, logged_output_tokens=logged[1])
