"""The quickest other ways to count: tokenizers 1.0, gigatoken, and our own release 0.1.0."""

import compileall
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from harness.adapters.byte_alphabet import bytes_to_unicode

import harness
from harness.bpe.patterns import PATTERNS, for_tokenizers
from harness.catalog.production import production_tokenizers, tiktoken_cache_path
from tests.benchmarks.timing import ROOT

RELEASE = "f50d83f"
GIGATOKEN = "import sys; from gigatoken import gigatoken_rs as g; tokenizer = g."


def tokenizers_1(folder: Path) -> str:
    """The Python of an environment of its own, since transformers allows only older versions."""
    uv, python = Path(sys.executable).with_name("uv"), folder / "tokenizers-1" / "bin" / "python"
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, python.parents[1]], check=True)
    subprocess.run(
        [uv, "pip", "install", "-q", "--python", python, "tokenizers==1.0.1"], check=True
    )
    return str(python)


def tokenizer_json(spec: str, folder: Path) -> Path:
    """The maker's file, or a rank table with one merge for each token, which loads soonest."""
    entry = production_tokenizers()[spec]
    if entry.kind == "hf":
        return entry.files[0].path()
    tokenizer = harness.load(spec)
    names = {id: bytes_to_unicode(token) for token, id in tokenizer.table.ranks.items()}
    slots = tokenizer.engine().vocabulary.table.slots.reshape(-1, 2)
    made = sorted((id, divmod(pair, 1 << 32)) for pair, id in slots.tolist() if pair >= 0)
    pattern = {"Regex": for_tokenizers(tokenizer.table.pattern)}
    split = {"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False}
    to_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    steps = [split, to_bytes | {"use_regex": False}]
    model = {
        "type": "BPE",
        "ignore_merges": True,
        "vocab": {name: id for id, name in names.items()},
        "merges": [[names[left], names[right]] for _, (left, right) in made],
    }
    pipeline = {"pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}, "model": model}
    path = folder / "tokenizer.json"
    path.write_text(json.dumps({"version": "1.0", "added_tokens": [], **pipeline}))
    return path


def loading_gigatoken(spec: str, definition: Path) -> str:
    """Code that loads gigatoken as its users would. It reads Llama 3 only as a tokenizer.json."""
    if harness.load(spec).pipeline()["pattern"] not in PATTERNS:
        return f"{GIGATOKEN}BPETokenizer.from_hf({str(definition)!r})"
    path = tiktoken_cache_path(production_tokenizers()[spec].files[0].url)
    return f"{GIGATOKEN}BPETokenizer.from_tiktoken({str(path)!r}, 'o200k')"


def released(folder: Path) -> tuple[list[str], dict[str, str]]:
    """The command of release 0.1.0, and an environment in which it has a cache of its own."""
    source = folder / "released"
    archive = folder / "released.tar"
    packages = ["harness", "adapters", "corpora"]
    subprocess.run(["git", "archive", "-o", archive, RELEASE, *packages], cwd=ROOT, check=True)
    with tarfile.open(archive) as files:
        files.extractall(source, filter="data")
    for package in packages[1:]:
        (source / package).rename(source / "harness" / package)
    compileall.compile_dir(source, quiet=1)
    env = os.environ | {"PYTHONPATH": str(source), "HARNESS_CACHE": str(folder / "released-cache")}
    return [sys.executable, "-P", "-m", "harness"], env
