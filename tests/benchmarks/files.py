"""`count` on all of NTREX as some 3,000 files, against the quickest other ways.

Times are of whole processes. Each command runs twice first, which compiles and caches what it
needs, and its total must be its peer's.
"""

import json
import os
import shutil
import subprocess
import sys
import unicodedata
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness.bpe.fast.jit import kernel_files
from tests.benchmarks import rivals
from tests.benchmarks.commands import HARNESS, against, write_corpus
from tests.benchmarks.counting import BATCH, faster, loading, ntrex
from tests.benchmarks.timing import ROOT, Row, Timing, in_turns, time_command

O200K, LINES_A_FILE = "tiktoken:o200k_base", 85
READ = """
from pathlib import Path
texts = [path.read_text(encoding="utf-8") for path in sorted(Path(sys.argv[1]).glob("*/*"))]
print(sum(len(ids) for ids in {ids}))
"""
LOOP = "map(tokenizer.encode_ordinary, texts)"
TOKENIZERS_1 = "import sys, tokenizers; tokenizer = tokenizers.Tokenizer.from_file({!r}).compile()"
OVER_THE_PEER = {O200K: 1.3, "llama-3": 1.3, "qwen3": 1, "deepseek-v4": 1}
OTHERS = ["llama-4", "gemma-3", "mistral-nemo", "kimi-k2"]


def write_files(folder: Path, decomposed_share: float = 0) -> Path:
    """Some files are not in NFC as they come. More are decomposed, up to the share asked for."""
    lines = ntrex()
    starts = range(0, len(lines), LINES_A_FILE)
    texts = ["\n".join(lines[start : start + LINES_A_FILE]) + "\n" for start in starts]
    odd = sum(not unicodedata.is_normalized("NFC", text) for text in texts)
    for at in range(0, len(texts), 7):
        normal = unicodedata.is_normalized("NFC", texts[at])
        if odd < decomposed_share * len(texts) and normal:
            texts[at] = unicodedata.normalize("NFD", texts[at])
            odd += not unicodedata.is_normalized("NFC", texts[at])
    for at, text in enumerate(texts):
        path = folder / "ntrex" / f"{at // 24:03}" / f"{at:04}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    return folder / "ntrex"


def _total(count: list[str], env=None) -> int:
    for _ in range(2):
        done = subprocess.run([*count, "--format=json"], env=env, capture_output=True, check=True)
    return json.loads(done.stdout)["tokenizers"][0]["tokens"]


def count_rows(folder: Path, repeats: int) -> Iterator[Row]:
    files, newest = str(write_files(folder)), rivals.tokenizers_1(folder)
    for spec, target in OVER_THE_PEER.items():
        count = [HARNESS, "count", files, "-t", spec]
        definition = rivals.tokenizer_json(spec, folder)
        batch = READ.format(ids="tokenizer.encode_batch(texts)")
        plain_batch = READ.format(ids="tokenizer.encode_batch(texts, add_special_tokens=False)")
        peers = {
            "tokenizers 1.0": [newest, "-c", TOKENIZERS_1.format(str(definition)) + plain_batch],
            "gigatoken": [sys.executable, "-c", rivals.loading_gigatoken(spec, definition) + batch],
        }
        if target > 1:
            peers["loop"] = [sys.executable, "-c", loading(spec) + READ.format(ids=LOOP)]
        commands = [[*peer, files] for peer in peers.values()]
        assert {int(subprocess.check_output(peer)) for peer in commands} == {_total(count)}
        timed = (partial(time_command, command) for command in (count, *commands))
        ours, *theirs = in_turns(repeats, *timed)
        for name, timing in zip(peers, theirs, strict=True):
            wanted = 3 if name == "loop" else target
            yield faster(f"count -t {spec}: speed / {name}", ours, timing, wanted)


