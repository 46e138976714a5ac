"""Small model-written files that were once miscounted, against `cases/expected.tsv`."""

import pytest

from tests.faults.table import CASES, figure_of, rows_of
from tests.helpers import one_line, run, run_json


@pytest.fixture(autouse=True)
def in_cases(monkeypatch):
    monkeypatch.chdir(CASES)


@pytest.mark.parametrize("row", rows_of("files"), ids=lambda row: row["arguments"])
def test_each_count_is_right(row):
    assert figure_of(row) == pytest.approx(float(row["right"]), abs=float(row["slack"]))


def test_a_model_with_no_unk_is_inspected_and_its_refusals_are_loss():
    findings = {f["check"]: f for f in run_json("inspect", "unigram-no-unk.json")["findings"]}
    assert "Hangul (가 똠 힣 ㅋ ㅠ)" in findings["lost_characters"]["examples"]
    assert "was not finished" in findings["whitespace"]["message"]
    run("inspect", "unigram-no-unk.json", "--strict", expect=1)
    refused = run("inspect", "unigram-no-unk.json", "--corpus", "sample", expect=3)
    assert "Train it again with an unk token" in one_line(refused.stderr)
    assert run_json("diff", "unigram-no-unk.json", "unigram-no-unk.json")["safe_extension"]


def test_a_vocabulary_of_only_special_tokens_loses_every_class_of_character():
    findings = run_json("inspect", "only-special.json", "--corpus", "sample")["findings"]
    assert (findings[0]["check"], findings[0]["count"]) == ("lost_characters", 14)
    assert (findings[-1]["check"], findings[-1]["count"]) == ("unused", 0)
