"""`count` and `count_tokens`. Expected counts come from the libraries, called directly."""

import csv
import gzip
import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas
import pytest
import tokenizers

import harness
from harness.base import limits
from harness.errors import InputError
from tests.corpus.samples import EN, KO
from tests.helpers import one_line, run, run_json, sample
from tests.outside import encoding, missing, pretrained

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "corpus" / "cases"
PRICES = ("--price-date", "2026-12-01")


def tokens(text, name="o200k_base"):
    return len(encoding(name).encode_ordinary(text))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    encoding("o200k_base")
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def by_path(result):
    return {file.path: file.tokens[0] for file in result.files}


@pytest.mark.parametrize("text", ["", " \n", KO, '{"text": "a"}\n', "a,b\n1,2\n", "<|endoftext|>"])
def test_a_pipe_or_one_file_gives_a_bare_number(text):
    write({"a.json": text, "a.csv": text})
    for done in (run("count", input=text), run("count", "a.json"), run("count", "a.csv")):
        assert (done.stdout, done.stderr) == (f"{tokens(text)}\n", "")


def test_several_files_give_a_line_each_and_a_total():
    write({"a.md": EN, "b.md": KO * 9, "empty.md": ""})
    lines = run("count", "a.md", "b.md", "empty.md").stdout.splitlines()
    en, ko = tokens(EN), tokens(KO * 9)
    expected = [(en, "a.md"), (ko, "b.md"), (0, "empty.md"), (en + ko, "total")]
    assert lines == [f"{number:3} {name}" for number, name in expected]
    both = run("count", "*.md", "-t", "gpt-5", "-t", "gpt-4").stdout.splitlines()
    assert both[0].split() == ["gpt-5", "gpt-4"]
    assert both[2].split() == [str(ko), str(tokens(KO * 9, "cl100k_base")), "b.md"]


def test_a_repository_is_every_file_as_text_but_what_git_ignores():
    assert run_json("count", CASES / "repo")["tokenizers"][0]["tokens"] == 103
    write({"r/.gitignore": "node_modules/\n", "r/node_modules/a.js": KO, "r/README.md": EN})
    done = run("count", "r", "--format=json")
    assert json.loads(done.stdout)["files"] == [{"path": "r/README.md", "tokens": [tokens(EN)]}]
    assert done.stderr == "Left out r/.gitignore (hidden); r/node_modules (git ignores it).\n"
    assert by_path(harness.count("r/**/*.*")).keys() == {"r/README.md"}
    for asked in (["r", "--no-ignore"], ["r/node_modules", "r/README.md"]):
        assert run_json("count", *asked)["tokenizers"][0]["tokens"] == tokens(EN) + tokens(KO)


def test_binary_files_are_summed_up_in_one_line():
    write({f"d/{n}.bin": bytes(range(256)) * 9 for n in range(40)} | {"d/a.txt": EN})
    assert run("count", "d").stderr == "Left out d/0.bin and 39 more (binary).\n"
    assert "binary" in run("count", "d/0.bin", expect=2).stderr


def test_files_as_people_save_them_count_as_their_text():
    text = f"{KO}\n{EN}\n" * 5
    saved = {
        "d/bom.txt": text.encode("utf-8-sig"),
        "d/crlf.txt": text.replace("\n", "\r\n"),
        "d/korean.txt": text.encode("cp949"),
        "d/wide.txt": text.encode("utf-16"),
        "d/unmarked.txt": text.encode("utf-16-le"),
        "d/packed.jsonl.gz": gzip.compress(text.encode()),
    }
    write(saved)
    assert by_path(harness.count("d")) == dict.fromkeys(saved, tokens(text))
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("in/a.json", text)
    assert list(by_path(harness.count("a.zip")).values()) == [tokens(text)]


def test_a_document_is_extracted_as_for_cost():
    path = CASES / "tabs.docx"
    (row,) = harness.cost(path, "gpt-5", parallel="none").tokenizers
    assert run("count", path).stdout == f"{row.total.tokens}\n"


def test_a_long_file_in_sections_counts_as_the_whole(monkeypatch):
    for name, size in {"CHUNK": 256, "SECTION": 512, "SHARD": 2048, "LONG_TEXT": 4096}.items():
        monkeypatch.setattr(limits, f"{name}_BYTES", size)
    text = "\n".join(sample())
    write({"long.txt": text})
    assert by_path(harness.count("long.txt")) == {"long.txt": tokens(text)}


