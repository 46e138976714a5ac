"""Whole commands against a library's own loop or trainer."""

import json
import os
import random
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from harness.corpus.named import named_documents
from tests.benchmarks.engine import TRAINERS
from tests.benchmarks.timing import Row, Timing, median_of, time_command, time_snippet

HARNESS = str(Path(sys.executable).with_name("harness"))

TRAIN_SPLIT = """
from harness.corpus.gather import gather
from harness.jobs.dataset import split_corpus
from harness.jobs.trainer import Trainer
from harness.jobs.workbench import workbench
with workbench({}) as bench:
    dataset = split_corpus(bench, gather(["zh_wiki"], None, bench.scratch), 1, 42, 10**9)
    texts, size = Trainer(bench, dataset, ()).texts, 16_000
"""
PLAIN_LOOP = """
import json, sys, tiktoken
encoding = tiktoken.get_encoding("o200k_base")
with open(sys.argv[1], encoding="utf-8") as lines:
    for text in (json.loads(line)["text"] for line in lines) if sys.argv[2] == "jsonl" else lines:
        assert encoding.decode(encoding.encode_ordinary(text)) == text
"""
CUTTING = """
import harness
from harness.registry import adapter
harness.train({kind!r}, ["a short text to warm up on"], 270)
"""
EIGHT_SIZES = [7000, 8000, 9000, 10_000, 11_000, 12_000, 14_000, 16_000]


def _described(timing: Timing) -> str:
    return f"{timing.seconds:.2f} s, {timing.peak_mb:,.0f} MB"


def _against(name: str, ours: Timing, peer: Timing, at_most: float) -> Row:
    detail = f"{_described(ours)} against {_described(peer)}"
    return Row(name, ours.seconds / peer.seconds, detail, at_most=at_most)


def compare_rows(folder: Path, repeats: int) -> Iterator[Row]:
    setup, training = TRAINERS["HF"]
    peer = median_of(repeats, lambda: time_snippet(TRAIN_SPLIT + setup, training))
    command = [HARNESS, "compare", "--corpus", "zh_wiki"]
    env = os.environ | {"HARNESS_CACHE": str(folder / "cache")}
    time_command(command, env)

    def untrained() -> Timing:
        shutil.rmtree(folder / "cache" / "work")
        return time_command(command, env)

    name = "compare --corpus zh_wiki"
    yield _against(
        f"{name}, nothing trained: time / HF's trainer", median_of(repeats, untrained), peer, 2
    )
    again = median_of(repeats, lambda: time_command(command, env))
    yield _against(f"{name}, again: time / HF's trainer", again, peer, 0.75)


def _write_corpus(path: Path, size: int) -> None:
    """Chinese, Korean and English Wikipedia paragraphs, in a seeded order."""
    paragraphs = [document.text for document in named_documents("wiki")]
    if path.suffix == ".jsonl":
        paragraphs = [json.dumps({"text": text}, ensure_ascii=False) for text in paragraphs]
    lines, choose = [f"{text.rstrip()}\n".encode() for text in paragraphs], random.Random(0).choice
    with path.open("wb") as stream:
        while stream.tell() < size:
            stream.write(choose(lines))


def _cost(path: Path, repeats: int) -> Timing:
    command = [HARNESS, "cost", "--corpus", str(path), "-t", "tiktoken:o200k_base", "--no-cache"]
    return median_of(repeats, lambda: time_command(command))


def cost_rows(folder: Path, repeats: int) -> Iterator[Row]:
    for form in ("txt", "jsonl"):
        _write_corpus(path := folder / f"corpus.{form}", 10**8)
        loop = [sys.executable, "-c", PLAIN_LOOP, str(path), form]
        peer = median_of(repeats, lambda loop=loop: time_command(loop))
        yield _against(
            f"cost on 100 MB of {form}: time / a plain loop", _cost(path, repeats), peer, 1
        )


def scaling_rows(folder: Path, repeats: int) -> Iterator[Row]:
    timings = []
    for size in (10**8, 10**9):
        _write_corpus(folder / "corpus.txt", size)
        timings.append(_cost(folder / "corpus.txt", repeats))
    small, large = timings
    yield _against("cost on 1 GB: time / 100 MB's", large, small, 11)
    yield Row("cost on 1 GB: memory / 100 MB's", large.peak_bytes / small.peak_bytes, at_most=1.2)
    yield Row("cost on 1 GB: GB in all processes", large.peak_bytes / 1e9, at_most=1)


def sweep_rows(folder: Path, repeats: int) -> Iterator[Row]:
    for kind in ("local", "tiktoken", "hf", "sentencepiece"):
        setup = TRAIN_SPLIT + CUTTING.format(kind=kind)
        largest = f"trained = harness.train({kind!r}, texts, size)"
        cuts = f"; [adapter({kind!r}).cut(trained, n) for n in {EIGHT_SIZES[:-1]}]"
        eight, one = (
            median_of(repeats, lambda setup=setup, work=work: time_snippet(setup, work))
            for work in (largest + cuts, largest)
        )
        yield _against(f"{kind} at eight sizes: time / the largest alone", eight, one, 1.3)


def startup_rows(folder: Path, repeats: int) -> Iterator[Row]:
    def timed(*command: str) -> Timing:
        return median_of(3 * repeats, lambda: time_command(command))

    peer = timed(sys.executable, "-c", "import typer")
    yield _against("--help: time / import typer", timed(HARNESS, "--help"), peer, 5)
    trace = timed(HARNESS, "trace", "aaabdaaabac", "--merges", "3")
    yield _against("trace: time / import typer", trace, peer, 5)


PARTS = {
    "compare": compare_rows,
    "cost": cost_rows,
    "scaling": scaling_rows,
    "sweep": sweep_rows,
    "startup": startup_rows,
}
