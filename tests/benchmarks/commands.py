"""Whole commands against a library's own loop or trainer."""

import json
import os
import random
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness.corpus.named import named_documents
from tests.benchmarks.engine import TRAINERS
from tests.benchmarks.timing import Row, Timing, in_turns, time_command, time_snippet

HARNESS = str(Path(sys.executable).with_name("harness"))

TRAIN_SPLIT = """
from harness.study.option_groups import TrainingOptions
from harness.study.study import Study
with Study.for_training(TrainingOptions(corpus="zh_wiki"), []) as study:
    texts, size = study.trainer.texts, 16_000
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
from harness.catalog.kinds import adapter
harness.train({kind!r}, ["a short text to warm up on"], 275)
"""
EIGHT_SIZES = [7000, 8000, 9000, 10_000, 11_000, 12_000, 14_000, 16_000]


def described(timing: Timing) -> str:
    return f"{timing.seconds:.2f} s ({timing.cpu_seconds:.1f} s CPU), {timing.peak_mb:,.0f} MB"


def against(name: str, ours: Timing, peer: Timing, at_most: float) -> Row:
    detail = f"{described(ours)} against {described(peer)}"
    return Row(name, ours.seconds / peer.seconds, detail, at_most=at_most)


def compare_rows(folder: Path, repeats: int) -> Iterator[Row]:
    setup, training = TRAINERS["HF"]
    env = os.environ | {"HARNESS_CACHE": str(folder / "cache")}
    compare = partial(time_command, [HARNESS, "compare", "--corpus", "zh_wiki"], env)
    compare()

    def untrained() -> Timing:
        shutil.rmtree(folder / "cache" / "work")
        return compare()

    trainer = partial(time_snippet, TRAIN_SPLIT + setup, training)
    peer, first, again = in_turns(repeats, trainer, untrained, compare)
    yield against("compare on zh_wiki, nothing cached: time / HF's trainer", first, peer, 2.3)
    yield against("compare on zh_wiki, again: time / HF's trainer", again, peer, 0.75)


def write_corpus(path: Path, size: int) -> None:
    """Chinese, Korean and English Wikipedia paragraphs, in a seeded order."""
    paragraphs = [document.text for document in named_documents("wiki")]
    if path.suffix == ".jsonl":
        paragraphs = [json.dumps({"text": text}, ensure_ascii=False) for text in paragraphs]
    lines, choose = [f"{text.rstrip()}\n".encode() for text in paragraphs], random.Random(0).choice
    with path.open("wb") as stream:
        while stream.tell() < size:
            stream.write(choose(lines))


def _cost(path: Path, size: int) -> Callable[[], Timing]:
    write_corpus(path, size)
    flags = ["--corpus", str(path), "-t", "tiktoken:o200k_base", "--no-cache"]
    return partial(time_command, [HARNESS, "cost", *flags])


def cost_rows(folder: Path, repeats: int) -> Iterator[Row]:
    for form in ("txt", "jsonl"):
        path = folder / f"corpus.{form}"
        loop = partial(time_command, [sys.executable, "-c", PLAIN_LOOP, str(path), form])
        ours, peer = in_turns(repeats, _cost(path, 10**8), loop)
        yield against(f"cost on 100 MB of {form}: time / a plain loop", ours, peer, 1)


def scaling_rows(folder: Path, repeats: int) -> Iterator[Row]:
    small, large = in_turns(repeats, *(_cost(folder / f"{n}.txt", 10**n) for n in (8, 9)))
    yield against("cost on 1 GB: time / 100 MB's", large, small, 11)
    yield Row("cost on 1 GB: memory / 100 MB's", large.peak_bytes / small.peak_bytes, at_most=1.2)
    yield Row("cost on 1 GB: GB in all processes", large.peak_bytes / 1e9, at_most=1)


def sweep_rows(folder: Path, repeats: int) -> Iterator[Row]:
    for kind in ("local", "tiktoken", "hf", "sentencepiece"):
        setup = TRAIN_SPLIT + CUTTING.format(kind=kind)
        largest = f"trained = harness.train({kind!r}, texts, size)"
        cuts = f"; [adapter({kind!r}).cut(trained, n) for n in {EIGHT_SIZES[:-1]}]"
        works = (partial(time_snippet, setup, work) for work in (largest + cuts, largest))
        eight, one = in_turns(repeats, *works)
        yield against(f"{kind} at eight sizes: time / the largest alone", eight, one, 1.3)


def startup_rows(folder: Path, repeats: int) -> Iterator[Row]:
    commands = (
        [sys.executable, "-c", "import typer"],
        [HARNESS, "--help"],
        [HARNESS, "trace", "aaabdaaabac", "--merges", "3"],
    )
    peer, helping, tracing = in_turns(3 * repeats, *(partial(time_command, c) for c in commands))
    yield against("--help: time / import typer", helping, peer, 5)
    yield against("trace: time / import typer", tracing, peer, 5)


PARTS = {
    "compare": compare_rows,
    "cost": cost_rows,
    "scaling": scaling_rows,
    "sweep": sweep_rows,
    "startup": startup_rows,
}
