import json
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

import harness
from harness.base.option import amount
from harness.cli.table import COMMANDS
from tests.helpers import COMMAND, run, run_json, sample


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer")
    harness.train("local,pattern=none", ["aaabdaaabac"], 260, special=["<s>"]).save(folder)
    return folder


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    assert f"  harness {command}" in run(command, "--help").stdout.partition("Example")[2]


def test_the_listings_name_what_can_be_named():
    names = [corpus["name"] for corpus in run_json("corpora")["corpora"]]
    assert names == ["sample", "zh_wiki", "ko_wiki", "en_wiki", "ja_wiki", "wiki", "ntrex"]
    assert "Korean" in run("corpora", "ntrex").stdout
    assert "tiktoken:o200k_base" in run("tokenizers").stdout


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("16000", 16_000),
        ("16,000", 16_000),
        ("59M", 59 * 10**6),
        ("1.5B", 15 * 10**8),
        ("1e9", 10**9),
        ("100MB", 10**8),
    ],
)
def test_amounts(written, value):
    assert amount(written) == value


@pytest.mark.parametrize("written", ["1,5M", "1.5", "many", ""])
def test_a_doubtful_amount_is_refused(written):
    with pytest.raises(harness.HarnessError):
        amount(written)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare --corpus zh-wiki", "Did you mean zh_wiki"),
        ("compare --corpus no/such.txt", "no/such.txt"),
        ("compare --on train", "val, test"),
        ("compare --vocab-size 0", "harness probe"),
        ("compare --unit page", "page"),
        ("compare --jobs 0", "--jobs"),
        ("compare --parallel zh_wiki", "not aligned"),
        ("cost --price -1", "--price"),
        ("sweep --vocab-sizes 16,000", "16k"),
        ("sweep --vocab-sizes 6,400", "16k"),
        ("cost --price 1e308", "--price"),
        ("trace", "TEXT or --words"),
        ("trace ab --tie-break frist", "first"),
        ("trace --words low:x", "low:5"),
        ("check --tolerance 0.1", "--tolerance works only with --baseline"),
        ("check a.json --baseline b.json", "FILE does not go with --baseline"),
        ("explain", "Give a text"),
        ("explain tea --model all", "harness cost"),
        ("inspect", "needs a tokenizer"),
        ("diff qwen3", "two tokenizers"),
    ],
)
def test_bad_usage_exits_2_with_advice(arguments, message):
    assert message in run(*arguments.split(), expect=2).stderr


def test_encode_and_decode_take_arguments_files_and_pipes(saved, tmp_path):
    assert run("encode", "-t", saved, "aaab").stdout == "259\n"
    assert run("decode", "-t", saved, "[259,", "98]").stdout == "aaaba"
    text = "aaab\r\n猫 <s>\n\n"
    (tmp_path / "a.txt").write_bytes(text.encode())
    ids = run("encode", "-t", saved, "--file", tmp_path / "a.txt").stdout
    assert run("encode", "-t", saved, input=text, env={}).stdout == ids
    assert run("decode", "-t", saved, input=ids).stdout == text
    assert (
        run("decode", "-t", saved, input=run("encode", "-t", saved, input="").stdout).stdout == ""
    )


def test_special_text_needs_permission(saved):
    assert run_json("encode", "-t", saved, "<s>") == {"ids": [61, 116, 63]}
    assert run_json("encode", "-t", saved, "<s>", "--allow-special") == {"ids": [0]}


def test_bad_ids_are_explained(saved):
    assert "out of range" in run("decode", "-t", saved, 260, expect=2).stderr
    assert "not an id" in run("decode", "-t", saved, "1.5", expect=2).stderr
    assert "end inside a character" in run("decode", "-t", saved, 232).stderr


def in_a_terminal(*arguments, **env):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=theirs, stderr=theirs, env=environment
    ):
        os.close(theirs)
        shown = b""
        # Linux ends a terminal's output with an error.
        with open(ours, "rb", buffering=0) as screen, suppress(OSError):
            while chunk := screen.read(65536):
                shown += chunk
    return shown.decode()


