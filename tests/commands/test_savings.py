"""What a lossless rewrite would save, as `explain`, `count`, `cost` and `bill` say it."""

import json
import re
import unicodedata
from itertools import pairwise

import pytest

import harness
from tests.helpers import one_line, run, sample, write_lines, write_records
from tests.outside import encoding, pretrained

O200K = "tiktoken:o200k_base"
ORDERS = [
    {"id": 1000 + at, "customer": "김민수", "item": "무선 이어폰", "note": "경비실에 맡겨 주세요"}
    for at in range(30)
]
INDENTED = json.dumps(ORDERS, indent=2)
UNESCAPED = json.dumps(ORDERS, indent=2, ensure_ascii=False)
COMPACT = json.dumps(ORDERS, ensure_ascii=False, separators=(",", ":"))
KO = " ".join(sample("ko")[:4])
NFD = unicodedata.normalize("NFD", KO)


def tokens(text):
    return len(encoding("o200k_base").encode(text))


def saved(before, after):
    return f"saves {tokens(before) - tokens(after):,} of {tokens(before):,} tokens"


def saving_notes(result):
    return [note for note in result.notes if "In a sample" in note]


@pytest.mark.parametrize(
    ("steps", "changes"),
    [
        ([INDENTED, UNESCAPED, COMPACT], ["escapes", "indentation"]),
        (
            [f"Sum these up.\n{UNESCAPED}\nThanks.", f"Sum these up.\n{COMPACT}\nThanks."],
            ["indentation"],
        ),
        ([NFD, KO], ["decomposed"]),
        ([COMPACT], []),
        ([KO * 30 + '\n{\n  "a": "\\uac00"\n}'], []),
    ],
    ids=["orders", "in a prompt", "decomposed", "compact", "under a tenth"],
)
def test_explain_counts_each_change_that_saves_a_tenth(steps, changes):
    encoding("o200k_base")
    result = harness.explain(steps[0], O200K)
    savings = result.tokenizers[0].savings
    assert [saving.change for saving in savings] == changes
    for before, after in pairwise(steps):
        assert saved(before, after) in one_line(str(result))


def test_there_is_no_saving_in_text_that_would_be_lost_or_is_normalised_anyway():
    pretrained("qwen3")
    assert harness.explain(NFD, "qwen3").tokenizers[0].savings == ()
    # It has no Hangul, so that the characters would become a few unks.
    latin = harness.train("sentencepiece,preset=library", [json.dumps(KO)] * 3, 40)
    (row,) = harness.explain(json.dumps(KO), latin).tokenizers
    assert (row.lossless, row.savings) == (True, ())
    assert saving_notes(harness.cost(texts=[json.dumps(KO)], tokenizers=latin)) == []


def test_count_gives_one_note_beside_its_number(tmp_path):
    path = tmp_path / "orders.json"
    path.write_text(INDENTED)
    expected = [saved(INDENTED, UNESCAPED), saved(UNESCAPED, COMPACT), "orders.json"]
    done = run("count", path)
    assert done.stdout == f"{tokens(INDENTED)}\n"
    (note,) = done.stderr.splitlines()
    assert all(part in note for part in expected)
    path.write_text(COMPACT, encoding="utf-8")
    assert run("count", path).stderr == ""


def test_decomposed_text_is_noted_under_a_tokenizer_that_pays_for_it():
    pretrained("qwen3")
    expected = saved(NFD, KO)
    (note,) = saving_notes(harness.cost(texts=[NFD], tokenizers=["qwen3", O200K]))
    assert expected in note
    assert note.endswith("--normalize nfc composes it.")
    assert saving_notes(harness.cost(texts=[NFD], tokenizers=O200K, normalize="nfc")) == []


@pytest.mark.parametrize("job", [harness.cost, harness.bill])
def test_the_escapes_of_a_log_itself_are_no_saving_but_those_in_its_messages_are(tmp_path, job):
    encoding("o200k_base")

    def notes_on(content):
        chat = {"messages": [{"role": "user", "content": content}]}
        return saving_notes(job(write_records(tmp_path / "a.jsonl", [chat]), models="gpt-5"))

    assert notes_on(KO) == []
    (note,) = notes_on(INDENTED)
    assert f"saves {tokens(INDENTED) - tokens(UNESCAPED):,} of" in note


def test_bill_looks_at_the_system_prompt_too(tmp_path):
    expected = saved(UNESCAPED, COMPACT)
    (tmp_path / "system.txt").write_text(UNESCAPED, encoding="utf-8")
    log = write_records(tmp_path / "a.jsonl", [KO])
    shown = run("bill", log, "--system", tmp_path / "system.txt").stdout
    assert expected in one_line(shown)


@pytest.mark.slow
@pytest.mark.parametrize("where", ["in the last files", "at the end of equal files"])
def test_the_sample_of_a_large_corpus_is_even(tmp_path, where):
    prose = " ".join(sample("en"))

    def corpus(orders):
        if where == "in the last files":
            return [prose] * 150 + [orders * 4] * 100
        return [f"{prose[:4000]}\n{orders}"] * 256

    indented = json.dumps([{"id": at, "item": "tea", "paid": True} for at in range(80)], indent=2)
    before = corpus(indented)
    after = corpus(json.dumps(json.loads(indented), separators=(",", ":")))
    for at, text in enumerate(before):
        (tmp_path / f"{at:03}.txt").write_text(text, encoding="utf-8")
    share = 1 - sum(map(tokens, after)) / sum(map(tokens, before))
    for result in (harness.count(tmp_path), harness.cost(tmp_path, O200K)):
        (note,) = saving_notes(result)
        assert int(re.search(r"\((\d+)%\)", note)[1]) / 100 == pytest.approx(share, abs=0.04)


def test_training_and_aligned_text_are_noted_in_bytes(tmp_path):
    lines = [unicodedata.normalize("NFD", line) for line in sample("ko")[:20]]
    decomposed = write_lines(tmp_path / "ko.txt", lines)
    english = write_lines(tmp_path / "en.txt", sample("en")[:20])
    trained = run("train", "-t", "local", "--corpus", decomposed, "--out", tmp_path / "tok")
    aligned = [f"en={english}", f"ko={decomposed}"]
    report = harness.cost(english, tmp_path / "tok", parallel=aligned)
    (note,) = saving_notes(report)
    for said in (one_line(trained.stdout), note):
        assert re.search(r"decomposed Hangul .* bytes .*ko.txt. --normalize nfc", said)
