"""One call: its counts, and all that their price depends on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from harness.base.packing import unpacked
from harness.catalog.usage_rates import FILE_SEARCHES, INPUT, OUTPUT, REASONING, SEARCHES
from harness.usage.counts import PASSES, Usage, numbers_in, read_usage
from harness.usage.layout import Place
from harness.usage.names import words_of
from harness.usage.paths import value_at
from harness.usage.sighting import Facts, Role, Sighting, facts_in, first_text
from harness.usage.times import from_spreadsheet, readings_of

CUT_OFF = "the missing end of a stream"
NO_USAGE = "no usage"
ITS_MODEL, ALL_MODELS = "its model", "all models"

_STANDARD = re.compile(r"default|standard(_only)?|auto|normal|on_demand|global|not_available|none")
_MODEL_IN_ADDRESS = re.compile(r"/models?/([^/?]+?)(?::[a-zA-Z]+|/converse|/invoke)")
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?|합계|总计|合计")
_TOOLS = {"web_search_call": SEARCHES, "file_search_call": FILE_SEARCHES}
_TOOLS_WITH_A_FEE = ("code_interpreter_call", "image_generation_call")
_TICKS_A_DOLLAR = 10**10
_LONGEST_TEXT = 300

Passes = tuple[tuple[str, dict[str, int]], ...]
"""The model and the counts of each pass that is billed beside a call's own counts."""


class Call(NamedTuple):
    """A call, or a row that sums some. It holds only plain values, so that it can be put by."""

    counts: dict[str, int]
    """Empty for a reply that has no usage."""
    models: tuple[str, ...]
    """The model's names, the reply's first."""
    hosts: tuple[str, ...]
    """Addresses and names that may say who served it."""
    terms: tuple[str, ...]
    """The values of `Terms`."""
    times: tuple[str, ...]
    """As `readings_of` gives them."""
    charge: float | None
    """The dollars that the record itself gives."""
    prompt: int
    """The length that decides a long-prompt rate. A sum has none."""
    cache_name: str
    cache_is_apart: bool | None
    """These two are those of its `Usage`."""
    session: str
    path: str = ""
    line: int = 0
    requests: int | None = 1
    """How many calls it is. None for a sum that does not say, and 0 for a part of a call."""
    leftover: tuple[str, ...] = ()
    passes: Passes = ()
    closes: str = ""
    """For a closing total: whether it sums the calls of `ITS_MODEL` or of `ALL_MODELS`."""
    by: tuple[str | None, ...] = ()
    """The values of the fields that `--by` names."""

    @property
    def time(self) -> str:
        return self.times[0] if self.times else ""


class Entry(NamedTuple):
    """A record of a call, with what tells it from its copies."""

    call: Call
    id: str
    transcript: tuple[str, int] | None
    """The conversation of which it is a turn, if it is one."""
    is_fork: bool
    """Whether that conversation says that it starts as a copy of another."""
    is_step: bool
    is_repeat: bool
    """Whether its own file shows that it was not paid for again."""


def facts_of(seen: Sighting) -> Facts:
    """A call in a list has the model, the time and the terms of what is around the list."""
    facts = facts_in(seen.own)
    if seen.shared:
        around = facts_in(seen.shared)
        for name in around.keys() - facts.keys() - {"id", "charge", "ticks"}:
            facts[name] = around[name]
    return facts


def call_of(seen: Sighting, facts: Facts) -> Call:
    """Put a usage together with what is said of its call."""
    addresses = [address.partition("?")[0] for address in _texts(facts, "address")]
    models = _models(facts, addresses)
    usage = _with_hidden_thinking(seen.usage, models)
    counts, leftover = usage.counts, [*usage.leftover]
    passes: Passes = ()
    if seen.is_empty:
        leftover.append(NO_USAGE)
    elif seen.role is Role.START and not seen.has_choices:
        leftover.append(CUT_OFF)
    for fields, _ in seen.own if counts else ():
        if fields.get(PASSES):
            passes = further_passes(fields[PASSES], usage, leftover)
        if "output" in fields or "candidates" in fields:
            counts = tools_run(_items_of(fields, models), leftover) | counts
    times = times_in(facts)
    is_sum = _is_sum(seen, facts, times)
    return Call(
        counts=counts,
        models=models,
        hosts=_hosts(facts, addresses, models),
        terms=_terms(facts, seen.own),
        times=times,
        leftover=tuple(dict.fromkeys(leftover)),
        charge=charge_in(facts),
        requests=usage.requests or (None if is_sum else 1),
        prompt=_least_prompt(facts) if is_sum else counts.get(INPUT, 0),
        passes=passes,
        cache_name=usage.cache_name,
        cache_is_apart=usage.cache_is_apart,
        closes=_what_it_closes(seen, models),
        session=first_text(facts, "session"),
    )


