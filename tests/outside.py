"""Outside data for tests. What is not available skips the test, or fails it in CI."""

import functools
import gzip
import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(f"outside data is required in CI: {reason}")
    pytest.skip(reason)


def shared(*parts):
    path = SHARED.joinpath(*parts)
    if not path.exists():
        missing(f"{path} is not here")
    return path


@functools.cache
def corpus_texts(name, language=None):
    """The documents of a named corpus."""
    from harness.corpus.named import named_documents
    from harness.errors import UnavailableError

    try:
        return [d.text for d in named_documents(name, [language] if language else None)]
    except UnavailableError as error:
        missing(str(error))


def pretrained(spec):
    """A tokenizer that has to be downloaded."""
    import harness
    from harness.errors import UnavailableError

    try:
        return harness.load(spec)
    except UnavailableError as error:
        missing(str(error))


def hub_path(repository, filename="tokenizer.json"):
    import huggingface_hub

    try:
        return huggingface_hub.hf_hub_download(repository, filename)
    except OSError as error:
        missing(f"{repository}/{filename}: {error}")


def with_torch(*arguments, expect=0):
    """Run Python where it can import PyTorch. `TORCH_PATH` may name a folder that holds it."""
    env = os.environ | {"PYTHONPATH": os.environ.get("TORCH_PATH", ""), "OMP_NUM_THREADS": "1"}
    if not (find_spec("torch") or Path(env["PYTHONPATH"], "torch").is_dir()):
        missing("PyTorch is not installed")
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == expect, done.stderr
    return done


def encoding(name):
    """One of tiktoken's encodings, straight from the library."""
    import tiktoken

    try:
        return tiktoken.get_encoding(name)
    except OSError as error:
        missing(f"{name}: {error}")


def recorded_calls(project="*"):
    """Real API calls with what was billed, of one project or of all."""
    for path in sorted(shared("recorded").glob(f"{project}.jsonl.gz")):
        with gzip.open(path) as lines:
            yield from map(json.loads, lines)
