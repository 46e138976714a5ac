"""Counting text that does not repeat, all of NTREX, against each library on its own.

Times are of whole processes. Each command runs twice first, which compiles its engine and caches
the audit of its vocabularies, as earlier runs would have.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness.catalog.production import production_tokenizers
from harness.corpus.named import named_documents
from tests.benchmarks import rivals
from tests.benchmarks.commands import HARNESS, against, described
from tests.benchmarks.timing import Row, Timing, in_turns, time_command

NTREX = ["--corpus", "ntrex", "--languages", "all"]
READ = "\ntexts = open(sys.argv[1], encoding='utf-8', newline='').read().split('\\n')\n"
BATCH = "tokenizer.encode_batch_fast(texts, add_special_tokens=False)"
LOOP = "for text in texts: assert tokenizer.decode(tokenizer.encode_ordinary(text)) == text"


def loading(spec: str) -> str:
    """Code that imports a tokenizer's own library, and loads it."""
    if spec.startswith("tiktoken:"):
        return "import sys, tiktoken; tokenizer = tiktoken.get_encoding('o200k_base')"
    entry = production_tokenizers()[spec]
    path = str(entry.files[0].path())
    if entry.kind == "hf":
        return f"import sys, tokenizers; tokenizer = tokenizers.Tokenizer.from_file({path!r})"
    if entry.kind == "sentencepiece":
        return f"import sys, sentencepiece as s; tokenizer = s.SentencePieceProcessor({path!r})"
    return (
        "import os, sys, tiktoken, tiktoken.load; os.environ['TIKTOKEN_CACHE_DIR'] = ''\n"
        f"ranks = tiktoken.load.load_tiktoken_bpe({path!r})\n"
        f"tokenizer = tiktoken.Encoding('', pat_str={entry.pattern!r}, mergeable_ranks=ranks, "
        "special_tokens={})"
    )


def _python(code: str, *arguments: object) -> Callable[[], Timing]:
    return partial(time_command, [sys.executable, "-c", code, *map(str, arguments)])


def _cost(spec: str, *corpus: object, start=(HARNESS,), env=None) -> Callable[[], Timing]:
    command = [*start, "cost", "-t", spec, "--parallel", "none", *map(str, corpus)]
    for _ in range(2):
        time_command(command, env)
    return partial(time_command, command, env)


def ntrex() -> list[str]:
    return [document.text for document in named_documents("ntrex", ["all"])]


def _write(path: Path, lines: list[str]) -> Path:
    path.write_bytes("\n".join(lines).encode())
    return path


def faster(name: str, ours: Timing, peer: Timing, target: float) -> Row:
    detail = f"{described(ours)} against {described(peer)}"
    return Row(name, peer.seconds / ours.seconds, detail, at_least=target)


def speed_rows(specs: list[str], work: str, folder: Path, repeats: int) -> Iterator[Row]:
    path = _write(folder / "ntrex.txt", ntrex())
    for spec in specs:
        library = _python(loading(spec) + READ + work, path)
        ours, peer = in_turns(repeats, _cost(spec, *NTREX), library)
        yield faster(f"cost -t {spec} on all of ntrex: speed / the library's", ours, peer, 3)


def production_rows(folder: Path, repeats: int) -> Iterator[Row]:
    release, env = rivals.released(folder)
    before = _cost("production", *NTREX, start=release, env=env)
    ours, old = in_turns(repeats, _cost("production", *NTREX), before)
    yield faster("cost -t production on all of ntrex: speed / 0.1.0's", ours, old, 1.5)
    name = "cost -t production on all of ntrex: GB in all processes"
    yield Row(name, ours.peak_bytes / 1e9, described(ours), at_most=2)


def line_rows(folder: Path, repeats: int) -> Iterator[Row]:
    lines = (text[at : at + 32].strip() for text in ntrex() for at in range(0, len(text), 32))
    path, spec = (
        _write(folder / "lines.txt", [*filter(None, lines)][: 10**6]),
        "tiktoken:o200k_base",
    )
    loop = _python(loading(spec) + READ + LOOP, path)
    ours, peer = in_turns(repeats, _cost(spec, "--corpus", path, "--unit", "line"), loop)
    yield against("cost on a million short lines: time / a plain loop", ours, peer, 1)


def memory_rows(folder: Path, repeats: int) -> Iterator[Row]:
    text = "\n".join(ntrex()[::6]).encode()[: 8 * 10**6].decode(errors="ignore")
    path = _write(folder / "one.txt", [text])
    (ours,) = in_turns(repeats, _cost("qwen3", "--corpus", path, "--engine", "library"))
    name = "tokenizers on one document of 8 MB: GB in all processes"
    yield Row(name, ours.peak_bytes / 1e9, described(ours), at_most=1)


def explain_rows(folder: Path, repeats: int) -> Iterator[Row]:
    for spec in ("qwen3", "deepseek-v4", "tiktoken:o200k_base", "llama-3", "gemma-3"):
        explain = partial(time_command, [HARNESS, "explain", "hello world", "-t", spec])
        ours, peer = in_turns(3 * repeats, explain, _python(loading(spec)))
        yield against(f"explain -t {spec}: time / the library's import and load", ours, peer, 1.5)


PARTS = {
    "tokenizers": partial(speed_rows, ["qwen3", "deepseek-v4"], BATCH),
    "tiktoken": partial(speed_rows, ["tiktoken:o200k_base", "llama-3"], LOOP),
    "production": production_rows,
    "lines": line_rows,
    "memory": memory_rows,
    "explain": explain_rows,
}