def released_rows(folder: Path, repeats: int) -> Iterator[Row]:
    files, large = str(write_files(folder)), folder / "large.txt"
    write_corpus(large, 10**9)
    release, env = rivals.released(folder)
    counts = {f"count -t {spec}": ["count", files, "-t", spec] for spec in OTHERS}
    for name, words in (counts | {"count on 1 GB": ["count", str(large)]}).items():
        assert _total([HARNESS, *words]) == _total([*release, *words], env)
        before = partial(time_command, [*release, *words], env)
        ours, old = in_turns(repeats, partial(time_command, [HARNESS, *words]), before)
        yield against(f"{name}: time / 0.1.0's", ours, old, 1)
        yield Row(f"{name}: memory / 0.1.0's", ours.peak_bytes / old.peak_bytes, at_most=1)


def first_run_rows(folder: Path, repeats: int) -> Iterator[Row]:
    """It deletes the compiled kernels, and the next part that needs them compiles them again."""
    files = write_files(folder)
    release, env = rivals.released(folder)

    def on_a_new_machine(command: list[str]) -> Timing:
        shutil.rmtree(env["HARNESS_CACHE"], ignore_errors=True)
        for path in kernel_files():
            path.unlink()
        ours = os.environ | {"HARNESS_CACHE": env["HARNESS_CACHE"]}
        return time_command(command, ours if command[0] == HARNESS else env)

    for size, paths in (("5 MB", f"{files}/*0/*"), ("50 MB", str(files))):
        for spec in (O200K, "llama-3", "gemma-3", "qwen3"):
            commands = ([*start, "count", paths, "-t", spec] for start in ([HARNESS], release))
            ours, old = in_turns(repeats, *(partial(on_a_new_machine, one) for one in commands))
            yield against(f"the first count of {size} with {spec}: time / 0.1.0's", ours, old, 1)


def claude_rows(folder: Path, repeats: int) -> Iterator[Row]:
    counts = [[HARNESS, "count", str(ROOT), "-t", spec] for spec in ("claude-4.7", "gpt-5")]
    for count in counts:
        _total(count)
    claude, gpt = in_turns(repeats, *(partial(time_command, count) for count in counts))
    yield against("count of an unchanged repository: Claude's time / gpt-5's", claude, gpt, 2)


def pipe_rows(folder: Path, repeats: int) -> Iterator[Row]:
    piped = partial(time_command, [HARNESS, "count"], piped=b"How many tokens is this line?\n")
    library = partial(time_command, [sys.executable, "-c", loading(O200K)])
    ours, peer = in_turns(5 * repeats, piped, library)
    yield against("count of one piped line: time / tiktoken's import and load", ours, peer, 1.5)


def growth_rows(folder: Path, repeats: int) -> Iterator[Row]:
    paths = [folder / f"{power}.txt" for power in (8, 9)]
    for path in paths:
        write_corpus(path, 10 ** int(path.stem))
    counts = (partial(time_command, [HARNESS, "count", str(path)]) for path in paths)
    _total([HARNESS, "count", str(paths[0])])
    small, large = in_turns(repeats, *counts)
    yield against("count on 1 GB: time / 100 MB's", large, small, 11)
    yield Row("count on 1 GB: memory / 100 MB's", large.peak_bytes / small.peak_bytes, at_most=1.2)


def decomposed_rows(folder: Path, repeats: int) -> Iterator[Row]:
    files = str(write_files(folder, decomposed_share=0.1))
    cost = [HARNESS, "cost", "-t", "qwen3", "--parallel", "none"]
    time_command([*cost, files])
    library = [sys.executable, "-c", loading("qwen3") + READ.format(ids=BATCH), files]
    ours, peer = in_turns(repeats, *(partial(time_command, c) for c in ([*cost, files], library)))
    name = "cost -t qwen3, a tenth of the files not in NFC: speed / encode_batch_fast"
    yield faster(name, ours, peer, 3)


PARTS = {
    "first-run": first_run_rows,
    "count": count_rows,
    "released": released_rows,
    "claude": claude_rows,
    "pipe": pipe_rows,
    "growth": growth_rows,
    "nfc": decomposed_rows,
}
