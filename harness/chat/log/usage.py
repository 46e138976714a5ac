"""What a record says of its call: the usage, the model, the host and the time."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import chain, islice, product
from typing import Any

from harness.base.json_values import parsed_if_json
from harness.chat.message import Logged
from harness.chat.wire.fields import Fields, peek, snake_case
from harness.chat.wire.format import UsageNames
from harness.chat.wire.reader import FORMATS

USAGE_FIELD = re.compile(r"(\w+_)?usage(_\w+)?|token_count|tokens|metrics")

_NAMES = [names for format in FORMATS for names in format.usage]
_TOTALS = ("total_tokens", "total_token_count", "total")
_FLAT_COUNT = re.compile(r"\w+_(tokens|count)")

_MODEL_FIELDS = ("model", "model_id", "model_version", "model_name", "provided_model_name")
_ADDRESS_FIELDS = ("host", "url", "api_base", "base_url", "target_url", "uri", "address")
_PROVIDER_FIELDS = ("provider", "custom_llm_provider", "model_provider", "ls_provider")
_MODEL_IN_ADDRESS = re.compile(r"/models?/([^/?]+?)(?::[a-zA-Z]+|/converse|/invoke)")
_BATCH_FIELDS = ("custom_id", "model_input", "processed_time")
_TIME_FIELDS = (
    *("created", "created_at", "create_time", "timestamp", "start_time", "start_time_unix_nano"),
    *("request_created_at", "processed_time", "time", "ts", "date"),
)
# Seconds since 1970 have ten digits from 2001 to 2286.
_EPOCH = re.compile(r"(\d{10})(?:\d{3}){0,3}(?:\.\d*)?")


def logged_in(objects: Sequence[Fields]) -> Logged | None:
    """Read a call's usage from the first of these objects that has one, and its model likewise."""
    named = (
        parsed_if_json(value)
        for holder in objects
        for name, value in holder.items()
        if USAGE_FIELD.fullmatch(name) and not name.startswith("total")
    )
    flat = ({k: v for k, v in holder.items() if _FLAT_COUNT.fullmatch(k)} for holder in objects)
    for given in chain(named, flat):
        if given and isinstance(given, dict) and (usage := _usage(dict(_counts(given)))):
            return _with_terms(usage, [*objects, Fields(given)])
    return None


def _counts(value: Any, path: str = "") -> Iterator[tuple[str, int]]:
    """Yield each number with its dotted path. An item of a list is named by its kind."""
    if isinstance(value, dict) and path.count(".") < 2:
        for key, member in value.items():
            yield from _counts(member, f"{path}.{snake_case(key)}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            kind = str(peek(item, "modality") or peek(item, "ttl")).lower()
            yield from _counts(
                peek(item, "token_count") or peek(item, "input_tokens"), f"{path}.{kind}"
            )
    elif re.fullmatch(r"\d{1,12}(\.0)?", str(value)):
        # Tables and OpenTelemetry write numbers as text.
        yield path, int(float(value))


def _usage(counts: dict[str, int]) -> dict[str, int]:
    def read(names: UsageNames) -> dict[str, int]:
        found = {
            key: [counts[path] for path in paths.split() if path in counts]
            for key, paths in names.paths.items()
        }
        return {key: max(numbers) for key, numbers in found.items() if numbers}

    readings = [(read(names), names) for names in _NAMES]
    usage, names = max(readings, key=lambda pair: ("input_tokens" in pair[0], len(pair[0])))
    if "input_tokens" not in usage:
        return {}
    cache = usage.get("cache_read_tokens", 0) + usage.get("cache_write_tokens", 0)
    reasoning = usage.get("output_reasoning_tokens", 0)
    sent, written = usage["input_tokens"], usage.get("output_tokens", 0)
    # Gateways keep one API's names and another's sums. The total, if there is one, tells which.
    usual = (cache * names.cache_is_apart, reasoning * names.reasoning_is_apart)
    total = next((counts[name] for name in _TOTALS if name in counts), 0)
    ways = [usual, *product((0, cache), (0, reasoning))]
    more = next((way for way in ways if sent + written + sum(way) == total), usual)
    usage |= {"input_tokens": sent + more[0], "output_tokens": written + more[1]}
    return {key: count for key, count in usage.items() if count}


def _with_terms(usage: dict[str, int], objects: Sequence[Fields]) -> Logged:
    addresses = [address.partition("?")[0] for address in _texts(objects, _ADDRESS_FIELDS)]
    in_addresses = (found[1] for found in map(_MODEL_IN_ADDRESS.search, addresses) if found)
    models = [*islice(chain(models_in(objects), in_addresses), 2)]
    # OpenRouter alone has its charge in the usage, and names the host that it called in turn.
    routed = ["openrouter"] if isinstance(objects[-1].get("cost"), int | float) else []
    routed = routed if any(o.first("provider", "cost_details") for o in objects) else []
    providers = [*_texts(objects, _PROVIDER_FIELDS)]
    is_batch = any(holder.first(*_BATCH_FIELDS) for holder in objects)
    return Logged(
        usage=usage,
        models=[*dict.fromkeys(models)],
        hosts=[*dict.fromkeys([*addresses[:3], *routed, *providers[:2]])],
        tier="batch" if is_batch else next(_texts(objects, ["service_tier"]), ""),
    )


def models_in(objects: Sequence[Fields]) -> Iterator[str]:
    """Yield the model that each of these objects names."""
    return _texts(objects, _MODEL_FIELDS)


def _texts(objects: Sequence[Fields], names: Sequence[str]) -> Iterator[str]:
    for holder in objects:
        if isinstance(text := holder.get(holder.first(*names) or "?"), str):
            yield text[:300]


def time_in(objects: Sequence[Fields]) -> str:
    """Return the first time that these objects give, in UTC. One with no zone is taken as UTC."""
    for value in (holder[name] for holder in objects for name in _TIME_FIELDS if name in holder):
        with suppress(ValueError, OverflowError):
            if epoch := _EPOCH.fullmatch(text := str(value)):
                return datetime.fromtimestamp(int(epoch[1]), UTC).isoformat()
            if isinstance(value, str | date):
                moment = datetime.fromisoformat(text.removesuffix(" UTC"))
                moment = moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0).astimezone(UTC)
                return moment.isoformat() if ":" in text else moment.date().isoformat()
    return ""
