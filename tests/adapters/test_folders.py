"""Folders as people have them: GPT-2's two files, a model's configs, and our own exports."""

import json
import shutil

import pytest
import tokenizers

import harness
from harness.catalog.kinds import adapter
from harness.catalog.specs import parse_spec
from harness.errors import InputError
from tests.helpers import sample, write_records
from tests.outside import encoding, hub_path, pretrained, shared


def two_files(folder, spec="local"):
    """Write a tokenizer as vocab.json and merges.txt, and return the whole one."""
    harness.train_to(folder / "whole", spec, "sample", vocab_size=1500, export="hf")
    whole = tokenizers.Tokenizer.from_file(str(folder / "whole" / "tokenizer.json"))
    whole.model.save(str(folder))
    return whole


def test_gpt2s_two_files_give_its_ids(tmp_path):
    for name in ("vocab.json", "merges.txt"):
        shutil.copyfile(hub_path("openai-community/gpt2", name), tmp_path / name)
    tok, texts = harness.load(tmp_path), [*sample()[::20], "I'll  pay 12345 <|endoftext|>\n\n"]
    assert tok.encode_batch(texts) == encoding("gpt2").encode_ordinary_batch(texts)
    assert tok.special_tokens == {"<|endoftext|>": 50256}


def test_the_shared_folder_and_empty_token():
    text = shared("cases", "notice.txt").read_text(encoding="utf-8")
    assert len(harness.load(shared("cases", "vocab-merges")).encode(text)) == 54
    ranks = shared("cases", "empty-token.tiktoken")
    assert len(harness.load(f"tiktoken:{ranks},pattern=gpt2").encode(text)) == 105


def test_two_files_with_another_split_need_their_pattern(tmp_path):
    whole = two_files(tmp_path, "local,pattern=none")
    with pytest.raises(InputError, match="pattern="):
        harness.load(tmp_path)
    text = sample("en")[0]
    assert harness.load(f"{tmp_path},pattern=none").encode(text) == whole.encode(text).ids


def test_two_files_as_windows_saves_them_or_cut_off(tmp_path):
    whole, text, merges = two_files(tmp_path), sample("ko")[0], tmp_path / "merges.txt"
    lines = merges.read_text(encoding="utf-8").splitlines()
    merges.write_text("\r\n".join([*lines, ""]), encoding="utf-8-sig", newline="")
    assert harness.load(tmp_path).encode(text) == whole.encode(text).ids
    merges.write_text("\n".join(lines[:-50]), encoding="utf-8")
    with pytest.raises(InputError, match="cut off"):
        harness.load(tmp_path)


@pytest.mark.parametrize(
    ("model", "limit", "window"),
    [
        ({"max_position_embeddings": 40_960}, 131_072, 40_960),
        ({"text_config": {"max_position_embeddings": 8192}}, 10**30, 8192),
        ({"max_position_embeddings": 514}, 512, 512),
        ({"n_positions": "1024"}, None, 1024),
        ({}, 2048.0, 2048),
        ({}, 10**30, None),
    ],
)
def test_a_folder_gives_its_window(tmp_path, model, limit, window):
    harness.train("hf", ["abab"], 257).save(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps(model))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"model_max_length": limit}))
    assert adapter("hf").model_config(parse_spec(tmp_path)).window == window


@pytest.mark.parametrize("kind", ["hf", "transformers"])
def test_a_hub_model_gives_its_window_and_template(kind):
    spec = pretrained(f"{kind}:HuggingFaceTB/SmolLM2-135M-Instruct").name
    config = adapter(kind).model_config(parse_spec(spec))
    assert (config.window, config.named_tokens["eos_token"]) == (8192, "<|im_end|>")
    assert "<|im_start|>" in config.chat_templates["default"]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported") / "t"
    harness.train_to(folder, "local", "sample", vocab_size=600, export="hf,tiktoken")
    return folder


def edited(exported, folder, edit):
    shutil.copytree(exported, folder, dirs_exist_ok=True)
    definition = json.loads((folder / "tokenizer.json").read_bytes())
    edit(definition)
    (folder / "tokenizer.json").write_text(json.dumps(definition, indent=4))
    return folder


@pytest.mark.parametrize(
    "edit",
    [
        lambda d: d["model"]["merges"].pop(),
        lambda d: d["model"]["merges"].clear(),
        lambda d: d["model"]["vocab"].update(new=600),
        lambda d: d.update(normalizer={"type": "NFC"}),
        lambda d: d["pre_tokenizer"].update(add_prefix_space=True),
        lambda d: d.clear(),
    ],
)
def test_files_that_no_longer_agree_are_an_error(exported, tmp_path, edit):
    folder = edited(exported, tmp_path, edit)
    with pytest.raises(InputError, match=f"Choose with hf:{folder} or local:{folder}"):
        harness.load(folder)
    assert harness.load(f"local:{folder}").vocab_size == 600


def test_a_baseline_sees_the_edit_but_not_a_new_layout(exported, tmp_path):
    folder = edited(exported, tmp_path / "t", lambda definition: None)
    corpus = write_records(tmp_path / "a.jsonl", sample("en")[:5])
    harness.cost(corpus, folder, parallel="none").save(tmp_path / "report")
    assert harness.check_baseline(tmp_path / "report" / "report.json").passed
    edited(exported, folder, lambda definition: definition["model"]["merges"].clear())
    result = harness.check_baseline(tmp_path / "report" / "report.json")
    assert not result.passed
    assert "Choose with" in result.causes[0]


@pytest.mark.parametrize("method", ["multiword", "fewest"])
def test_the_export_of_another_method_may_be_reformatted_but_not_changed(tmp_path, method):
    trained = tmp_path / "trained"
    harness.train_to(trained, f"local,method={method}", "sample", vocab_size=600, export="hf")
    assert harness.load(edited(trained, tmp_path / "same", lambda _: None)).vocab_size == 600
    changed = edited(trained, tmp_path / "new", lambda d: d.update(normalizer={"type": "NFKC"}))
    with pytest.raises(InputError, match="no longer the same tokenizer"):
        harness.load(changed)


def test_a_sentencepiece_model_must_agree_with_its_export_too(tmp_path):
    corpus, folder = write_records(tmp_path / "a.jsonl", sample("en")), tmp_path / "t"
    harness.train_to(folder, "sentencepiece,preset=library", corpus, vocab_size=300, export="hf")
    assert harness.load(folder).vocab_size == 300
    harness.train("sentencepiece,preset=library", sample("en"), 200).save(folder)
    with pytest.raises(InputError, match=f"Choose with hf:{folder} or sentencepiece:{folder}"):
        harness.load(folder)
