import gzip

import pytest

from harness.base import limits
from tests.corpus.samples import ZH_HANS


@pytest.mark.parametrize("space", [" ", "\n", "\r\n\t"])
@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.json.gz", "["),
        ("a.json.gz", '{"data":'),
        ("a.jsonl.gz", '{"text":"a"}\n'),
        ("a.csv.gz", "text\na\n"),
    ],
)
@pytest.mark.usefixtures("small_sizes")
def test_endless_whitespace_is_refused_before_its_end(files, monkeypatch, name, start, space):
    monkeypatch.setattr(limits, "BLANK_BYTES", 16_384)
    # Reading on to the end would meet the damage, and say so instead.
    content = gzip.compress((start + space * 100_000).encode()) + b"damage"
    assert "whitespace pass the limit" in files.refusal(name, content)


@pytest.mark.parametrize("letter", ["a", "가", "-", "7"])
def test_one_huge_word_is_refused(files, monkeypatch, letter):
    monkeypatch.setattr(limits, "WORD_BYTES", 3000)
    word = letter * (3000 // len(letter.encode()))
    assert files.of("a.txt", f"{word} {word}").texts == [f"{word} {word}"]
    assert "unbroken word" in files.refusal("a.txt", word + letter)
    assert "--skip-bad" in files.refusal("a.jsonl", f'{{"text": "{word}{letter}"}}')


def test_long_text_without_spaces_is_no_word(files, monkeypatch):
    monkeypatch.setattr(limits, "WORD_BYTES", 3000)
    assert files.of("a.txt", ZH_HANS * 900).texts == [ZH_HANS * 900]