def times_in(facts: Facts) -> tuple[str, ...]:
    """Read the first of a call's times that is one."""
    for value in facts.get("time", ()):
        if readings := readings_of(value):
            return readings
    days = (readings_of(from_spreadsheet(value)) for value in facts.get("date", ()))
    return next(filter(None, days), ())


def _texts(facts: Facts, name: str) -> list[str]:
    return [text.strip()[:_LONGEST_TEXT] for text in facts.get(name, ()) if isinstance(text, str)]


def _models(facts: Facts, addresses: Sequence[str]) -> tuple[str, ...]:
    names = _texts(facts, "model")
    names += [found[1] for found in map(_MODEL_IN_ADDRESS.search, addresses) if found]
    return tuple(dict.fromkeys(names))[:3]


def _what_it_closes(seen: Sighting, models: Sequence[str]) -> str:
    if seen.is_total:
        return ITS_MODEL if seen.role is Role.MODEL_TOTAL else ALL_MODELS
    # A table's last row may sum the others.
    cells = models or [cell for place in seen.own[:1] for cell in place.fields.values()]
    is_total = any(isinstance(cell, str) and _TOTAL.fullmatch(cell) for cell in cells)
    return ALL_MODELS if is_total else ""


def _hosts(facts: Facts, addresses: list[str], models: Sequence[str]) -> tuple[str, ...]:
    hosts = addresses[:3]
    # OpenRouter names the host that it called in turn, but has prices of its own.
    is_routed = "is_byok" in facts or first_text(facts, "id").startswith("gen-")
    if is_routed and any("/" in model for model in models):
        hosts.append("openrouter")
    hosts += (_texts(facts, "provider") + _texts(facts, "models_provider"))[:2]
    hosts += ["vertex"] if "traffic_type" in facts else []
    return tuple(dict.fromkeys(hosts))


def _terms(facts: Facts, places: Sequence[Place]) -> tuple[str, ...]:
    tiers = _texts(facts, "service_tier") or _texts(facts, "traffic_type")
    is_batch = first_text(facts, "batch").lower() in ("true", "1", "yes", "batch")
    if is_batch or any(_is_batch_result(place.fields) for place in places):
        tiers = ["batch"]
    speeds = [speed for speed in _texts(facts, "speed") if speed.isalpha()]
    said = (tiers, speeds, _texts(facts, "inference_geo"))
    return tuple(_term(values[0]) if values else "" for values in said)


@lru_cache(maxsize=256)
def _term(said: str) -> str:
    value = "_".join(words_of(said)).removeprefix("service_tier_")
    is_standard = _STANDARD.fullmatch(value) or value.endswith("unspecified")
    return "" if is_standard else value.removeprefix("on_demand_")[:40]


def _is_batch_result(fields: dict[str, Any]) -> bool:
    """Tell a line of a batch's results, as OpenAI, Anthropic, Google or Bedrock writes it."""
    if "custom_id" in fields:
        response, result = unpacked(fields.get("response")), unpacked(fields.get("result"))
        is_openais = isinstance(response, dict) and "body" in response
        return is_openais or (isinstance(result, dict) and "message" in result)
    if "key" in fields:
        return fields.keys() <= {"key", "request", "response", "metadata"}
    return "modelOutput" in fields or "processed_time" in fields


def charge_in(facts: Facts) -> float | None:
    """A charge of nothing says only that the gateway had no price."""
    if "charge" not in facts and "ticks" not in facts:
        return None
    # With the caller's own key, OpenRouter's charge is only its fee.
    if True in facts.get("is_byok", ()) or {*map(str.lower, _texts(facts, "currency"))} - {"usd"}:
        return None
    amounts = [_dollars(ticks) / _TICKS_A_DOLLAR for ticks in facts.get("ticks", ())]
    amounts += map(_dollars, facts.get("charge", ()))
    return next((amount for amount in amounts if 0 < amount < 10**12), None)


