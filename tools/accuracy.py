"""Measure `bill` and litellm against what recorded calls were billed, by family and kind."""

import gzip
import json
import math
import os
import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import harness
from harness.catalog.kinds import version_of
from harness.catalog.models import HostedModel, model_as_named
from harness.catalog.providers import provider_rules
from harness.catalog.served import host_named
from harness.catalog.specs import parse_spec
from harness.chat.conversation import conversation_of
from harness.chat.log.layout import LogLayout
from harness.chat.log.log import Log
from harness.chat.message import Chat
from harness.chat.replay import KINDS, Replay, Replayer
from harness.chat.request_format import RequestFormat
from harness.measure.meter import Meter
from harness.output.blocks import Bullets, Heading, Page, Table, Text
from harness.output.markdown import markdown
from tools.peer_counter import as_chat_request, litellm_tokens

Call = dict[str, Any]

# Before any host began to route these models to others.
DAY = "2026-08-01"
TAGS = {
    "schema": "response schema",
    "tools": "tools",
    "calls": "tool calls+results",
    "pictures": "images",
}
UNCOUNTABLE = {"server-side tools", "other media", "stored context"}
WHY_NOT = {
    "request": "hold what a request does not show: server-side tools, stored context, media other "
    "than pictures, or pictures that are only an address",
    "model": "went to a model whose tokenizer is not known",
    "pictures": "have a picture or a schema, and a model with no rule for it. Its row says so",
}


class Measured(NamedTuple):
    family: str
    kind: str
    input_error: float
    output_error: float
    peer_error: float


def recorded_calls() -> list[Call]:
    paths = sorted(Path(os.environ.get("RECORDED", "recorded")).glob("*.jsonl.gz"))
    if not paths:
        sys.exit("Set RECORDED to the folder of the recorded calls.")
    return [
        json.loads(line)
        for path in paths
        for line in gzip.decompress(path.read_bytes()).splitlines()
    ]


def served_by(call: Call) -> HostedModel | None:
    """Name the model at its host or, where that host has no price list, by itself."""
    host = "vertex" if call["host"] == "vertex" else host_named(call["host"])
    found = map(model_as_named, [f"{host}/{call['model']}", call["model"]])
    return next((model for model in found if model and model.spec), None)


def chats_in(call: Call) -> list[Chat]:
    record = {side: call[side] for side in ("request", "response")}
    return Log(LogLayout(has_replies=True)).read(record, 1) or []


def is_countable(call: Call) -> bool:
    has_address = any(kind == "image" for chat in chats_in(call) for kind, _ in chat.left_out)
    return UNCOUNTABLE.isdisjoint(call["tags"]) and not has_address


def kind_of(call: Call) -> str:
    return next((kind for kind in reversed(KINDS) if TAGS.get(kind) in call["tags"]), "text")


def measured(model: HostedModel, family: str, calls: Sequence[Call]) -> Iterator[Measured]:
    """Count each call from its text alone, which `bill` would correct by its usage."""
    tokenizer = harness.load(str(model.spec))
    format = RequestFormat.of(parse_spec(str(model.spec)), model, date.fromisoformat(DAY))
    counter = format.counter(tokenizer, Meter(lambda: tokenizer).encoder.for_one_shard())
    for call in calls:
        (logged,) = chats_in(call)
        chat = format.as_shown(conversation_of(logged))
        (request,) = Replayer(counter, Replay()).requests(chat)
        lacks = {"pictures": "image", "schema": "response schema"}
        left_out = counter.left_out(chat)
        billed = call["billed"]
        if any(TAGS[kind] in call["tags"] and name in left_out for kind, name in lacks.items()):
            continue
        output = request.output + (billed["reasoning"] or request.reasoning)
        input_error = relative_error(request.input, billed["input"])
        output_error = relative_error(output, billed["output"])
        sent = call["request"] if call["api"] == "chat" else as_chat_request(chat, request.position)
        peer_tokens = litellm_tokens(sent | {"model": call["model"]})
        peer_error = relative_error(peer_tokens, billed["input"])
        yield Measured(family, kind_of(call), input_error, output_error, peer_error)


def relative_error(counted: int, billed: int) -> float:
    return abs(counted - billed) / max(billed, 1)


