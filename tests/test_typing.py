"""The public API as a type checker sees it."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import harness

ROOT = Path(__file__).parents[1]
JOBS = [name for name in dir(harness) if hasattr(getattr(harness, name), "options_type")]
# A line that must be refused ends with mypy's code for the fault.
PROGRAM = """
from pathlib import Path

import tiktoken

import harness

tok = harness.load("tiktoken:o200k_base")
ids: list[int] = tok.encode("<|endoftext|>", allow_special=True)
plain: harness.Tokenizer = harness.train("local", ["a"], 300, special=["<s>"])
report: harness.Report = harness.compare(Path("docs"), ["local", tok], vocab_size=8000, on="test")
harness.cost(["a", Path("b")], tiktoken.get_encoding("gpt2"), price=2, per_document=Path("a.csv"))
harness.cost(texts={"ko": ["가"]}, tokenizers=plain, models="gpt-5", field=["a", "b"], cache=False)
harness.bill(conversations=[[{"role": "user", "content": "Hi"}]], per_month=10).left_out
harness.sweep("ko_wiki", "local", vocab_sizes=[300, "16k"], max_embedding_share=0.1)
harness.train_to(Path("out"), "local", "wiki", mix={"ko": 2}, export="tiktoken,hf")
harness.bpb("val.txt", tok, losses=2.3)
harness.diff(tok, "other/").shared + 1
harness.testing.check_tokenizer(tok, kind="tiktoken")
harness.explain("tea", [tok, "qwen3"], models="claude-opus-5")
body: dict[str, object] = harness.fit_request({"model": "gpt-5", "input": "Hi"}, max_tokens=9)
harness.truncate("tea", harness.count_request(body, allow_uncounted=True), tok).upper()
harness.count_request("tea", "gpt-5")  # arg-type
harness.compare(vocab_sise="big")  # call-arg
harness.compare(vocab_size="big")  # arg-type
harness.compare(on="train")  # arg-type
harness.count(unit="line")  # call-arg
harness.cost(tokenizers=3)  # arg-type
harness.extend("out", "qwen3", special=["<s>"])  # call-arg
harness.probe().winner  # attr-defined
harness.compair()  # attr-defined
"""


@pytest.mark.slow
def test_mypy_takes_the_documented_calls_and_refuses_wrong_ones(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-m", "mypy", program], cwd=ROOT, capture_output=True, text=True
    )
    found = re.findall(r"(?m)^.*:(\d+): error: .*\[([a-z-]+)\]$", done.stdout)
    lines = enumerate(PROGRAM.split("\n"), 1)
    assert found == [(str(at), line.partition("  # ")[2]) for at, line in lines if "  # " in line]


@pytest.mark.parametrize("name", JOBS)
def test_the_stub_has_the_arguments_that_a_job_takes(name):
    stub = {}
    exec((ROOT / "harness" / "__init__.pyi").read_text(encoding="utf-8"), stub)
    written, real = (
        inspect.signature(job).parameters for job in (stub[name], getattr(harness, name))
    )
    assert [(p.name, p.kind) for p in written.values()] == [(p.name, p.kind) for p in real.values()]
