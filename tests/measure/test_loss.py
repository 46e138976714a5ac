import pytest
import tokenizers

import harness
from tests.helpers import sample
from tests.outside import pretrained


def loss(tmp_path, spec, text):
    (tmp_path / "text.txt").write_text(text, encoding="utf-8")
    (row,) = harness.cost(tmp_path / "text.txt", [spec], parallel="none").tokenizers
    assert sum(row.loss.causes.values()) == row.total.lost_chars
    return row, {cause: count for cause, count in row.loss.causes.items() if count}


def test_each_cause_is_told_apart(tmp_path):
    bert = pretrained("hf:sentence-transformers/all-MiniLM-L6-v2").name
    row, causes = loss(tmp_path, bert, "fine\nbig Tea\u200b\nxꙮ y")
    # x is known, but shares its word's unk.
    assert causes == {"unk": 2, "dropped": 1, "normalised": 1, "whitespace": 2}
    assert ("U+200B", "dropped") in {(one.code_point, one.cause) for one in row.loss.characters}
    assert [place.line for place in row.loss.places] == [1, 2, 3]


def test_one_unk_may_swallow_many_characters(tmp_path):
    row, causes = loss(tmp_path, pretrained("hf:google-t5/t5-small").name, "今天天气很好")
    assert (row.total.unk_tokens, causes) == (1, {"unk": 6})


@pytest.mark.parametrize("repeats", [1, 1000])
def test_short_and_long_texts_lose_alike(tmp_path, repeats):
    # NFC joins the first two characters, and leaves the others.
    row, causes = loss(tmp_path, pretrained("qwen3").name, "e\u0301😀e " * repeats)
    assert (causes, row.loss.equivalent) == ({"normalised": 2 * repeats}, True)


def test_a_missing_byte_loses_text_with_no_unk(tmp_path):
    backend = tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0, "Ċ": 1}, []))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = tokenizers.decoders.ByteLevel()
    backend.save(str(tmp_path / "tokenizer.json"))
    row, causes = loss(tmp_path, tmp_path / "tokenizer.json", "a\na\na猫b")
    assert (row.total.unk_rate, causes, row.loss.places[0].line) == (0, {"dropped": 2}, 3)


def test_a_pattern_that_skips_text_is_lossy(tmp_path):
    harness.train("tiktoken", sample("en"), 300).save(tmp_path / "t")
    _, causes = loss(tmp_path, rf"tiktoken:{tmp_path / 't'},pattern=\D+", "a12b")
    assert causes == {"dropped": 2}


def test_sentencepiece_loses_its_own_space_mark(tmp_path):
    harness.train("sentencepiece", sample("en"), 400).save(tmp_path / "t")
    row, _ = loss(tmp_path, tmp_path / "t", "a▁b")
    assert [(one.code_point, one.count) for one in row.loss.characters] == [("U+2581", 1)]


@pytest.mark.parametrize(("text", "lost"), [("a,b", 0), ("，", 1)])
def test_added_text_breaks_the_roundtrip_too(tmp_path, text, lost):
    spec = "hf:google-bert/bert-base-multilingual-cased" if not lost else "hf:google-t5/t5-small"
    row, _ = loss(tmp_path, pretrained(spec).name, text)
    assert (row.lossless, row.total.lost_chars) == (False, lost)
