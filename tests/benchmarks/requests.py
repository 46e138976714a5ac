"""`count_request` in a warm process, against litellm and against counting the texts alone."""

import random
import statistics
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import psutil

import harness
from harness.corpus.named import named_documents
from tests.benchmarks.timing import Row
from tools.peer_counter import litellm_tokens

MODELS = (
    *("gpt-5", "claude-sonnet-4-5", "gemini-3.5-flash"),
    *("groq/qwen/qwen3-32b", "llama-3.3-70b-versatile"),
)
CALLS_A_REPEAT = 100
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": f"find_{name}",
            "description": f"고객의 {korean} 내역을 조건에 맞게 찾아서 최근 것부터 돌려준다.",
            "parameters": {
                "type": "object",
                "properties": {
                    "query": {"type": "string", "description": f"찾을 {korean}의 번호나 낱말"},
                    "status": {"type": "string", "enum": ["open", "closed"]},
                    "limit": {"type": "integer", "description": "돌려줄 결과의 최대 개수"},
                },
                "required": ["query"],
            },
        },
    }
    for name, korean in {
        "order": "주문",
        "payment": "결제",
        "refund": "환불",
        "delivery": "배송",
        "inquiry": "문의",
    }.items()
]
_seeded = random.Random(0)


@cache
def _korean() -> str:
    return " ".join(document.text for document in named_documents("ko_wiki"))


def new_message(role: str) -> dict[str, str]:
    """From 20 to 200 characters of Korean Wikipedia, at a seeded place."""
    start = _seeded.randrange(len(_korean()) - 200)
    return {"role": role, "content": _korean()[start : start + _seeded.randint(20, 200)]}


def new_body(model: str, turns: int = 4) -> dict:
    roles = ["system", *["user", "assistant"] * turns, "user"]
    return {"model": model, "messages": list(map(new_message, roles)), "tools": TOOLS}


def count_texts(body: dict) -> None:
    harness.count_tokens([message["content"] for message in body["messages"]], body["model"])


def milliseconds(
    repeats: int, make_body: Callable[[], dict], *counters: Callable[[dict], object]
) -> list[float]:
    """Each counter's median. They take turns, and no two calls are given the same body."""
    seconds = [[] for _ in counters]
    for _ in range(repeats * CALLS_A_REPEAT):
        for count, own in zip(counters, seconds, strict=True):
            body = make_body()
            start = time.perf_counter()
            count(body)
            own.append(time.perf_counter() - start)
    return [1000 * statistics.median(own) for own in seconds]


def against(name: str, ours: float, peer: float, at_most: float | None = None) -> Row:
    return Row(name, ours / peer, f"{ours:.2f} ms against {peer:.2f} ms", at_most=at_most)


def speed_rows(repeats: int) -> Iterator[Row]:
    same = new_body("gpt-5")

    def with_a_new_turn() -> dict:
        turn = [new_message("assistant"), new_message("user")]
        return same | {"messages": same["messages"][:-2] + turn}

    bodies = {"ten new messages": partial(new_body, "gpt-5"), "two new of ten": with_a_new_turn}
    for which, make_body in bodies.items():
        times = milliseconds(repeats, make_body, harness.count_request, litellm_tokens)
        yield against(f"count_request for gpt-5, {which}: time / litellm", *times, at_most=1)
    for model in MODELS:
        times = milliseconds(repeats, partial(new_body, model), harness.count_request, count_texts)
        yield against(f"count_request for {model}: time / count_tokens", *times, at_most=3)


def growing_row(repeats: int) -> Row:
    history = new_body("claude-sonnet-4-5", turns=50)

    def one_more_turn() -> dict:
        turn = [new_message("assistant"), new_message("user")]
        return history | {"messages": history["messages"] + turn}

    (grown,) = milliseconds(repeats, one_more_turn, harness.count_request)
    (new,) = milliseconds(1, partial(new_body, "claude-sonnet-4-5", 51), harness.count_request)
    return against(
        "count_request for Claude, one turn after 50: time / all of them new", grown, new
    )


def memory_row() -> Row:
    megabytes = []
    for calls in (1000, 10_000):
        for number in range(calls):
            harness.count_request(new_body(MODELS[number % len(MODELS)]))
        megabytes.append(psutil.Process().memory_info().rss / 1e6)
    before, after = megabytes
    detail = f"{after:,.0f} MB against {before:,.0f} MB"
    name = "count_request for all five on new text: memory after 10,000 more calls / after 1,000"
    return Row(name, after / before, detail, at_most=1.05)


def request_rows(folder: Path, repeats: int) -> Iterator[Row]:
    # It goes first, as litellm's own memory would make any growth look smaller.
    yield memory_row()
    yield from speed_rows(repeats)
    yield growing_row(repeats)


PARTS = {"requests": request_rows}