@pytest.mark.slow
def test_a_folders_page_has_dollars_the_fit_and_the_heaviest():
    # A space and a common word are one token.
    write({"p/src/a.py": " the" * 200_000, "p/src/b.py": " the" * 50_000, "p/c.md": " a" * 50_000})
    page = one_line(run("count", "p", "--model=gpt-5", "--model=gpt-4.1", *PRICES).stdout)
    assert "gpt-5 300,000 $0.375 272,000 110.3% no" in page
    assert "gpt-4.1 300,000 $0.60" in page
    assert "p/src/ 250,000 83.3%" in page
    assert "p/src/a.py 200,000 66.7%" in page
    result = run_json("count", "p", "--model=gpt-5", "--model=gpt-4.1", "--top=1")
    assert [total["fits"] for total in result["tokenizers"]] == [False, True]
    assert re.findall(r"\S+\.(?:py|md)", run("count", "p", "--top=1").stdout) == ["p/src/a.py"]


def test_a_budget_names_what_is_over():
    write({"a.md": " the" * 10, "b.md": " the" * 21})
    assert not run("count", "*.md", "--max=31", "--max-each=21").stderr
    each = run("count", "*.md", "--max-each=20", expect=1).stderr
    assert each == "b.md has 21 tokens with tiktoken:o200k_base, 1 over the budget of 20.\n"
    assert "The total has 31 tokens" in run("count", "*.md", "--max=30", expect=1).stderr
    assert run("count", "b.md", "--max=0", expect=1).stdout == "21\n"
    run("count", ".", "--max=window", "--model=gpt-5")
    run("count", ".", "--max=1k")
    assert "budget of 30" in run("count", ".", "--max=WINDOW", "--context=30", expect=1).stderr
    assert "--model" in run("count", ".", "--max=window", expect=2).stderr
    assert "such as 100k" in run("count", ".", "--max=lots", expect=2).stderr


@pytest.mark.parametrize("budget", ["--max=999", "--max-each=999"])
@pytest.mark.parametrize(
    ("name", "content"), [("b.md", KO.encode() + b"\xff" + KO.encode()), ("b.pdf", b"%PDF-1.4 cut")]
)
def test_a_file_that_cannot_be_read_never_passes_a_budget(budget, name, content):
    write({"d/a.md": EN, "d/.hidden": EN, "d/a.bin": bytes(range(256)), "d/empty.md": ""})
    run("count", "d", budget)
    write({f"d/{name}": content})
    assert run_json("count", "d", budget, expect=3)["unchecked"] == [f"d/{name}"]
    run("count", "d")
    run("count", "d", budget, "--exclude", name)


def test_a_forgotten_path_never_passes_a_budget():
    assert "No path was given" in run("count", "--max=5", expect=2).stderr
    run("count", "--max-each=5", expect=2, env={})
    assert run("count", "--max=5", input="tea", env={}).stdout == "1\n"
    assert run("count", "-", "--max=5").stdout == "0\n"


@pytest.mark.parametrize("word", ["\xa0", "©", "José", "Müller", "µs", "±", "×"])
def test_source_with_a_stray_latin_1_byte_is_counted(word):
    text = f"# by {word} 2004\nx = 1\n"
    write({"d/a.py": text.encode("latin-1")})
    assert by_path(harness.count("d")) == {"d/a.py": tokens(text)}


def test_a_pattern_that_matches_nothing_is_named():
    write({"d/a.md": EN, "d/.git/a": EN})
    with zipfile.ZipFile("d/b.zip", "w") as archive:
        archive.writestr("in/a.js", EN)
    patterns = ["*.js", ".git", "vendor"]
    for result in (
        harness.count("d", exclude=patterns),
        harness.cost("d", "gpt-5", exclude=patterns),
    ):
        assert [note for note in result.notes if "exclude" in note] == [
            "--exclude matched nothing (vendor)"
        ]


def test_a_tokenizer_that_cannot_be_had_never_passes_a_budget():
    write({"a.md": EN})
    done = run("count", "a.md", "--model=gpt-5", "--model=grok-4", "--max=99", expect=3)
    assert "grok-4: unavailable" in done.stderr
    assert not run("count", "a.md", "-t", "nowhere/tokenizer.json", expect=3).stdout
    assert "trains nothing" in run("count", "a.md", "-t", "hf", expect=2).stderr


def test_a_tokenizer_that_loses_text_is_not_counted_in_silence():
    harness.train("sentencepiece,preset=library", sample("en"), 200).save("english")
    write({"d/a.md": KO, "d/b.md": " "})
    assert "harness cost" in run("count", "d", "-t", "english").stderr


