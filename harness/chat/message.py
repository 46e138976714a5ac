"""A conversation as a log has it, whichever API or tool wrote it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

from harness.records.roles import ROLES

Json = dict[str, Any]


class Call(NamedTuple):
    """A model's call to a tool. Its arguments are an object, or the text that the model wrote."""

    id: str
    name: Any
    arguments: Any


class Picture(NamedTuple):
    """A picture's size in pixels, and the detail that the request asks for."""

    width: int
    height: int
    detail: str = ""


class Logged(TypedDict):
    """What a log says that one call used, and what its price depends on."""

    usage: dict[str, int]
    """Under the names of genai-prices. Input includes the cache, and output the reasoning."""
    models: list[str]
    """The model's names, the reply's first."""
    hosts: list[str]
    """Addresses and names that may say who served the call."""
    tier: str
    """`batch`, or the tier of service."""


@dataclass(slots=True)
class Message:
    """One message. A tool's result is a message of its own."""

    role: str | None = None
    texts: list[str] = field(default_factory=list)
    source: Any = None
    """The message as the file has it."""
    position: int | None = None
    """Which item of the request's list it starts in. None for one that stands beside the list."""
    name: str = ""
    tool_call_id: str = ""
    calls: list[Call] = field(default_factory=list)
    reasoning: str = ""
    signature: int = 0
    """The length of Gemini's signatures, which stand for its hidden reasoning."""
    encrypted: int = 0
    """The length of OpenAI's encrypted reasoning."""
    pictures: list[Picture] = field(default_factory=list)
    is_prefill: bool = False
    """Whether the caller wrote it, for the model to go on from."""
    continues: bool = False
    """Whether it is the rest of the message before it, as Alpaca's input is."""
    logged: Logged | None = None
    time: str = ""
    """When a reply was written, in ISO 8601."""

    @property
    def text(self) -> str:
        return "".join(self.texts)

    @property
    def is_reply(self) -> bool:
        return ROLES.get(self.role or "") == "assistant"

    @property
    def has_more_than_text(self) -> bool:
        return bool(self.calls or self.reasoning or self.pictures or self.encrypted)

    def extend(self, more: "Message") -> None:
        """Take in one more block of the same reply. The last one has the final usage."""
        self.texts += more.texts
        self.calls += more.calls
        self.pictures += more.pictures
        self.reasoning += more.reasoning
        self.signature += more.signature
        self.encrypted += more.encrypted
        self.name = self.name or more.name
        self.time = self.time or more.time
        self.logged = more.logged or self.logged


@dataclass(slots=True)
class Chat:
    """The messages of one conversation, with all else that its requests are billed for."""

    messages: list[Message] = field(default_factory=list)
    tools: list[Json] = field(default_factory=list)
    settings: Json = field(default_factory=dict)
    """As `conversation.Settings` lists them."""
    left_out: list[tuple[str, str]] = field(default_factory=list)
    """The kind of each thing that cannot be counted, and its place in the record."""
    logged: Logged | None = None
    """The usage of a last request whose reply the log lacks."""
    time: str = ""
    is_one_call: bool = False
    """Whether the record is one call to an API, rather than a whole conversation."""
    has_request: bool = True
    source: Any = None
    """The object that holds the messages, as the file has it."""
    line: int = 0
    """The line on which it starts."""
