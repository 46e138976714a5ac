"""Aligned text in many languages is ranked by the geometric mean."""

import unicodedata
from xml.etree import ElementTree

import numpy as np
import pytest

import harness
from harness.measure.bootstrap import is_tied_by_geometric_mean
from tests.helpers import one_line, write_lines
from tests.outside import corpus_texts, pretrained

LETTERS = {"en": "a", "de": "b", "fr": "c", "es": "d", "it": "e", "th": "f"}
# Each language is one letter, this many times. Thai is long enough to decide a sum.
LENGTHS = {"en": 8, "de": 8, "fr": 8, "es": 8, "it": 16, "th": 64}


class Runs:
    """Spells a run of up to `width` of one of its letters as one token, and the rest in bytes."""

    vocab_size = 256 * 9

    def __init__(self, name, letters, width, form=None):
        self.name = name
        self.runs = {(letter * width).encode() for letter in letters}
        self.width = width
        self.form = form

    def encode(self, text):
        rest = (unicodedata.normalize(self.form, text) if self.form else text).encode()
        ids = []
        while rest:
            length = self.width if rest[: self.width] in self.runs else 1
            ids.append(256 * (length - 1) + rest[0])
            rest = rest[length:]
        return ids

    def token_bytes(self, id):
        return bytes([id % 256]) * (id // 256 + 1)

    def decode(self, ids):
        return b"".join(map(self.token_bytes, ids)).decode()


WIDE = Runs("wide", "abcde", 2)  # 4, 4, 4, 4, 8 and 64 tokens: 88 in all.
THAI = Runs("thai", "f", 8)  # 8, 8, 8, 8, 16 and 8 tokens: 56 in all.


def board(folder, tokenizers, tags=tuple(LETTERS), more=""):
    files = []
    for tag in tags:
        write_lines(folder / f"{tag}.txt", [LETTERS[tag] * LENGTHS[tag] + more])
        files.append(f"{tag}={folder / tag}.txt")
    return harness.cost(files, tokenizers, parallel=files, unit="line")


def test_the_geometric_mean_decides_and_not_the_sum(tmp_path):
    report = board(tmp_path, [THAI, WIDE])
    thai, wide = report.tokenizers
    assert (thai.total.tokens, wide.total.tokens) == (56, 88)
    assert report.cheapest_lossless == "wide"
    assert wide.standing.tokens == pytest.approx(2 ** (17 / 6))
    assert thai.standing.tokens == pytest.approx(2 ** (19 / 6))
    assert (len(wide.standing.languages_won), thai.standing.languages_won) == (5, ("th",))
    page = one_line(report.render(details=True))
    assert "the cheapest tokenizer is wide: 7 tokens a language, 20.6% less than thai." in page
    assert "It wins 5 languages, and no other more than 1." in page
    assert "The worst premium of wide is 16.00 times English, in Thai." in page
    assert "That of thai is the lowest: 2.00 times English, in Italian." in page
    assert "Thai (th) thai 8 1.00× wide 700.0%" in page


def test_a_few_languages_are_ranked_by_their_sum(tmp_path):
    report = board(tmp_path, [THAI, WIDE], tags=["en", "de", "fr", "es", "th"])
    assert (report.cheapest_lossless, report.tokenizers[0].standing) == ("thai", None)


def test_a_change_of_unicode_form_keeps_its_place_and_lost_text_does_not(tmp_path):
    composing = Runs("composing", "abcdef", 4, form="NFC")
    lossy = Runs("lossy", "abcdef", 8, form="NFKC")
    report = board(tmp_path, [WIDE, lossy, composing], more="e\u0301²")
    _, lost, composed = report.tokenizers
    assert (composed.lossless, len(composed.standing.languages_won)) == (False, 6)
    assert composed.gini is not None
    assert (lost.standing, lost.gini) == (None, None)
    assert "the cheapest tokenizer is composing" in one_line(str(report))


def test_with_prices_the_board_is_in_dollars(tmp_path):
    for name, letters in (("wide", "abcde"), ("thai", "f")):
        size = 256 + 3 * len(letters)
        harness.train("local", [letter * 8 for letter in letters], size).save(tmp_path / name)
    specs = [f"{tmp_path}/wide,label=wide,price=1000", f"{tmp_path}/thai,label=thai,price=1"]
    report = board(tmp_path, specs)
    wide, thai = report.tokenizers
    assert wide.standing.tokens < thai.standing.tokens
    assert (wide.standing.languages_won, len(thai.standing.languages_won)) == ((), 6)
    assert "the cheapest row is thai: $" in one_line(str(report))


def test_a_saved_board_has_a_heat_map(tmp_path):
    board(tmp_path, [THAI, WIDE]).save(tmp_path / "out")
    drawn = ElementTree.parse(tmp_path / "out/premium-pretrained.svg").getroot()
    assert {"Thai (th)", "wide", "16.00", "2.00"} <= set(drawn.itertext())


def test_the_paired_test_weighs_each_language_alike():
    noise = np.random.default_rng(0).integers(-5, 6, (2, 40))
    tokens = np.array([[100] * 40, [1000] * 40])
    # Twice the tokens in one language and half in the other is a tie, though the sums differ.
    assert is_tied_by_geometric_mean(tokens, np.array([[200], [500]]) + noise - noise[:, ::-1], 1)
    assert not is_tied_by_geometric_mean(tokens, np.array([[200], [900]]) + noise, 1)


@pytest.mark.slow
def test_the_languages_won_on_all_of_ntrex():
    corpus_texts("ntrex", "th")
    specs = [pretrained(name).name for name in ("tiktoken:o200k_base", "gemma-3", "llama-4")]
    report = harness.cost("ntrex", specs, languages="all")
    assert [len(row.standing.languages_won) for row in report.tokenizers[:2]] == [76, 25]
    assert "But tiktoken:o200k_base wins more languages: 76 against 25." in one_line(str(report))