@pytest.mark.slow
def test_colour_is_for_terminals_that_want_it(saved):
    assert "\x1b[30;48" in in_a_terminal("explain", "aaabd", "-t", saved)
    assert "|aaab|d  |" in in_a_terminal("explain", "aaabd", "-t", saved, NO_COLOR="1")
    assert "<U+001B>" in in_a_terminal("decode", "-t", saved, 28)


def test_a_terminal_shows_progress(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(sample()), encoding="utf-8")
    assert "Training hf" in in_a_terminal("compare", "--corpus", tmp_path, "-t", "hf", "--no-cache")


def test_a_size_in_bytes_may_end_in_b():
    report = run_json("probe", "-t", "hf", "--max-train-bytes", "5000B")
    assert report["settings"]["max_train_bytes"] == 5000


def test_help_and_errors_are_utf8_whatever_the_systems_encoding():
    env = {"PYTHONIOENCODING": "cp1252"}
    assert "회의실" in run("explain", "--help", env=env).stdout
    assert "회의실.txt" in run("cost", "회의실.txt", env=env, expect=2).stderr


def test_help_lists_the_commands_own_options_then_reading_then_running():
    sections = re.split(r"(?m)^(Options|Reading the text|Running):$", run("cost", "--help").stdout)
    assert sections[1::2] == ["Options", "Reading the text", "Running"]
    own, reading, running = (re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", s) for s in sections[2::2])
    assert own[:4] == ["--corpus", "--tokenizer", "--model", "--price"]
    assert {"--delimiter", "--unit", "--languages"} <= set(reading)
    assert set(running) == {"--seed", "--engine", "--jobs", "--no-cache", "--scheduler"}


def test_help_lists_every_command_once_with_the_everyday_ones_first():
    listed = re.findall(r"(?m)^  (\w+)  +[A-Z]", run("--help").stdout)
    assert listed[:3] == ["count", "cost", "bill"]
    assert sorted(listed) == sorted(COMMANDS)
    assert len(listed) == 22


def test_an_argument_may_also_be_given_by_its_flag(saved, tmp_path):
    assert run_json("inspect", "-t", saved) == run_json("inspect", saved)
    assert run_json("diff", "-t", saved, "-t", saved) == run_json("diff", saved, saved)
    (tmp_path / "a.txt").write_text("aaab")
    for given in (tmp_path / "a.txt", f"en={tmp_path / 'a.txt'}"):
        assert run_json("count", "--corpus", given, "-t", saved)["tokenizers"][0]["tokens"] == 1


def test_count_takes_a_named_corpus_unless_a_file_has_that_name(saved, tmp_path, monkeypatch):
    expected = sum(map(len, harness.load(saved).encode_batch(sample())))
    counted = run_json("count", "--corpus", "sample", "-t", saved)
    assert counted["tokenizers"][0]["tokens"] == expected
    assert "sample/ko" in [file["path"] for file in counted["files"]]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sample").write_text("aaab")
    assert run_json("count", "sample", "-t", saved)["tokenizers"][0]["tokens"] == 1


def test_compare_takes_a_price_and_a_window(saved):
    (row,) = run_json("compare", "-t", saved, "--price", 2, "--context", 100)["tokenizers"]
    assert row["price"]["total"] == pytest.approx(row["total"]["tokens"] * 2 / 1e6)
    assert row["context"]["window"] == 100


def test_any_result_is_saved_and_replaces_only_an_earlier_report(saved, tmp_path):
    def explain(text, expect=0):
        return run("explain", text, "-t", saved, "--details", "--out", tmp_path, expect=expect)

    explain("aaab")
    assert "in place of the earlier report" in explain("ab").stderr
    assert json.loads((tmp_path / "report.json").read_text())["tokenizers"][0]["ids"] == [98, 99]
    (tmp_path / "report.md").write_text("My own notes")
    assert "--force" in explain("b", expect=2).stderr
    assert (tmp_path / "report.md").read_text() == "My own notes"


def test_a_glob_with_an_equals_sign_names_no_language(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "year=2024").mkdir()
    (tmp_path / "year=2024" / "a.txt").write_text("aaab")
    assert harness.count("year=2024/*.txt", saved).tokenizers[0].tokens == 1
    assert harness.cost("year=2024/*.txt", saved).tokenizers[0].total.tokens == 1
