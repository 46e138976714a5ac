"""The docs' examples run, their figures are the published ones, and their links lead somewhere."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from harness.catalog.models import find_model
from harness.cli.main import build_app
from harness.cli.table import COMMANDS
from tests.helpers import run, run_json
from tests.outside import corpus_texts, hub_path, missing, pretrained

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]

# These pages are not about a command, so they need not open with an example.
NOT_GUIDES = {"README.md", "CHANGELOG.md", "developing.md", "performance.md"}
PYTHON_GUIDES = {"adapters.md", "local-bpe.md", "python-api.md", "requests.md"}

# The tokenizers that a page's console examples download, besides tiktoken:o200k_base.
DOWNLOADS = {
    "README.md": ["qwen3", "deepseek-v4", "gemma-3"],
    "adapt.md": ["hf:openai-community/gpt2"],
    "cost.md": ["claude-3"],
    "inspect.md": ["hf:HuggingFaceTB/SmolLM2-135M-Instruct"],
    "metrics.md": ["hf:google-t5/t5-small"],
    "models.md": ["llama-3", "qwen3"],
    "serve.md": ["tiktoken:cl100k_base"],
}


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", text_of(page))


def published(name):
    return {
        row["spec"]: row for row in json.loads(text_of(f"reports/{name}/report.json"))["tokenizers"]
    }


def name_of(page):
    return page.name


@pytest.mark.parametrize("page", [p for p in PAGES if p.name not in NOT_GUIDES], ids=name_of)
def test_a_guide_opens_with_an_example(page):
    opening = re.match(r"# .*\n\n((?:.+\n)+\n)?```(\w+)\n", text_of(page))
    assert opening, "only the title and one sentence may come before the first example"
    introduction, language = opening.groups(default="")
    sentence_ends = re.findall(r"[.?!]\s", introduction)
    assert len(sentence_ends) <= 1
    if page.name in PYTHON_GUIDES:
        assert language == "python"
    else:
        assert language == "console"
        lines = blocks(page, "console")[0].splitlines()
        assert lines[0].startswith("$ ")
        assert any(line != "..." and not line.startswith("$ ") for line in lines)


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=name_of)
def test_console_examples_print_what_they_show(page, tmp_path):
    for spec in ["tiktoken:o200k_base", *DOWNLOADS.get(page.name, [])]:
        pretrained(spec)
    if page.name == "README.md":
        corpus_texts("zh_wiki")
        corpus_texts("ko_wiki")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "homework.json").write_text(blocks("docs/learn-bpe.md", "json")[0])
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    examples = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")))
    assert examples
    for command, shown in examples:
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=os.environ | path, capture_output=True
        )
        pattern = "(?:.*\n)*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", shown)))
        printed = done.stdout.decode().rstrip("\n")
        assert re.fullmatch(pattern, printed and printed + "\n"), (command, done)


@pytest.mark.slow
@pytest.mark.parametrize("page", ["docs/python-api.md", "docs/local-bpe.md"])
def test_python_examples_run(page, tmp_path):
    subprocess.run(
        [sys.executable, "-c", "".join(blocks(page, "python"))], cwd=tmp_path, check=True
    )


@pytest.mark.slow
def test_the_examples_on_requests_hold_and_the_embedding_model_reads_each_chunk_whole():
    from transformers import AutoTokenizer

    embedder = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    for spec in ("gpt-5", "claude-3", embedder):
        pretrained(spec)
    exec("".join(blocks("README.md", "python")), {})
    names = {}
    exec("".join(blocks("docs/requests.md", "python")), names)
    chunks = names["chunks"]
    config = json.loads(Path(hub_path(embedder, "sentence_bert_config.json")).read_text())
    sizes = [len(ids) for ids in AutoTokenizer.from_pretrained(embedder)(chunks)["input_ids"]]
    assert 0.8 * config["max_seq_length"] < max(sizes) <= config["max_seq_length"]
    assert " ".join(chunks).split() == names["text"].split()


@pytest.mark.slow
def test_the_guide_to_a_training_run_works_as_written(tmp_path):
    corpus_texts("wiki")
    page, path = "docs/training-run.md", f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
    script = ["sh", "-ec", "".join(blocks(page, "sh"))]
    subprocess.run(script, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    subprocess.run(
        [sys.executable, "-c", "".join(blocks(page, "python"))], cwd=tmp_path, check=True
    )


@pytest.mark.slow
def test_the_example_plugin_works_once_installed(tmp_path):
    (package := tmp_path / "package").mkdir()
    (package / "pyproject.toml").write_text(blocks("docs/adapters.md", "toml")[0])
    (package / "harness_letters.py").write_text(
        blocks("docs/adapters.md", "python")[0], encoding="utf-8"
    )
    install = [sys.executable, "-m", "pip", "install", "--target", tmp_path / "site", package]
    done = subprocess.run(install, capture_output=True, text=True)
    if done.returncode and "build dependencies" in done.stdout + done.stderr:
        missing("pip cannot fetch setuptools")
    assert done.returncode == 0, done.stderr
    env = {"PYTHONPATH": str(tmp_path / "site")}
    contract = [sys.executable, "-c", blocks("docs/adapters.md", "python")[1]]
    subprocess.run(contract, env=os.environ | env, check=True)
    counter = [sys.executable, "-c", blocks("docs/adapters.md", "python")[2]]
    subprocess.run(counter, check=True)
    assert "one token a character" in run("tokenizers", env=env).stdout
    (tmp_path / "large.txt").write_text("".join(f"line {n}\n" for n in range(100_000)))
    for corpus, lossless in (("sample", False), (tmp_path / "large.txt", True)):
        report = run_json("compare", "--corpus", corpus, "-t", "letters", env=env)
        (row,) = report["tokenizers"]
        assert (row["total"]["tokens_per_char"], row["lossless"]) == (1, lossless)
        assert row["total"]["unk_tokens"] == row["total"]["lost_chars"]
        assert report["versions"]["harness-letters"] == "1.0"
    sweep = run_json("sweep", "-t", "letters", "--vocab-sizes", "100,200", env=env)
    assert [point["vocab_size"] for point in sweep["tokenizers"][0]["points"]] == [100, 200]


def test_the_readmes_table_is_the_published_one():
    rows = re.findall(r"(?m)^\| `([^`]+)` \|( [\d,]+ \|.*)\|$", text_of("README.md"))
    report = published("production")
    assert [spec for spec, _ in rows] == list(report)
    for spec, cells in rows:
        row, premium = report[spec], report[spec]["premium"]
        assert row["lossless"] is (None if spec.startswith("claude") else True)
        assert cells.replace("|", " ").split() == [
            f"{premium['en']['tokens']:,}",
            *(f"{premium[tag]['ratio']:.2f}" for tag in ("zh-Hans", "zh-Hant", "ko", "ja")),
            f"${row['price']['languages']['ko']:.3f}",
            f"`{row['model']}`",
        ]


def test_the_vocabulary_pages_table_is_the_published_one():
    rows = re.findall(
        r"(?m)^\| `(.+)` \| ([\d,]+) \| (\S+) \| (\S+) \|$", text_of("docs/vocabulary-size.md")
    )
    assert len(rows) == 5
    for spec, size, *cells in rows:
        points = published("ko-sweep")[spec]["points"]
        (val,) = (point["val"] for point in points if f"{point['requested']:,}" == size)
        assert cells == [f"{val['tokens_per_char']:.3f}", f"{val['fragment_rate']:.1%}"]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", text_of(target))
            slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert anchor in slugs, anchor


@pytest.fixture(scope="module")
def flags_by_command():
    flags = {}
    for name in COMMANDS:
        command = typer.main.get_command(build_app([name, "--help"])).commands[name]
        flags[name] = {"--help"}
        for parameter in command.params:
            flags[name].update(parameter.opts, parameter.secondary_opts)
    return flags


def code_in(page):
    """Each line of a page's shell examples, and each span of inline code."""
    for block in blocks(page, "sh"):
        yield from block.replace("\\\n", " ").splitlines()
    for block in blocks(page, "console"):
        yield from re.findall(r"(?m)^\$ (.*)", block)
    prose = re.sub(r"(?ms)^```.*?^```$", "", text_of(page))
    yield from re.findall(r"`([^`]+)`", prose)


