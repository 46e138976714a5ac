import base64
import json

import pytest
import sentencepiece
import tiktoken
import tokenizers

import harness
from harness.bpe import store
from harness.bpe.model import Model
from harness.bpe.settings import Settings
from harness.catalog.specs import parse_spec
from harness.commands.train.exports import checked_export
from harness.commands.train.roles import Roles
from harness.corpus.document import Document
from harness.errors import InputError, RunError
from harness.workers.handle import Handle
from tests.helpers import run, sample

SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
UNSEEN = ["HE'LL pay 1234567  \n\n  won\r\n", "𠮷野家 🤖 e\u0301", "a \n \nb"]


@pytest.mark.parametrize("pattern", ["gpt2", "cl100k", "o200k", "none"])
def test_exports_give_the_same_ids_in_the_real_libraries(tmp_path, pattern):
    import transformers

    harness.train_to(
        tmp_path, f"local,pattern={pattern}", vocab_size=2000, special=SPECIAL, export="tiktoken,hf"
    )
    texts = sample()[::10] + UNSEEN
    expected = harness.load(tmp_path).encode_batch(texts)
    auto = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert auto(texts).input_ids == expected
    assert auto.convert_tokens_to_ids(SPECIAL) == [0, 1, 2]
    lines = (tmp_path / "tokenizer.tiktoken").read_text().splitlines()
    ranks = {base64.b64decode(token): int(rank) for token, rank in map(str.split, lines)}
    saved = json.loads((tmp_path / "tokenizer.tiktoken.json").read_text())
    library = tiktoken.Encoding(
        "t", pat_str=saved["pattern"], mergeable_ranks=ranks, special_tokens=saved["special_tokens"]
    )
    assert library.encode_ordinary_batch(texts) == expected


def test_an_export_that_gives_other_ids_is_not_kept(tmp_path):
    # b+c, a+b, ab+c: tiktoken joins a and bc, because "abc" has a rank.
    store.save(Model(Settings(), ((98, 99), (97, 98), (257, 99))), tmp_path)
    handle = Handle(parse_spec(f"local:{tmp_path}"))
    with pytest.raises(RunError, match="other ids"):
        checked_export(handle, "tiktoken", [Document("abcd", "und")], Roles())


def test_each_library_opens_its_own_format(tmp_path):
    for kind in ("hf", "sentencepiece"):
        harness.train_to(tmp_path / kind, kind, vocab_size=4000, seed=7)
    assert (
        tokenizers.Tokenizer.from_file(str(tmp_path / "hf/tokenizer.json")).get_vocab_size() == 4000
    )
    assert (
        len(sentencepiece.SentencePieceProcessor(str(tmp_path / "sentencepiece/tokenizer.model")))
        == 4000
    )
    record = json.loads((tmp_path / "hf/training.json").read_text())
    assert (record["schema"], record["settings"]["seed"]) == (1, 7)
    assert sum(record["corpus"]["documents"].values()) == len(sample())


def test_force_replaces_the_earlier_tokenizer_and_nothing_else(tmp_path):
    harness.train_to(tmp_path, "local", vocab_size=300, export="tiktoken")
    (tmp_path / "notes.txt").write_text("mine")
    assert "--force" in run("train", "-t", "hf", "--out", tmp_path, expect=2).stderr
    assert harness.load(tmp_path).vocab_size == 300
    run("train", "-t", "hf", "--out", tmp_path, "--vocab-size", 400, "--force")
    assert harness.load(tmp_path).vocab_size == 400
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"notes.txt", "tokenizer.json", "tokenizer_config.json", "training.json"}


@pytest.mark.parametrize(
    ("spec", "settings"),
    [
        ("sentencepiece", {"export": "tiktoken"}),
        ("local,normalize=nfc", {"export": "tiktoken"}),
        ("local,alphabet=chars", {"export": "tiktoken"}),
        ("local", {"export": "onnx"}),
        ("sentencepiece", {"vocab_size": 500}),
    ],
)
def test_a_refusal_leaves_no_output(tmp_path, spec, settings):
    with pytest.raises(InputError):
        harness.train_to(tmp_path / "out", spec, **settings)
    assert not (tmp_path / "out").exists()


def test_files_that_would_load_in_its_place_are_pointed_out(tmp_path):
    harness.train("hf", sample("en"), 300).save(tmp_path)
    result = harness.train_to(tmp_path, "sentencepiece", force=True)
    assert f"sentencepiece:{tmp_path}" in result.notes[-1]


@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
def test_sentencepiece_with_its_own_normaliser_can_be_exported(model_type, tmp_path):
    harness.train_to(tmp_path, f"sentencepiece,preset=library,model_type={model_type}", export="hf")
    text = "Ｆｕｌｌ  width 회의"
    theirs = sentencepiece.SentencePieceProcessor(str(tmp_path / "tokenizer.model")).encode(text)
    assert harness.load(f"hf:{tmp_path}").encode(text) == theirs
