"""Parsing one JSON record within the limits, and without losing a repeated key."""

import base64
import itertools
import json
import re
import reprlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from harness.base import limits

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_BRACKET = re.compile(r"[][{}]")
_DEPTH_CHANGE = {"[": 1, "{": 1, "]": -1, "}": -1}
_COMMON_MISTAKES = (
    ("```", "a Markdown code fence"),
    (("//", "/*", "#"), "a comment"),
    ("'", "single quotes, as Python prints them"),
)
_KINDS = {
    type(None): "null",
    bool: "true or false",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "an object",
    bytes: "raw bytes",
}
SPACE = " \t\r\n\ufeff"
"""What may stand between records. Files that were joined leave byte-order marks there."""


class BadRecordError(Exception):
    """A record that cannot be read. The message is a clause; its reader knows the place."""


class Repeated:
    """Stands for the values of a key that an object has twice, where json would keep the last."""


def object_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, marking each key that it has twice as `Repeated`."""
    members = dict(pairs)
    if len(members) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                members[key] = Repeated()
            seen.add(key)
    return members


DECODER = json.JSONDecoder(object_pairs_hook=object_of)


def too_deep() -> BadRecordError:
    """Return the error for a record that is nested past the limit."""
    return BadRecordError(f"the record is nested deeper than the limit of {limits.DEPTH} levels")


def not_json(error: ValueError) -> BadRecordError:
    """Return the parser's error in plain words, naming the usual mistakes."""
    cause = "a number is too long"
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        found = error.doc[error.pos : error.pos + 3]
        cause = next((why for start, why in _COMMON_MISTAKES if found.startswith(start)), cause)
        if found[:1] in ("]", "}") and error.doc[: error.pos].rstrip().endswith(","):
            cause = "a comma comes before a closing bracket"
    return BadRecordError(f"this is not valid JSON ({cause[0].lower()}{cause[1:]})")


def check_value_count(source: str) -> None:
    """Refuse a record with too many values before parsing it uses up the memory."""
    if len(source) > limits.VALUES and source.count(",") > limits.VALUES:
        # Strings are skipped one at a time, because `sub` would hold them all in memory.
        commas = done = 0
        for string in _STRING.finditer(source):
            commas += source.count(",", done, string.start())
            done = string.end()
            if commas > limits.VALUES:
                break
        if commas + source.count(",", done) > limits.VALUES:
            raise too_many_values()


def too_many_values() -> BadRecordError:
    """Return the error for a record that holds more values than the limit."""
    return BadRecordError(f"the record holds more than the limit of {limits.VALUES:,} values")


def check_depth(source: str) -> None:
    """Refuse a record that is nested too deep. Python's own limit varies, so we set one."""
    if source.count("[") + source.count("{") > limits.DEPTH:
        brackets = _BRACKET.findall(_STRING.sub("", source))
        depths = itertools.accumulate(map(_DEPTH_CHANGE.__getitem__, brackets))
        if max(depths, default=0) > limits.DEPTH:
            raise too_deep()


def parse_record(source: str) -> Any:
    """Parse `source`, which must be exactly one JSON value."""
    source = source.strip(SPACE)
    is_long = len(source) > 2 * limits.DEPTH
    if is_long:
        check_value_count(source)
    try:
        value, end = DECODER.raw_decode(source)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise not_json(error) from None
    if end < len(source):
        raise BadRecordError("this is not valid JSON Lines (more follows the record on its line)")
    if is_long:
        check_depth(source)
    return value


def as_json(value: Any) -> str:
    """Write a value as JSON. One that JSON cannot hold makes the record bad."""

    def refuse(unknown: Any) -> None:
        raise BadRecordError(f"a tool or a call has a value that is {kind_of(unknown)}")

    return json.dumps(value, ensure_ascii=False, default=refuse)


def as_json_value(value: Any) -> Any:
    """Turn an object in a caller's conversation into what an SDK would send, for `json.dumps`."""
    if hasattr(value, "model_dump") and not isinstance(value, type):
        return value.model_dump(by_alias=True, exclude_none=True)
    if hasattr(value, "tolist"):  # Tables hold lists as arrays.
        return value.tolist()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence):
        return list(value)
    if not value:  # The SDKs' marks for an argument that is not given are false.
        return None
    raise TypeError(f"{reprlib.repr(value)} is not JSON, and must be given as the API takes it")


def parsed_if_json(value: Any) -> Any:
    """Parse a string that holds a JSON list or object. Any other value stays as it is."""
    if isinstance(value, str) and value.lstrip(SPACE).startswith(("[", "{")):
        with suppress(BadRecordError):
            return parse_record(value)
    return value


def members_of(value: Any) -> dict[str, Any]:
    """Return an object's members under lower-case names. Any other value has none."""
    if not isinstance(value, dict):
        return {}
    return {name.strip().lower(): member for name, member in value.items()}


def kind_of(value: Any) -> str:
    """Name the JSON type of `value` for a message, as in "the text is a number"."""
    if isinstance(value, Repeated):
        return "given twice"
    return _KINDS.get(type(value), f"a {type(value).__name__}")
