"""The table of record shapes: well-known records that spread one exchange over several fields.

Each is read as a conversation. A record that simply holds a list of messages, as OpenAI's,
Anthropic's and ShareGPT's do, needs no entry: `search.py` recognises the list wherever it is.
"""

from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass
from functools import partial
from typing import Any

from harness.base.json_values import BadRecordError, members_of
from harness.chat.log.log import read_messages
from harness.chat.wire.roles import CHAT_FIELDS, messages_in, role_of

Members = dict[str, Any]

_CONTEXT_FIELDS = ("system", "history", "input", "context")
_PROMPT_FIELDS = ("prompt", "instruction", "question", *sorted(CHAT_FIELDS), "input")


@dataclass(frozen=True)
class RecordShape:
    """One well-known kind of record."""

    name: str
    required: tuple[str, ...]
    """The fields by which it is recognised, in lower case."""
    optional: tuple[str, ...]
    to_messages: Callable[[Members], list[Any]]
    read_as: str = "a conversation"
    to_rejected: Callable[[Members], list[Any]] | None = None
    """For preference data: the same conversation with the other reply."""

    def covers(self, names: Iterable[str]) -> bool:
        """Whether all of these fields are part of the shape."""
        return {name.lower() for name in names} <= {*self.required, *self.optional}

    def passes_over(self, names: Iterable[str]) -> list[str]:
        """List those of these fields that are not read: all but the first prompt, and any other."""
        given = {name.lower(): name for name in names}
        prompts = [name for name in _PROMPT_FIELDS if name in given and name not in _CONTEXT_FIELDS]
        further = prompts[1:] if self.to_rejected else []
        return [name for key, name in given.items() if key in further or not self.covers([key])]

    def fits(self, record: Any) -> bool:
        """Whether the record has this shape's fields, with text in them."""
        try:
            return bool(read_messages(self.messages(record), {}, 0).messages)
        except BadRecordError:
            return False

    def conversations(self, record: Any) -> list[list[Any]]:
        """Return the record's conversations, as lists of messages with a role and a content."""
        members = members_of(record)
        for name in self.required:
            if members.get(name) is None:
                raise BadRecordError(f"the record has no field {name!r}")
        return [read(members) for read in (self.to_messages, self.to_rejected) if read]

    def messages(self, record: Any) -> list[Any]:
        """Return each message of the record once: two conversations share their prompt."""
        first, *others = self.conversations(record)
        return [*first, *(message for other in others for message in _after(first, other))]


def _exchange(prompt: str, reply: str, record: Members) -> list[Any]:
    """One prompt and its reply, after any system prompt and earlier turns."""
    return _asked(record[prompt], record) + _turn("assistant", record[reply])


def _preference(reply: str, record: Members) -> list[Any]:
    """A prompt and one of its replies, which may itself start with the prompt."""
    if given := next((name for name in _PROMPT_FIELDS if record.get(name)), None):
        prompt = members_of(record[given]).get("messages", record[given])
        asked = _asked(prompt, {**record, given: None})
    else:
        asked = _asked([], record)
    answered = _turn("assistant", record[reply])
    # A reply that is a whole conversation holds the prompt, but perhaps not its system prompt.
    if _texts(asked, "user") & _texts(answered[:-1], "user"):
        has_system = _texts(answered, "system")
        asked = [message for message in asked if role_of(message) == "system" and not has_system]
    return asked + answered


def _asked(prompt: Any, record: Members) -> list[Any]:
    turns = [("system", record.get("system"))]
    for pair in messages_in(record.get("history") or []):
        if not isinstance(pair, list) or len(pair) != 2:
            raise BadRecordError("the field 'history' is not a list of pairs")
        turns += zip(("user", "assistant"), pair, strict=True)
    messages: list[Any] = [{"role": role, "content": text} for role, text in turns if text]
    messages += _turn("user", prompt) if prompt != [] else []
    for more in filter(None, (record.get("input"), record.get("context"))):
        messages.append({"role": "user", "content": more, "continues": True})
    return messages


