import pytest

import harness
from harness.measure.stretches import stretches_of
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


@pytest.mark.parametrize(
    ("text", "spec", "why"),
    [
        ("예약 tea", "tiktoken:cl100k_base", "It spells 2 of the 2 Hangul syllables in bytes."),
        ("예약", "tiktoken:o200k_base", "It keeps all 2 Hangul syllables whole, in 1 token."),
        ("a 😀", "tiktoken:r50k_base", "It spells 1 of the 2 characters in bytes."),
        ("Honeybees tell", "tiktoken:o200k_base", "It keeps 1 of the 2 words whole."),
        ("Honeybees tell one", "claude-3", "It keeps 2 of the 3 words whole."),
        ("a\x04b", "HuggingFaceTB/SmolLM2-135M-Instruct", "It lost 1 character: 1 dropped."),
    ],
)
def test_it_says_why_in_one_line(text, spec, why):
    pretrained(spec)
    assert harness.explain(text, spec).tokenizers[0].why == why


@pytest.mark.parametrize("spec", ["qwen3", "google-t5/t5-small", "gemma-3"])
def test_stretches_are_the_librarys_own_offsets_but_for_spaces(spec):
    tokenizer, text = pretrained(spec), "Cafe\u0301 costs\n\n      ５ won, or so."
    pieces = harness.explain(text, spec).tokenizers[0].pieces
    assert all(len(piece.ids) == 1 for piece in pieces)
    ours, theirs = stretches_of(text, pieces), tokenizer.offsets(text)
    # The library leaves out the mark of a letter that it composed.
    shown = [[text[a:b].strip(" \n\u0301") for a, b in spans] for spans in (ours, theirs)]
    assert [*filter(None, shown[0])] == [*filter(None, shown[1])]
