"""A log as the plain texts in its requests and replies, to measure what a tokenizer loses."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.corpus.document import Document, ReadLog, Shard
from harness.corpus.formats.whole_chat import WholeChat
from harness.measure.prompts import json_line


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


def _texts_in(chat: WholeChat) -> Iterator[str]:
    yield from map(json_line, chat.get("tools", ()))
    for message in chat["messages"]:
        yield from (message.get("reasoning_content", ""), message["content"])
        for call in message.get("tool_calls", ()):
            yield from call["function"].values()
