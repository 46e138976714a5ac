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


def textbook(**case):
    merges = [{"pair": pair.split()} for pair in case.pop("pairs")]
    return harness.check({**case, "merges": merges}).outcomes[0]


def test_a_tie_names_the_rule_that_picks_the_expected_pair():
    # After "aa", aa + a and a + b both stand twice. a + b occurs last, and has the smaller ids.
    hint = textbook(text="aaabdaaabac", pairs=["a a", "a b"]).hint
    assert "ties with ours, at a count of 2" in hint
    assert '"tie_break": "last" or "hf" picks it' in hint
    assert textbook(text="banana", pairs=["b a"]).hint is None


def test_a_case_in_characters_is_told_of_the_other_alphabet():
    assert '"alphabet": "chars"' in textbook(text="猫狗 猫狗", pairs=["猫 狗"]).hint


def test_a_space_may_be_written_as_trace_prints_it():
    assert textbook(text="a b a b a", pairs=["a ␣", "a␣ b"]).status == "ok"
    assert textbook(text="a b a b a", pairs=["a ␣", "a b"]).status == "differs"


def test_a_case_may_leave_out_word_ends():
    # With word ends, the third merge would be un + </w>, 16 times against 15 for h + ug.
    words = {"hug": 10, "pug": 5, "pun": 12, "bun": 4, "hugs": 5}
    encodings = [{"text": "bug", "tokens": ["b", "ug"]}]
    assert textbook(words=words, pairs=["u g", "u n", "h ug"], encodings=encodings).status == "ok"
    assert textbook(words=words, pairs=["u g", "u n", "p un"]).status == "differs"
    assert textbook(words=words, pairs=["u g", "u n", "un </w>"]).status == "ok"