def spread(errors: Iterable[float]) -> dict[str, Any]:
    ordered = sorted(errors)
    return {
        "exact_calls": ordered.count(0),
        "median_error": round(statistics.median(ordered), 4),
        "p90_error": round(ordered[math.ceil(0.9 * len(ordered)) - 1], 4),
    }


def summary(family: str, kind: str, calls: Sequence[Measured]) -> dict[str, Any]:
    return {
        "family": family,
        "kind": kind,
        "calls": len(calls),
        **spread(call.input_error for call in calls),
        "median_output_error": round(statistics.median(call.output_error for call in calls), 4),
        "litellm": spread(call.peer_error for call in calls),
    }


def accuracy() -> dict[str, Any]:
    """Give the errors by family and kind, and how many calls could not be measured."""
    calls = recorded_calls()
    passed_over = Counter[str]()
    by_model = defaultdict(list)
    for call in calls:
        model = served_by(call)
        # A tokenizer that is only assumed makes an estimate, whose error is not measured.
        family = None
        if model and not model.assumed:
            family = provider_rules(model.spec, model).get("family")
        if not is_countable(call):
            passed_over["request"] += 1
        elif not (model and family):
            passed_over["model"] += 1
        else:
            by_model[model, family].append(call)
    cells = defaultdict(list)
    for (model, family), own in by_model.items():
        for one in measured(model, family, own):
            cells[family, KINDS.index(one.kind)].append(one)
    passed_over["pictures"] = len(calls) - passed_over.total() - sum(map(len, cells.values()))
    rows = [summary(family, KINDS[at], cells[family, at]) for family, at in sorted(cells)]
    return {
        "recorded_calls": len(calls),
        "not_measured": dict(sorted(passed_over.items())),
        "litellm_version": version_of("litellm"),
        "total": summary("all", "all", [one for cell in cells.values() for one in cell]),
        "rows": rows,
    }


def page(result: dict[str, Any]) -> Page:
    rows = result["rows"]
    total = result["total"]
    table = Table.of(
        "",
        [*rows, total],
        {
            "family": lambda row: row["family"],
            "request": lambda row: row["kind"],
            "calls": lambda row: f"{row['calls']:,}",
            "exact": lambda row: f"{row['exact_calls'] / row['calls']:.0%}",
            "median error": lambda row: f"{row['median_error']:.1%}",
            "error (90% of calls)": lambda row: f"{row['p90_error']:.1%}",
            "output, median error": lambda row: f"{row['median_output_error']:.1%}",
            "litellm, median error": lambda row: f"{row['litellm']['median_error']:.1%}",
            "litellm (90% of calls)": lambda row: f"{row['litellm']['p90_error']:.1%}",
        },
        keys=2,
    )
    method = [
        "Each call is billed as the model and host that served it. Input is counted from the "
        "request alone. Output is counted from the reply, with the reasoning that its usage gives.",
        "A request is of the last of these kinds that it has: text, a response schema, tools, "
        "calls with their results, pictures.",
        "The rules were found on these same calls, so other calls may be further off. Many share a "
        "prompt, and so are less evidence than their number says. A few are stale.",
        f"litellm is the offline token_counter of version {result['litellm_version']}, which was "
        "not fitted to these calls. It is given the messages, tools and tool choice of each in the "
        "form of Chat Completions, and takes no response schema. It has only the tokenizers that "
        "come with it, so it counts Llama with one of OpenAI's.",
        *(
            f"{count:,} calls are not measured, as they {WHY_NOT[why]}."
            for why, count in result["not_measured"].items()
        ),
        "The calls are from the recorded tests of pydantic-ai, ruby_llm and crewAI, all under the "
        "MIT licence. This project holds none of them.",
    ]
    peer = total["litellm"]
    lead = (
        f"On {total['calls']:,} of {result['recorded_calls']:,} recorded API calls, the median "
        f"error in input tokens is {total['median_error']:.1%}, and 90% of calls are within "
        f"{total['p90_error']:.1%}. For litellm, those are {peer['median_error']:.1%} and "
        f"{peer['p90_error']:.1%}."
    )
    return Page(
        "How close bills are", [Text(lead, strong=True), table, Heading("Method"), Bullets(method)]
    )


def accuracy_files() -> dict[str, str]:
    """Compute the report's files."""
    result = accuracy()
    return {"report.json": json.dumps(result, indent=1) + "\n", "report.md": markdown(page(result))}
