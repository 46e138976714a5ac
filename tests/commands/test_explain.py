import pytest

import harness
from tests.helpers import run, sample
from tests.outside import encoding, pretrained

TEXT = "𠮷野家喫茶店 🤖✨"


def test_rare_characters_fall_back_to_bytes_and_are_shown_once(tmp_path):
    harness.train("sentencepiece", ["大家好", "今天天气好"], 270).save(tmp_path)
    result = harness.explain(TEXT, [tmp_path])
    (row,) = result.tokenizers
    assert (result.chars, row.decoded) == (9, TEXT)
    assert [piece.text for piece in row.pieces][:6] == list(TEXT[:6])
    assert [len(piece.ids) for piece in row.pieces][:6] == [4, 3, 1, 3, 3, 3]
    shown = str(result).partition("tokens\n|")[2]
    assert shown.count("𠮷") == 1
    assert "<0xF0> <0xA0> <0xAE> <0xB7>" in shown
    assert "�" not in shown


def test_normalisation_and_unk_are_shown():
    (row,) = harness.explain("Ｔea 喫茶", pretrained("hf:google-t5/t5-small").name).tokenizers
    assert row.normalized == "Tea 喫茶"
    assert [piece.text for piece in row.pieces if piece.unk] == ["喫茶"]


@pytest.mark.parametrize("spec", ["tiktoken:r50k_base", "hf:openai-community/gpt2"])
def test_merges_come_in_the_order_applied(spec):
    (row,) = harness.explain(" lowest", pretrained(spec).name, show_merges=True).tokenizers
    ranks = [encoding("r50k_base").encode_single_token(merge.result) for merge in row.merges]
    assert len(ranks) == 6
    assert ranks == sorted(ranks)
    assert ranks[-1:] == list(row.ids)


def test_merges_replay_to_the_real_ids_in_every_script(tmp_path):
    encoding("o200k_base")
    pretrained("hf:HuggingFaceTB/SmolLM2-135M-Instruct")
    harness.train("local", sample(), 2000).save(tmp_path)
    specs = [tmp_path, "tiktoken:o200k_base", "hf:HuggingFaceTB/SmolLM2-135M-Instruct"]
    text = " ".join(sample()[::100]) + TEXT
    for row in harness.explain(text, specs, show_merges=True).tokenizers:
        assert row.merges, row.merges_note


def test_merges_that_do_not_give_the_real_ids_are_withheld():
    spec = pretrained("hf:HuggingFaceTB/SmolLM2-135M-Instruct").name
    (row,) = harness.explain("a\x04b", spec, show_merges=True).tokenizers
    assert (row.merges, row.lossless) == (None, False)


@pytest.mark.parametrize("format", ["table", "markdown", "json", "csv", "latex", "html"])
def test_control_characters_never_come_out_raw(format):
    encoding("r50k_base")
    text = "a\x1b[31m\x07\x9b\u202e\r[red]b"
    shown = run("explain", text, "-t", "tiktoken:r50k_base", "--format", format).stdout
    assert not set(shown) & set("\x1b\x07\x9b\u202e\r")