def _dollars(value: Any) -> float:
    text = str(value).strip("$ ")
    has_decimal_comma = re.fullmatch(r"0,\d+|\d+,(\d\d?|\d{4,})", text)
    try:
        return float(text.replace(",", "." if has_decimal_comma else ""))
    except ValueError:
        return 0


def _is_sum(seen: Sighting, facts: Facts, times: Sequence[str]) -> bool:
    if seen.usage.requests:
        return seen.usage.requests > 1
    if seen.is_total or seen.role is Role.STEP or _texts(facts, "bucket"):
        return True
    is_a_day = bool(times) and "T" not in max(times)
    return is_a_day and "id" not in facts and not seen.is_turn and not seen.has_choices


def _least_prompt(facts: Facts) -> int:
    """Anthropic sums long prompts apart, as those of the context window `200k-1M`."""
    for text in _texts(facts, "bucket"):
        if found := re.fullmatch(r"(?i)(?:> ?(\d{1,4})k|(\d{1,4})k ?- ?\d+m)", text):
            return int(found[1] or found[2]) * 1000 + 1
    return 0


def _with_hidden_thinking(usage: Usage, models: Sequence[str]) -> Usage:
    """Gemini's API for OpenAI's clients has the thinking in the total alone."""
    if not usage.beyond_parts:
        return usage
    name, excess = usage.beyond_parts
    if REASONING in usage.counts or not any("gemini" in model.lower() for model in models):
        return usage._replace(leftover=(*usage.leftover, name))
    more = {OUTPUT: usage.counts.get(OUTPUT, 0) + excess, REASONING: excess}
    return usage._replace(counts=usage.counts | more)


def further_passes(passes: Any, whole: Usage, leftover: list[str]) -> Passes:
    """A compaction or an advisor is billed, but only the passes that wrote the reply are summed."""
    items = [item for item in passes if isinstance(item, dict)] if isinstance(passes, list) else []
    usages = [(item, read_usage(numbers_in(item))) for item in items]
    leftover += [f"{PASSES}.{name}" for _, usage in usages for name in usage.leftover]

    def add_up(parts: list[Usage]) -> bool:
        sums = {side: sum(part.counts.get(side, 0) for part in parts) for side in (INPUT, OUTPUT)}
        return all(sums[side] == whole.counts.get(side, 0) for side in sums)

    if not usages or add_up([usage for _, usage in usages]):
        return ()
    if not add_up([usage for item, usage in usages if item.get("type") == "message"]):
        leftover.append(PASSES)
        return ()
    return tuple(
        (str(item.get("model") or ""), usage.counts)
        for item, usage in usages
        if item.get("type") != "message"
    )


def _items_of(reply: dict[str, Any], models: Sequence[str]) -> Iterator[Any]:
    """Yield a reply's items. Gemini's searches come as OpenAI's do."""
    if isinstance(reply.get("output"), list):
        yield from reply["output"]
    for candidate in reply["candidates"] if isinstance(reply.get("candidates"), list) else ():
        queries = value_at(candidate, "groundingMetadata.webSearchQueries")
        count = len([query for query in queries if query]) if isinstance(queries, list) else 0
        # Before Gemini 3, the fee is for each prompt that searches.
        if any(re.search(r"gemini-[12]\b", model) for model in models):
            count = min(count, 1)
        yield from [{"type": "web_search_call"}] * count


def tools_run(items: Iterable[Any], leftover: list[str]) -> dict[str, int]:
    """Count the tools that the host ran for a fee. Opening a page that it found is free."""
    counts: dict[str, int] = {}
    for item in items:
        kind = item.get("type") if isinstance(item, dict) else None
        if kind in _TOOLS_WITH_A_FEE:
            leftover.append(kind)
        elif str(kind) in _TOOLS and value_at(item, "action.type") in (None, "search"):
            counts[_TOOLS[str(kind)]] = counts.get(_TOOLS[str(kind)], 0) + 1
    return counts