def _turn(role: str, value: Any) -> list[Any]:
    given = value if isinstance(value, list) else [value]
    is_messages = given and members_of(given[0]).keys() & {"role", "from"}
    if isinstance(value, dict) and not is_messages:
        raise BadRecordError(f"the {role}'s text is an object")
    return list(given) if is_messages else [{"role": role, "content": value}]


def _texts(messages: list[Any], role: str) -> set[str]:
    return {m.text for m in read_messages(messages, {}, 0).messages if m.role == role}


def _after(first: list[Any], second: list[Any]) -> list[Any]:
    """The messages of `second` from where it parts from `first`: at least its last."""
    shared = 0
    while shared < min(len(first), len(second) - 1) and first[shared] == second[shared]:
        shared += 1
    return second[shared:]


def _shown_branch(record: Members) -> list[Any]:
    """A ChatGPT export is a tree of edits and retries. The user saw the way to `current_node`."""
    nodes, at, messages = record["mapping"], record["current_node"], list[Any]()
    unseen = dict(nodes) if isinstance(nodes, dict) else {}
    while at is not None:
        if not isinstance(at, str) or not isinstance(node := unseen.pop(at, None), dict):
            raise BadRecordError("the parents of 'current_node' do not lead to a first message")
        if message := members_of(node.get("message")):
            content = members_of(message.get("content"))
            parts = content.get("parts") or content.get("text")
            role = members_of(message.get("author")).get("role")
            files = _attached_files(message, parts)
            if not parts and "parts" not in content:
                # Reasoning and the like stand as the assistant's messages, but are no replies.
                messages.append({"type": f"{content.get('content_type')} aside"})
            elif parts != [""] or files:
                messages.append({"role": role, "content": parts or [], "attachments": files})
        at = node.get("parent")
    return messages[::-1]


def _attached_files(message: Members, parts: Any) -> list[Any]:
    """The uploads of a ChatGPT message, but for the images that are also among its parts."""
    uploads = members_of(message.get("metadata")).get("attachments")
    if not isinstance(uploads, list):
        return []
    listed = parts if isinstance(parts, list) else []
    pointers = [str(members_of(part).get("asset_pointer")) for part in listed]
    shown = [pointer.rpartition("://")[2] for pointer in pointers]
    return [upload for upload in uploads if members_of(upload).get("id") not in shown]


def _pair(name: str, prompt: str, reply: str) -> RecordShape:
    return RecordShape(name, (prompt, reply), _CONTEXT_FIELDS, partial(_exchange, prompt, reply))


def _preference_pair(chosen: str, rejected: str) -> RecordShape:
    return RecordShape(
        "preference",
        (chosen, rejected),
        tuple(dict.fromkeys((*_PROMPT_FIELDS, *_CONTEXT_FIELDS))),
        partial(_preference, chosen),
        "a prompt and its two replies",
        partial(_preference, rejected),
    )


RECORD_SHAPES = (
    _preference_pair("chosen", "rejected"),
    _preference_pair("chosen_response", "rejected_response"),
    _preference_pair("preferred_output", "non_preferred_output"),
    _pair("Alpaca", "instruction", "output"),
    _pair("instruction/response", "instruction", "response"),
    _pair("prompt/completion", "prompt", "completion"),
    _pair("prompt/response", "prompt", "response"),
    RecordShape("ChatGPT export", ("mapping", "current_node"), (), _shown_branch, "as last shown"),
)


def shape_of(names: Set[str], with_prose: Set[str] = frozenset()) -> RecordShape | None:
    """Return the shape of records that have these top-level fields, given in lower case.

    `chosen` and `rejected` may also be votes or flags, if all the prose is in other fields.
    """
    for shape in RECORD_SHAPES:
        has_prose = not with_prose or any(shape.covers([name]) for name in with_prose)
        if names >= set(shape.required) and (has_prose or not shape.to_rejected):
            return shape
    return None
