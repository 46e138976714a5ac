"""`count` on all of NTREX as some 3,000 files, against the quickest way with each library.

Times are of whole processes. Each command runs once first, which caches any conversion of its
vocabulary, and its total must be the library's.
"""

import json
import subprocess
import sys
import unicodedata
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness.adapters.gigatoken import _of_ranks

import harness
from harness.catalog.production import production_tokenizers, tiktoken_cache_path
from tests.benchmarks.commands import HARNESS, against, write_corpus
from tests.benchmarks.counting import BATCH, faster, loading, ntrex
from tests.benchmarks.timing import Row, in_turns, time_command

O200K, LINES_A_FILE = "tiktoken:o200k_base", 85
READ = """
from pathlib import Path
texts = [path.read_text(encoding="utf-8") for path in sorted(Path(sys.argv[1]).glob("*/*"))]
print(sum(len(ids) for ids in {ids}))
"""
LOOP = "map(tokenizer.encode_ordinary, texts)"
PEERS = {
    O200K: ("a loop of tiktoken", LOOP, 2),
    "llama-3": ("a loop of tiktoken", LOOP, 2),
    "qwen3": ("encode_batch_fast", BATCH, 5),
    "gemma-3": ("SentencePiece on two threads", "tokenizer.encode(texts, num_threads=2)", 2),
}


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


def _bare_gigatoken(spec: str, folder: Path) -> str:
    """Code that loads gigatoken as its users would. It reads Llama 3 only as a tokenizer.json."""
    start = "import sys; from gigatoken import gigatoken_rs as g; tokenizer = g."
    if spec == O200K:
        path = tiktoken_cache_path(production_tokenizers()[spec].files[0].url)
        return f"{start}BPETokenizer.from_tiktoken({str(path)!r}, 'o200k')"
    (folder / "llama.json").write_text(json.dumps(_of_ranks(harness.load(spec).table)))
    return f"{start}BPETokenizer.from_hf({str(folder / 'llama.json')!r})"


def count_rows(folder: Path, repeats: int) -> Iterator[Row]:
    files = str(write_files(folder))
    for spec, (peer, ids, target) in PEERS.items():
        count = [HARNESS, "count", files, "-t", spec]
        scripts = [loading(spec) + READ.format(ids=ids)]
        if ids == LOOP:
            batch = READ.format(ids="tokenizer.encode_batch(texts)")
            scripts.append(_bare_gigatoken(spec, folder) + batch)
        peers = [[sys.executable, "-c", script, files] for script in scripts]
        result = json.loads(subprocess.run([*count, "--format=json"], capture_output=True).stdout)
        assert result["tokenizers"][0]["tokens"] == int(subprocess.check_output(peers[0]))
        timed = (partial(time_command, command) for command in (count, *peers))
        ours, library, *bare = in_turns(repeats, *timed)
        yield faster(f"count -t {spec}: speed / {peer}", ours, library, target)
        yield from (against(f"count -t {spec}: time / bare gigatoken", ours, b, 1.4) for b in bare)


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
    small, large = in_turns(repeats, *counts)
    yield against("count on 1 GB: time / 100 MB's", large, small, 11)
    yield Row("count on 1 GB: memory / 100 MB's", large.peak_bytes / small.peak_bytes, at_most=1.2)


def decomposed_rows(folder: Path, repeats: int) -> Iterator[Row]:
    files = str(write_files(folder, decomposed_share=0.1))
    cost = [HARNESS, "cost", "-t", "qwen3", "--parallel", "none"]
    time_command(cost)
    library = [sys.executable, "-c", loading("qwen3") + READ.format(ids=BATCH), files]
    ours, peer = in_turns(repeats, *(partial(time_command, c) for c in ([*cost, files], library)))
    name = "cost -t qwen3, a tenth of the files not in NFC: speed / encode_batch_fast"
    yield faster(name, ours, peer, 3)


PARTS = {"count": count_rows, "pipe": pipe_rows, "growth": growth_rows, "nfc": decomposed_rows}
