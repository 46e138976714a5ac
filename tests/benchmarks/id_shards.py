"""`encode --corpus` against a plain loop, and the memory of everything that streams."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import harness
from tests.benchmarks.commands import HARNESS, write_corpus
from tests.benchmarks.timing import Row, Timing, in_turns, time_command

MEGABYTES = (50, 500)
PLAIN_LOOP = """
import base64, json, sys, numpy, tiktoken
folder, corpus, out = sys.argv[1:]
saved = json.load(open(f"{folder}/tokenizer.tiktoken.json"))
lines = map(str.split, open(f"{folder}/tokenizer.tiktoken"))
ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
encoding = tiktoken.Encoding("same", pat_str=saved["pattern"], mergeable_ranks=ranks,
                             special_tokens=saved["special_tokens"])
with open(corpus, encoding="utf-8") as records, open(out, "wb") as stream:
    for record in records:
        ids = encoding.encode_ordinary(json.loads(record)["text"])
        ids.append(encoding.eot_token)
        stream.write(numpy.array(ids, numpy.uint16).tobytes())
"""


def _trained(folder: Path) -> str:
    harness.train_to(folder / "tok", "local", "wiki", eos="<|endoftext|>", export="tiktoken")
    return str(folder / "tok")


def _shards(tok: str, path: Path, size: int) -> Callable[[], Timing]:
    write_corpus(path, size)
    flags = ["--corpus", str(path), "--out", str(path.with_suffix(".out")), "--force"]
    return partial(time_command, [HARNESS, "encode", "-t", tok, *flags])


def shard_rows(folder: Path, repeats: int) -> Iterator[Row]:
    tok, peaks = _trained(folder), []
    for megabytes in MEGABYTES:
        path = folder / f"{megabytes}.jsonl"
        loop = [sys.executable, "-c", PLAIN_LOOP, tok, str(path), str(folder / "loop.bin")]
        shards = _shards(tok, path, megabytes * 10**6)
        ours, peer = in_turns(repeats, shards, partial(time_command, loop))
        peaks.append(ours.peak_mb)
        yield Row(
            f"shards of {megabytes} MB of jsonl: speed / a loop of tiktoken and numpy",
            peer.seconds / ours.seconds,
            f"{ours.seconds:.2f} s ({ours.cpu_seconds:.2f} s of processor) against "
            f"{peer.seconds:.2f} s ({peer.cpu_seconds:.2f} s)",
            at_least=3,
        )
    detail = f"{peaks[1]:,.0f} MB against {peaks[0]:,.0f} MB, in all processes"
    yield Row("shards of 500 MB: memory / 50 MB's", peaks[1] / peaks[0], detail, at_most=1.2)


def stream_rows(folder: Path, repeats: int) -> Iterator[Row]:
    tok = _trained(folder)
    for kind, sizes in (("local", MEGABYTES), ("hf", [size // 10 for size in MEGABYTES])):
        peaks: dict[str, list[float]] = {"encode": [], "decode": []}
        for megabytes in sizes:
            write_corpus(source := folder / "text.txt", megabytes * 10**6)
            for command, found in peaks.items():
                script = f'exec "$0" {command} -t "$1" --file "$2" > "$3"'
                target = folder / f"{command}d.txt"
                arguments = [HARNESS, f"{kind}:{tok}", str(source), str(target)]
                found.append(time_command(["sh", "-c", script, *arguments]).peak_mb)
                source = target
        for command, (small, large) in peaks.items():
            name = f"{command} --file, {kind}, {sizes[1]} MB: memory / {sizes[0]} MB's"
            yield Row(name, large / small, f"{large:,.0f} MB against {small:,.0f} MB", at_most=1.2)


PARTS = {"shards": shard_rows, "streams": stream_rows}
