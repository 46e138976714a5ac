"""What users stored with a release still opens. The files in `stored/` are never written again."""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest

import harness

STORED = Path(__file__).parent / "stored"


def test_a_version_1_baseline_still_passes():
    result = harness.check_baseline(STORED / "compare-1.json")
    assert (result.passed, result.moved) == (True, ())


def test_a_version_1_report_still_follows_the_published_schema():
    schema = json.loads((STORED.parents[2] / "docs" / "report.schema.json").read_bytes())
    jsonschema.validate(json.loads((STORED / "compare-1.json").read_bytes()), schema)


@pytest.mark.parametrize("kind", ["local", "tiktoken"])
def test_a_version_1_tokenizer_gives_the_same_ids(kind):
    tokenizer = harness.load(f"{kind}:{STORED / 'tokenizer-1'}")
    assert tokenizer.encode("aaabdaaabac") == [258, 100, 258, 97, 99]


def test_a_version_1_trace_still_passes():
    assert harness.check(STORED / "trace-1.json").passed


def test_a_version_1_training_record_says_which_files_to_replace(tmp_path):
    folder = shutil.copytree(STORED / "tokenizer-1", tmp_path / "tokenizer")
    harness.train_to(folder, "hf", vocab_size=300, force=True)
    assert not (folder / "local-bpe.json").exists()


RECORDED = json.loads((STORED / "settings-1.json").read_bytes())


@pytest.mark.parametrize("case", RECORDED, ids=[case["job"] for case in RECORDED])
def test_settings_are_recorded_as_the_release_recorded_them(case, tmp_path, monkeypatch):
    """Signatures hash the settings, so the same call must record the same ones."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(STORED / "tokenizer-1", "saved")
    result = getattr(harness, case["job"])(**case["keywords"])
    assert json.dumps(result.to_dict()["settings"]) == json.dumps(case["settings"])
    assert result.command == case["command"]
