"""Every flag, Python name and JSON field of a released commit is still there.

Each `COMMIT.txt` beside this file lists one release's names, one a line. It is never edited.
"""

import inspect
import pkgutil
import re
from collections import defaultdict
from pathlib import Path

import pytest

import harness
from tests.helpers import run, sample, write_records
from tests.outside import encoding

FLAGS, ARGUMENTS, FIELDS = defaultdict(set), defaultdict(list), defaultdict(set)
for listing in Path(__file__).parent.glob("*.txt"):
    for line in listing.read_text().splitlines():
        if match := re.fullmatch(r"json:(\w+)\.(.+)", line):
            FIELDS[match[1]].add(match[2])
        elif match := re.fullmatch(r"(\w+) (--[\w-]+)", line):
            FLAGS[match[1]].add(match[2])
        else:
            name, position, argument = re.fullmatch(
                r"(harness[\w.]+)(?:\((?:(\d+):)?(\w+)\))?", line
            ).groups()
            ARGUMENTS[name] += [(position, argument)] if argument else []


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command):
    offered = run(command, "--help").stdout.partition("Options:")[2]
    assert FLAGS[command] <= set(re.findall(r"(?m)(?:^  |, )(--[\w-]+)", offered))


@pytest.mark.parametrize("name", ARGUMENTS)
def test_python_names_and_arguments(name):
    found = pkgutil.resolve_name(name)
    for position, argument in ARGUMENTS[name]:
        parameters = inspect.signature(found).parameters
        if position is None:
            assert parameters[argument].kind is not inspect.Parameter.POSITIONAL_ONLY
        else:
            assert list(parameters)[int(position)] == argument
            assert parameters[argument].kind is not inspect.Parameter.KEYWORD_ONLY


def field_paths(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from field_paths(item, path)
    elif isinstance(value, dict):
        for key, member in value.items():
            yield path + key
            yield from field_paths(member, f"{path}{key}.")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    records = [{"text": text, "lang": tag} for tag in ("en", "ko") for text in sample(tag)]
    harness.train("hf", sample("en"), 400).save(folder / "saved")
    return write_records(folder / "docs.jsonl", records), folder / "saved"


def bill(corpus, saved):
    encoding("o200k_base")
    return harness.bill(corpus, models="gpt-5", per_month=10, prompt_cache=True)


JOBS = {
    "bill": bill,
    "bpb": lambda corpus, saved: harness.bpb(corpus, saved, losses=2),
    "cache": lambda corpus, saved: harness.cache(),
    "check": lambda corpus, saved: harness.check(),
    "compare": lambda corpus, saved: harness.compare(
        corpus, ["local", "hf", "sentencepiece,preset=library"], vocab_size=1000
    ),
    "cost": lambda corpus, saved: harness.cost(corpus, saved, price=1, context=10),
    "diff": lambda corpus, saved: harness.diff(saved, saved, corpus),
    "encode": lambda corpus, saved: harness.encode_to(
        saved.with_name("shards"), saved, corpus, eos="none"
    ),
    "explain": lambda corpus, saved: harness.explain("text", saved),
    "extend": lambda corpus, saved: harness.extend(
        saved.with_name("extended"), saved, f"ko={corpus}", add=5
    ),
    "models": lambda corpus, saved: harness.models(),
    "probe": lambda corpus, saved: harness.probe(corpus, "local"),
    "sweep": lambda corpus, saved: harness.sweep(
        corpus, "local", vocab_sizes=[300, 400], dim=8, body_params=10_000
    ),
    "trace": lambda corpus, saved: harness.trace("aaabdaaabac", 3),
}


@pytest.mark.parametrize("kind", FIELDS)
def test_json_fields(kind, inputs):
    assert FIELDS[kind] <= set(field_paths(JOBS[kind](*inputs).to_dict()))
