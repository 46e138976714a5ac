import pytest

import harness
from harness.measure.stretches import stretches_of
from tests.helpers import one_line, run, run_json, sample
from tests.outside import encoding, pretrained

TEXT = "𠮷野家喫茶店 🤖✨"
O200K = "tiktoken:o200k_base"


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
        ("예약", "tiktoken:o200k_base", "It takes 1 token for the 2 Hangul syllables."),
        ("a 😀", "tiktoken:r50k_base", "It spells 1 of the 2 characters in bytes."),
        ("Honeybees tell", "tiktoken:o200k_base", "It keeps 1 of the 2 words whole."),
        ("Honeybees tell one", "claude-3", "It keeps 2 of the 3 words whole."),
        ("नमस्ते दुनिया", "tiktoken:o200k_base", "It keeps 1 of the 2 words whole."),
        ("नमस्ते दुनिया", "gemma-3", "It keeps 2 of the 2 words whole."),
        ("ชาวโลก", "gemma-3", "It takes 2 tokens for the 6 Thai characters."),
        ("at 12345678", "qwen3", "It takes 8 tokens for the 8 digits."),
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


@pytest.mark.parametrize("others", [[], [O200K]])
def test_the_reason_for_claudes_korean_is_its_spaces_and_single_syllables(others):
    encoding("o200k_base")
    pretrained("claude-4.7")
    text = " ".join(sample("ko")[:4])
    syllables = sum("가" <= character <= "힣" for character in text)
    why = harness.explain(text, ["claude-4.7", *others]).tokenizers[0].why
    assert sorted(why.removesuffix(".").split(". ")) == [
        f"It spends {text.count(' ')} tokens on spaces that stand alone",
        f"No token holds more than one of the {syllables} Hangul syllables",
    ]


def test_the_reason_is_what_differs_from_the_winner():
    encoding("o200k_base")
    pretrained("qwen3")
    text = "xylophonist zzyzx " * 8 + "123456789"
    assert harness.explain(text, "qwen3").tokenizers[0].why.startswith("It keeps 0 of the 16 words")
    qwen, _ = harness.explain(text, ["qwen3", O200K]).tokenizers
    assert "It takes 9 tokens for the 9 digits." in qwen.why


@pytest.mark.parametrize("spec", [O200K, "gemma-3", "claude-4.7"])
def test_the_causes_add_up_to_the_count(spec):
    pretrained(spec)
    for text in (*sample()[::60], TEXT, "A\tb\u0301 \u0301\ufe0f  42,\n\n"):
        (row,) = harness.explain(text, spec).tokenizers
        assert sum(cause.tokens for cause in row.causes) == row.tokens


def test_it_names_the_winner_which_is_never_lossy():
    pretrained("google-t5/t5-small")
    text = "회의실 예약을 취소합니다"
    fewest, most = (len(encoding(name).encode(text)) for name in ("o200k_base", "r50k_base"))
    result = harness.explain(text, ["google-t5/t5-small", "tiktoken:r50k_base", O200K])
    assert result.tokenizers[0].tokens <= fewest
    assert one_line(str(result)).startswith(
        f"The text takes the fewest tokens with {O200K} ({fewest}), and the most with "
        f"tiktoken:r50k_base ({most}, or {most / fewest:.2f} times as many). Rows that lose"
    )


def test_claudes_marks_are_explained_where_they_appear():
    pretrained("claude-3")
    shown = one_line(str(harness.explain("Hello", "claude-3")))
    assert "⟨bow⟩ marks the beginning of a word." in shown
    assert "⟨shift⟩ makes the next letter a capital." in shown
    assert "⟨shift⟩" not in str(harness.explain("hello", "claude-3"))


def test_a_file_is_read_with_the_flag_and_pointed_out_without(tmp_path):
    encoding("o200k_base")
    path = tmp_path / "a.txt"
    path.write_bytes("회의실 예약\r\n".encode("utf-16"))
    assert run_json("explain", "--file", path, "-t", O200K)["text"] == "회의실 예약\r\n"
    assert harness.explain(file=path, tokenizers=O200K).chars == 8
    assert "use --file" in one_line(run("explain", path, "-t", O200K).stdout)
    assert "not both" in run("explain", "tea", "--file", path, expect=2).stderr
    path.write_text("a " * 1_000_001)
    assert "harness count" in run("explain", "--file", path, expect=2).stderr


def test_a_long_text_shows_its_counts_and_only_its_first_tokens():
    text = "one two " * 500 + "last"
    tokens = len(encoding("o200k_base").encode(text))
    result = harness.explain(text, O200K)
    lines = str(result).splitlines()
    assert lines[0].startswith("4,004 characters")
    assert f"{tokens:,}" in " ".join(lines[:7])
    assert len(lines) < 24
    assert "last" not in str(result)
    assert "␣last" in result.render(details=True)
    assert len(result.tokenizers[0].ids) == tokens


def test_a_word_that_is_spelled_in_bytes_is_not_whole():
    assert len(encoding("r50k_base").encode("ж")) == 2
    (row,) = harness.explain("ж tea", "tiktoken:r50k_base").tokenizers
    assert "It keeps 1 of the 2 words whole." in [cause.sentence for cause in row.causes]


@pytest.mark.parametrize("given", [{"models": "gpt-6"}, {"tokenizers": "gpt-6"}])
def test_a_model_whose_tokenizer_is_assumed_is_an_estimate(given):
    encoding("o200k_base")
    (row,) = harness.explain("tea", **given).tokenizers
    assert (row.tokens, row.estimate) == (1, True)
