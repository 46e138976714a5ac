import json

import pytest

import harness
from harness.errors import InputError
from tests.helpers import one_line, run, run_json


def traces(tmp_path, **case):
    (tmp_path / "traces.json").write_text(json.dumps({"schema": 1, "cases": [case]}))
    return tmp_path / "traces.json"


def test_the_built_in_traces_pass_everywhere():
    outcomes = run_json("check")["outcomes"]
    ran = {outcome["runner"] for outcome in outcomes if outcome["status"] == "ok"}
    assert ran == {"textbook", "engine", "tiktoken", "hf"}


def test_a_wrong_expectation_fails_at_its_first_round(tmp_path):
    merges = [{"pair": [97, 97]}, {"pair": [97, 98]}, {"pair": [256, 257]}]
    done = run("check", traces(tmp_path, text="aaabdaaabac", merges=merges), expect=1)
    assert "round 2: expected pair (97, 98), got (256, 97)" in one_line(done.stdout)


@pytest.mark.parametrize(
    ("wrong", "runners"),
    [
        ({"merges": [{"pair": [65, 65], "count": 1}]}, 1),
        ({"merges": [{"pair": [65, 65], "replaced": 2}]}, 1),
        ({"merges": [{"pair": [65, 65], "counts": []}]}, 1),
        ({"merges": [{"pair": ["A", "A"], "id": 300}]}, 2),
        ({"rounds": 2}, 2),
        ({"vocab_size": 256}, 2),
        ({"bytes_per_token": 3}, 1),
        ({"ids": [65, 256]}, 4),
        ({"encodings": [{"text": "AAAA", "tokens": ["AAAA"]}]}, 4),
    ],
)
def test_every_kind_of_expectation_can_fail(tmp_path, wrong, runners):
    result = harness.check(
        traces(tmp_path, **{"text": "AAA", "merges": [{"pair": [65, 65]}], **wrong})
    )
    assert [outcome.status for outcome in result.outcomes].count("differs") == runners


@pytest.mark.parametrize(
    "arguments",
    [
        {"text": "the theme 猫猫", "pattern": "gpt2", "tie_break": "hf", "special": ["<s>"]},
        {"words": {"low": 5, "lower": 2}},
    ],
)
def test_a_saved_trace_is_an_expected_trace(tmp_path, arguments):
    (tmp_path / "t.json").write_text(
        harness.trace(**arguments, encode="lowest").to_json(), encoding="utf-8"
    )
    assert harness.check(tmp_path / "t.json").passed


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"schema": 1, "cases": [', "cut off"),
        ('{"schema": 2}', "newer"),
        ('{"schema": 1, "cases": []}', "at least 1"),
        ('{"schema": 1, "cases": [{"text": "a", "merges": [], "idz": [1]}]}', "idz"),
        ("[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_an_error_not_a_pass(tmp_path, content, message):
    (tmp_path / "t.json").write_text(content)
    with pytest.raises(InputError, match=message):
        harness.check(tmp_path / "t.json")


def test_the_json_of_a_trace():
    traced = run_json("trace", "aaabdaaabac", "--merges", 3)
    merges = [(merge["pair"], merge["id"], merge["count"]) for merge in traced["merges"]]
    assert merges == [([97, 97], 256, 4), ([256, 97], 257, 2), ([257, 98], 258, 2)]
    assert (traced["ids"], traced["vocab_size"]) == ([258, 100, 258, 97, 99], 259)


@pytest.mark.parametrize("format", ["table", "markdown", "json"])
def test_a_piece_of_a_character_is_shown_as_its_bytes(format):
    shown = harness.trace("猫猫", 1).render(format)
    assert "0xE7" in shown
    assert "�" not in shown
