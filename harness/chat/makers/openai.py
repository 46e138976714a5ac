"""OpenAI's models, which are shown their tools as TypeScript."""

import math
from functools import cached_property
from typing import Any

from harness.base.json_values import as_json
from harness.base.recent import by_identity
from harness.chat.makers.rendering import (
    Rendering,
    calls_of,
    compact,
    inlined,
    list_in,
    object_in,
    parts_of,
)
from harness.chat.message import Json, Picture

_NOT_SHOWN = ("required", "additionalProperties")
_TILE = 512
_PATCH = 32


class OpenAiRendering(Rendering):
    """Chat Completions or, for a call that was made to it, the Responses API."""

    @cached_property
    def own(self) -> Json:
        """The model's numbers, with those that are special to the request's API."""
        api = self.settings.get("api", "chat")
        return {**self.constants, **self.constants.get(api, {})}

    def preamble(self) -> int:
        own = self.own
        schema = self.settings.get("schema")
        sections = []
        if self.tools:
            sections.append(tools_text(self.tools))
        if schema:
            sections.append(_schema_text(schema))
        if not sections:
            return 0
        text = "\n\n".join(sections)
        tokens = own["tools"] if self.tools else own["schema"]
        if self.tools and self.settings.get("parallel_tool_calls") is False:
            tokens += own.get("one_call_at_a_time", 0)
        name = self.settings.get("tool_name")
        if own["forced"] and name:
            tokens += own["forced"] + self.count(name)
        if own.get("tools_join_system") and self.role(0) == "system":
            return int(tokens + self._blank_line_after(self.messages[0]) + self.count(text))
        return int(tokens + own["message"] + self.count(text))

    def _blank_line_after(self, system: Json) -> int:
        """Count what a blank line adds to a text. It joins the last word, but not the heading."""
        text = "".join(parts_of(system)[-1:])
        last_word = text[max(text.rstrip().rfind(" "), 0) :]
        return self.count(f"{last_word}\n\n") - self.count(last_word)

    def message(self, at: int) -> int:
        own = self.own
        message = self.messages[at]
        tokens = self.text(message)
        if message["role"] == "tool":
            return tokens
        calls = calls_of(message)
        if tokens or not calls:
            tokens += own["message"] + own.get("role", {}).get(message["role"], 0)
        if message.get("name"):
            tokens += 1 + self.count(message["name"])
        for call in calls:
            # The tool is named in the call, and again in its result.
            tokens += own["call"] + 2 * self.count(f".{call['name']}")
            tokens += self.count(call["arguments"])
        if len(calls) > 1:
            tokens += own.get("several_calls", 0)
        return int(tokens)

    def thoughts(self, at: int) -> int:
        if self.own.get("sends_reasoning"):
            return self.count(self.messages[at].get("reasoning_content", ""))
        return super().thoughts(at)

    def output(self, message: Json) -> int:
        own = self.own
        calls = calls_of(message)
        around = len(calls) * own["call_written"] if calls else own["output"]
        if len(calls) > 1:
            around += own["several_calls_written"]
        return int(self.text_and_calls(message) + around)

    def picture(self, picture: Picture) -> int | None:
        width, height, detail = picture
        if self.own.get("tiles"):
            base, per_tile = self.own["tiles"]
            if detail == "low":
                return int(base)
            scale = min(1, 2048 / max(width, height), 768 / min(width, height))
            across, down = (math.ceil(int(side * scale) / _TILE) for side in (width, height))
            return int(base + per_tile * across * down)
        factor = self.own.get("patches")
        if factor:
            longest, most = self.own["limits"].get(detail, self.own["limits"]["auto"])
            scale = min(1, longest / max(width, height))
            patches = _patches(max(int(width * scale), 1), max(int(height * scale), 1), most)
            return math.ceil(patches * float(factor)) + 1
        return None


def _patches(width: float, height: float, most: float) -> float:
    across, down = width / _PATCH, height / _PATCH
    if math.ceil(across) * math.ceil(down) > most:
        scale = math.sqrt(most / (across * down))
        scale *= min(max(int(side * scale), 1) / (side * scale) for side in (across, down))
        across, down = round(across * scale, 6), round(down * scale, 6)
    return min(math.ceil(across) * math.ceil(down), most)


@by_identity
def tools_text(tools: list[Json]) -> str:
    """Write the tools as the model reads them.

    >>> tools_text([{"name": "now", "description": "The time."}]).split("\\n")[6:8]
    ['// The time.', 'type now = () => any;']
    """
    lines = []
    for tool in tools:
        schema = object_in(inlined(tool.get("parameters")))
        parameter = ""
        if schema.get("properties"):
            parameter = f"_: {_comment(schema.get('description'))}{_object(schema)}"
        lines.append(_comment(tool.get("description")))
        lines.append(f"type {tool.get('name')} = ({parameter}) => any;\n\n")
    namespace = f"namespace functions {{\n\n{''.join(lines)}}} // namespace functions"
    return f"# Tools\n\n## functions\n\n{namespace}"


def _comment(text: Any) -> str:
    lines = (line.strip() for line in str(text or "").split("\n"))
    return "".join(f"// {line}\n" for line in lines if line)


def _object(schema: Json) -> str:
    required = list_in(schema.get("required"))
    lines = []
    fits_a_line = True
    for name, given in object_in(schema.get("properties")).items():
        member = object_in(given)
        comments = [_comment(member.get("title")), _comment(member.get("description"))]
        above = "//\n".join(filter(None, comments))
        optional_mark = "" if name in required else "?"
        line = f"{name}{optional_mark}: {_type(member)}"
        after = f" // default: {as_json(member['default'])}" if "default" in member else ""
        if above or after or "\n" in line:
            fits_a_line = False
        lines.append((above, line, after))
    if fits_a_line:
        return f"{{ {', '.join(line for _, line, _ in lines)} }}"
    return "{\n" + "".join(f"{above}{line},{after}\n" for above, line, after in lines) + "}"


def _type(schema: Json) -> str:
    kind = schema.get("type")
    if "const" in schema or list_in(schema.get("enum")):
        values = list_in(schema.get("enum")) or [schema["const"]]
        return " | ".join(as_json(value) for value in values)
    choices = list_in(schema.get("anyOf") or schema.get("oneOf"))
    if choices:
        return " | ".join(_type(object_in(choice)) for choice in choices)
    if isinstance(kind, list):
        kinds = dict.fromkeys(str(one).lower() for one in kind)
        return " | ".join(_type(schema | {"type": one}) for one in kinds)
    kind = str(kind or "any").lower()
    if kind == "array":
        return f"{_type(object_in(schema.get('items')))}[]"
    if kind == "object" and schema.get("properties"):
        return _object(schema)
    return "number" if kind == "integer" else kind


def _schema_text(format: Json) -> str:
    heading = f"# Response Formats\n\n## {format.get('name', 'response')}\n\n"
    return heading + _comment(format.get("description")) + compact(_shown(format["schema"]))


def _shown(value: Any) -> Any:
    if isinstance(value, dict):
        # A property may have one of those names too.
        shown = (key for key in value if key not in _NOT_SHOWN or isinstance(value[key], dict))
        return {key: _shown(value[key]) for key in shown}
    return [_shown(item) for item in value] if isinstance(value, list) else value