def test_a_files_name_stays_text_in_every_format():
    write({"d/=<b>|x\x1b.md": EN, "d/a.md": KO})
    assert "\x1b" not in run("count", "d").stdout + run("count", "d/*").stdout
    assert "<b>" not in run("count", "d", "--format=html").stdout
    rows = list(csv.reader(io.StringIO(run("count", "d", "--format=csv").stdout)))
    assert [row[1] for row in rows[1:]] == [str(tokens(EN)), str(tokens(KO))]


@pytest.mark.parametrize("command", ["count", "cost", "compare", "probe", "bill", "diff"])
@pytest.mark.parametrize(
    "glob", ["vendor", "vendor/", "vendor/*", "d/vendor", "./d/vendor", "**/vendor/**", "*.js"]
)
def test_exclude_names_files_or_folders_in_every_command(command, glob):
    write({f"d/{n}.md": text for n, text in enumerate(sample("en")[:30])})
    write({"d/vendor/a.js": KO})
    harness.train("hf", [EN], 260).save("tok")
    own = {"diff": ["tok", "tok", "--corpus"], "probe": ["-t", "hf"]}.get(command, ["-tgpt-5"])
    result = json.dumps(run_json(command, *own, "d", "--exclude", glob))
    assert re.search('"skipped": ..?"path": "d/vendor[^"]*", "reason": "it matches --ex', result)


@pytest.mark.slow
def test_workers_count_a_large_folder():
    texts = ["\n".join(sample()[start:]) for start in range(30)]
    files = {f"d/{n}.txt": text for n, text in enumerate(texts)}
    write(files)
    both = ["tiktoken:o200k_base", "tiktoken:cl100k_base"]
    result = harness.count("d", both, jobs=2, engine="library")
    assert by_path(result) == {name: tokens(text) for name, text in files.items()}


def test_count_tokens_takes_a_string_or_a_column():
    assert harness.count_tokens(KO) == tokens(KO)
    assert (harness.count_tokens(""), harness.count_tokens([])) == (0, [])
    assert harness.count_tokens(iter([KO]), encoding("cl100k_base")) == [tokens(KO, "cl100k_base")]
    qwen = tokenizers.Tokenizer.from_str(json.dumps(pretrained("qwen3").definition()))
    table = pandas.DataFrame({"body": [KO, "", f"{EN}\r\n"]}, index=[7, 3, 5])
    table["n"] = harness.count_tokens(table["body"], "qwen3")
    assert list(table["n"]) == [len(qwen.encode(text).ids) for text in table["body"]]
    with pytest.raises(InputError, match="missing value at position 1"):
        harness.count_tokens(pandas.Series([EN, None]))


def test_count_tokens_on_enough_text_for_the_engine(small_is_bulk):
    texts = sample() * 30
    assert harness.count_tokens(texts) == [*map(tokens, sample())] * 30


def test_count_tokens_sees_a_tokenizer_that_was_saved_again():
    harness.train("hf", ["ab"], 256).save("tok")
    assert harness.count_tokens("ab", "tok") == 2
    harness.train("hf", ["ab"] * 9, 257).save("tok")
    assert harness.count_tokens("ab", "tok") == 1


def test_claude_is_counted_as_cost_counts_it():
    expected = pretrained("claude-3").count(KO)
    assert harness.count_tokens(KO, "claude-sonnet-4-5") == expected
    assert run("count", "-t", "claude-3", input=KO).stdout == f"{expected}\n"


@pytest.mark.slow
def test_the_pre_commit_hook_fails_a_commit_that_is_over_budget():
    if not shutil.which("git"):
        missing("git is not installed")
    from pre_commit.clientlib import load_manifest

    (hook,) = load_manifest(str(ROOT / ".pre-commit-hooks.yaml"))
    # The hook's own language would install the package again, which takes minutes.
    hook |= {"language": "system", "args": ["--max-each", "20"], "files": "^prompts/"}
    write({".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]})})
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "PRE_COMMIT_HOME": str(Path.cwd() / ".git" / "home")}
    for words, status in ((20, 0), (21, 1)):
        write({"prompts/a.md": " the" * words, "prompts/b.png": b"\x89PNG\0", "c.md": KO * 9})
        script = "git init -q . && git add . && pre-commit run"
        done = subprocess.run(script, shell=True, env=env, capture_output=True, text=True)
        assert done.returncode == status, done
    assert "prompts/a.md has 21 tokens" in done.stdout
