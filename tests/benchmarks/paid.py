"""What was paid for an agent's transcripts, against a loop of `json.loads` and against ccusage."""

import json
import os
import random
import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from harness.corpus.named import named_documents
from tests.benchmarks.commands import HARNESS
from tests.benchmarks.timing import Row, in_turns, time_command

CCUSAGE = "ccusage@20.0.24"
PLAIN_LOOP = """
import json, pathlib, sys
import genai_prices.data
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            json.loads(line)
"""
CALLS_A_FILE = 150
MODELS = ("claude-sonnet-4-5-20250929", "claude-haiku-4-5-20251001", "claude-opus-4-5-20251101")


def write_transcripts(folder: Path, calls: int) -> None:
    """Sessions as Claude Code keeps them, with a line for each block: 7 kB for each call."""
    paragraphs, seeded = [one.text for one in named_documents("wiki")], random.Random(0)
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(calls // CALLS_A_FILE):
        start = datetime(2026, 11, 1, tzinfo=UTC) + timedelta(hours=number % 700)
        lines = (
            json.dumps(line, ensure_ascii=False, separators=(",", ":"))
            for line in _session(seeded, paragraphs, start)
        )
        (folder / f"{number}.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _session(seeded: random.Random, paragraphs: list[str], start: datetime) -> Iterator[dict]:
    def new_id() -> str:
        return str(uuid.UUID(int=seeded.getrandbits(128)))

    common = {"isSidechain": False, "cwd": "project", "sessionId": new_id(), "version": "2.1.90"}
    model = seeded.choice(MODELS)
    for turn in range(CALLS_A_FILE):
        time = (start + timedelta(seconds=turn)).strftime("%Y-%m-%dT%H:%M:%S.000Z")
        line = {"parentUuid": new_id(), **common, "timestamp": time}
        written = seeded.randint(100, 5000)
        usage = {
            "input_tokens": seeded.randint(1, 20),
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": seeded.randint(10_000, 150_000),
            "cache_creation": {
                "ephemeral_5m_input_tokens": written,
                "ephemeral_1h_input_tokens": 0,
            },
            "output_tokens": seeded.randint(20, 900),
            "service_tier": "standard",
        }
        call, request = new_id(), new_id()
        reply = {"id": f"msg_{call}", "type": "message", "role": "assistant", "model": model}
        text = {"type": "text", "text": seeded.choice(paragraphs)[:200]}
        tool = {"type": "tool_use", "id": call, "name": "Read", "input": {"file_path": "notes.md"}}
        for block in (text, tool):
            message = reply | {"content": [block], "stop_reason": None, "usage": usage}
            said = {"type": "assistant", "message": message, "requestId": request}
            yield line | said | {"uuid": new_id()}
        read = "\n".join(seeded.choices(paragraphs, k=2))
        result = {"type": "tool_result", "tool_use_id": call, "content": read}
        answered = {"type": "user", "message": {"role": "user", "content": [result]}}
        yield line | answered | {"uuid": new_id(), "toolUseResult": {"file": {"content": read}}}


def _printed(command: list[str], env: dict[str, str] | None = None) -> dict:
    return json.loads(subprocess.run(command, env=env, capture_output=True, check=True).stdout)


def paid_rows(folder: Path, repeats: int) -> Iterator[Row]:
    write_transcripts(logs := folder / "small" / "projects" / "one", 9000)
    size = sum(file.stat().st_size for file in logs.iterdir()) / 1e6
    bill = [HARNESS, "bill", str(logs), "--format", "json"]
    loop = [sys.executable, "-c", PLAIN_LOOP, str(logs)]
    ours, peer = in_turns(repeats, partial(time_command, bill), partial(time_command, loop))
    yield Row(
        f"what was paid, on {size:.0f} MB of transcripts: time / a loop of json.loads",
        ours.seconds / peer.seconds,
        f"{ours.seconds:.2f} s against {peer.seconds:.2f} s",
        at_most=2,
    )
    if shutil.which("npm"):
        yield from _against_ccusage(folder, bill, repeats)

    write_transcripts(folder / "large", 90_000)
    large = time_command([HARNESS, "bill", str(folder / "large"), "--format", "json"])
    detail = f"{large.seconds:.1f} s"
    yield Row(
        "the same at ten times the log: time", large.seconds / ours.seconds, detail, at_most=11
    )
    each = (large.peak_bytes - ours.peak_bytes) / 81_000
    detail = f"{large.peak_mb:.0f} MB against {ours.peak_mb:.0f} MB: {each:.0f} bytes for each call"
    yield Row("the same: memory", large.peak_mb / ours.peak_mb, detail, at_most=1.5)


def _against_ccusage(folder: Path, bill: list[str], repeats: int) -> Iterator[Row]:
    subprocess.run(["npm", "install", "--silent", "--prefix", str(folder), CCUSAGE], check=True)
    command = [str(folder / "node_modules" / ".bin" / "ccusage"), "claude", "daily"]
    command += ["--offline", "--json"]
    env = os.environ | {"CLAUDE_CONFIG_DIR": str(folder / "small")}
    ours, peer = in_turns(repeats, partial(time_command, bill), partial(time_command, command, env))
    detail = f"{ours.seconds:.2f} s against {peer.seconds:.2f} s"
    yield Row("the same: time / ccusage", ours.seconds / peer.seconds, detail)
    dollars = _printed(bill)["logged"]["dollars"]
    theirs = _printed(command, env)["totals"]["totalCost"]
    detail = f"${dollars:,.2f} against ${theirs:,.2f}"
    yield Row(
        "the same: dollars / ccusage's", dollars / theirs, detail, at_least=0.999, at_most=1.001
    )


PARTS = {"paid": paid_rows}