# The changelog is left out, because it may name a flag that is gone.
@pytest.mark.parametrize("page", [p for p in PAGES if p.name != "CHANGELOG.md"], ids=name_of)
def test_every_flag_in_the_docs_exists(page, flags_by_command):
    all_flags = set().union(*flags_by_command.values())
    for code in code_in(page):
        for step in code.split(" | "):
            first_word = step.removeprefix("harness ").partition(" ")[0]
            if first_word in flags_by_command:
                known = flags_by_command[first_word]
            elif first_word.startswith("--") or step.startswith("harness "):
                known = all_flags | {"--version"}
            else:
                continue
            assert set(re.findall(r"(?<!\S)--[a-z-]+", step)) <= known, step


def test_the_readme_names_no_model_that_is_deprecated_or_routed():
    names = re.findall(r"--model (?!all)(\S+)|`(\S+/\S+)` \|\n", text_of("README.md"))
    assert len(names) > 10
    for name in map("".join, names):
        assert not re.search("deprecated|routed", " ".join(find_model(name).notes)), name


@pytest.mark.parametrize("family", ["OpenAI", "Gemini", "Claude 3 to 4.6", "Claude 4.7 onward"])
def test_the_readme_has_the_published_errors_of_bills(family):
    published = json.loads(text_of("reports/accuracy/report.json"))["rows"]
    rows = {row["kind"]: row for row in published if row["family"] == family}
    text, tools = rows["text"], [rows[kind] for kind in ("tools", "calls") if kind in rows]
    cells = [
        text["calls"],
        f"{text['exact_calls'] / text['calls']:.0%}",
        sum(row["calls"] for row in tools),
        f"{max(row['median_error'] for row in tools):.1%}",
    ]
    assert f"| {family} | {' | '.join(map(str, cells))} |" in text_of("README.md")


def test_the_readme_has_the_published_error_of_litellm():
    total = json.loads(text_of("reports/accuracy/report.json"))["total"]
    errors = re.findall(r"are within ([\d.]+%)", text_of("README.md"))
    assert errors == [f"{one['p90_error']:.1%}" for one in (total, total["litellm"])]


def test_the_example_of_a_command_runs():
    names = {}
    exec(blocks("docs/developing.md", "python")[0], names)
    result = names["size"](texts=["tea", "차", "녹차"], language="ko")
    assert str(result).startswith("2 documents")
