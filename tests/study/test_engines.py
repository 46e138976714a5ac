"""The faster engine changes no figure and no note, and gives way to the library if it differs."""

import json
import unicodedata

import pytest
import tokenizers

import harness
from harness.bpe.compiled import CompiledEngine
from harness.corpus.io import reading
from harness.study import dataset
from harness.workers import engine_choice
from tests.helpers import run, sample, write_records

ODD = [unicodedata.normalize("NFD", "회의실 café"), "a <s> b", "nul\0here", "new \u088f letter"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("engines")
    trained = harness.train("hf", sample(), 1500, special=["<s>"])
    trained._backend.normalizer = tokenizers.normalizers.NFC()
    trained.save(folder / "nfc")
    chat = {"messages": [{"role": "user", "content": text} for text in sample()[::200]]}
    write_records(folder / "chat.jsonl", [chat, chat])
    corpus = [write_records(folder / "a.jsonl", [*ODD, *sample(), *ODD]), folder / "chat.jsonl"]
    return corpus, str(folder / "nfc")


def without_notes(report):
    return json.loads(report.to_json()) | {"notes": None}


def engine_notes(report):
    return [note for note in report.notes if "faster engine" in note]


@pytest.mark.parametrize("allow_special", [False, True])
def test_every_figure_is_the_same_with_either_engine(files, small_is_bulk, allow_special):
    fast = harness.cost(*files, allow_special=allow_special)
    slow = harness.cost(*files, allow_special=allow_special, engine="library")
    assert without_notes(fast) == without_notes(slow)
    assert fast.tokenizers[0].total.lost_chars > 0
    assert "own library checks a sample" in engine_notes(fast)[0]
    assert not engine_notes(slow)


def test_a_small_job_uses_the_library(files):
    assert not engine_notes(harness.cost(*files))


def test_a_report_is_the_same_before_and_after_compiling(files, new_machine, monkeypatch):
    monkeypatch.setattr(engine_choice, "BULK_BYTES", 1000)
    before = harness.cost(*files).to_json()
    monkeypatch.setattr(engine_choice, "_repays_compiling", lambda key, seconds: True)
    assert harness.cost(*files).to_json() == before


def test_on_any_difference_the_library_counts_the_whole_row(files, small_is_bulk, break_the_engine):
    harness.cost(*files)  # A new engine is checked too, so this one must already be stored.
    break_the_engine()
    report = harness.cost(*files)
    assert without_notes(report) == without_notes(harness.cost(*files, engine="library"))
    assert "the library counted all of the text" in engine_notes(report)[0]


def test_compare_uses_it_for_the_train_part_only(small_is_bulk, monkeypatch, tmp_path):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path))
    given, encode = [], CompiledEngine.encode
    monkeypatch.setattr(
        CompiledEngine, "encode", lambda self, text: given.append(text) or encode(self, text)
    )
    first = harness.compare("sample", "hf")
    assert "may count the train part" in engine_notes(first)[0]
    assert len(b"".join(given).decode().replace("\0", "")) == first.tokenizers[0].train.chars
    assert harness.compare("sample", "hf") == first
    library = harness.compare("sample", "hf", engine="library")
    assert (without_notes(library), engine_notes(library)) == (without_notes(first), [])


def test_languages_are_guessed_once_and_storing_changes_nothing(files, monkeypatch):
    corpus, spec = files
    guesses, guess = [], reading.guess_language
    monkeypatch.setattr(reading, "guess_language", lambda text: guesses.append(1) or guess(text))
    harness.cost(corpus, spec)
    for_one = len(guesses)
    stored = harness.cost(corpus, [spec, f"hf:{spec}"])
    assert len(guesses) == 2 * for_one > 2000
    monkeypatch.setattr(dataset, "STORED_BYTES", 0)
    assert harness.cost(corpus, [spec, f"hf:{spec}"]) == stored


def test_the_flag_on_a_large_file(files, tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"line {n} of the file\n" for n in range(200_000)))
    done = run("cost", "--corpus", tmp_path / "a.txt", "-t", files[1], "--details")
    assert "faster engine" in done.stdout + done.stderr
    assert "auto, library" in run("cost", "--engine", "fast", expect=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("differs", [False, True])
def test_bill_and_shards_are_the_same_with_either_engine(
    files, small_is_bulk, differs, break_the_engine, tmp_path
):
    corpus, spec = files
    if differs:
        break_the_engine()
    fast, slow = (harness.bill(corpus, spec, engine=one) for one in ("auto", "library"))
    assert without_notes(fast) == without_notes(slow)
    shards = harness.encode_to(tmp_path / "auto", spec, corpus, eos="<s>")
    harness.encode_to(tmp_path / "library", spec, corpus, eos="<s>", engine="library")
    for file in shards.files:
        ours, theirs = (tmp_path / one / file.path for one in ("auto", "library"))
        assert ours.read_bytes() == theirs.read_bytes()
    assert len(list((tmp_path / "auto").iterdir())) == len(shards.files) + 1
    assert ["differed" in engine_notes(one)[0] for one in (fast, shards)] == [differs] * 2
