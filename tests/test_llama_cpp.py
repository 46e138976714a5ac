"""What `train` and `extend` say of llama.cpp, against its real `llama-tokenize`."""

import json
import shutil
import subprocess

import gguf
import pytest
import sentencepiece
from transformers import AutoTokenizer

import harness
from tests.helpers import one_line, sample
from tests.outside import corpus_texts, hub_path

ROLES = {"eos": "<|im_end|>", "chat_template": "chatml", "token": ["<think>"]}
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def convert(folder, pre):
    """Write a vocabulary from the files that llama.cpp's converter reads, with its own library."""
    writer = gguf.GGUFWriter(folder / "vocabulary.gguf", "llama")
    config = json.loads((folder / "tokenizer_config.json").read_bytes())
    auto, kind = AutoTokenizer.from_pretrained(folder), gguf.TokenType
    tokens = auto.convert_ids_to_tokens(range(len(auto)))
    if is_sentencepiece := (folder / "tokenizer.model").exists():
        model = sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model"))
        writer.add_token_scores([model.get_score(id) for id in range(len(tokens))])
        tests = {kind.BYTE: model.is_byte, kind.CONTROL: model.is_control}
        types = {id: type for type, test in tests.items() for id in filter(test, range(len(auto)))}
        types |= dict.fromkeys(map(int, config.get("added_tokens_decoder", ())), kind.USER_DEFINED)
    else:
        added = auto.added_tokens_decoder.items()
        types = {id: kind.CONTROL if token.special else kind.USER_DEFINED for id, token in added}
    if "add_prefix_space" in config:
        writer.add_add_space_prefix(config["add_prefix_space"])
    writer.add_tokenizer_model("llama" if is_sentencepiece else "gpt2")
    writer.add_tokenizer_pre(pre)
    writer.add_token_list(tokens)
    writer.add_token_types([types.get(id, kind.NORMAL) for id in range(len(tokens))])
    gguf.SpecialVocab(folder, load_merges=not is_sentencepiece).add_to_gguf(writer)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return folder / "vocabulary.gguf"


def gives_our_ids(folder, pre):
    if not shutil.which("llama-tokenize"):
        pytest.skip("llama-tokenize is not installed; conda-forge has it, as llama.cpp")
    news = [line for tag in ("en", "ko", "zh-Hans") for line in corpus_texts("ntrex", tag)[:500]]
    text = "\n".join([*news, "if x:\n    12345\n<|im_start|>a<think>b<|im_end|>"])
    command = ["llama-tokenize", "-m", convert(folder, pre), "--stdin", "--ids", "--no-escape"]
    done = subprocess.run([*command, "--log-disable"], input=text.encode(), capture_output=True)
    return json.loads(done.stdout) == AutoTokenizer.from_pretrained(folder)(text).input_ids


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spec", "right", "wrong"),
    [
        ("sentencepiece", "default", None),
        ("local", "gpt-2", "llama-bpe"),
        ("hf,pattern=o200k,digits=1", "gpt-4o", "gpt-2"),
        ("local,method=multiword", None, "gpt-2"),
    ],
)
def test_a_trained_tokenizer_has_our_ids_under_the_name_given(tmp_path, spec, right, wrong):
    result = harness.train_to(tmp_path, spec, vocab_size=4000, **ROLES)
    assert result.llama_cpp.pre == right
    assert not right or gives_our_ids(tmp_path, right)
    assert not wrong or not gives_our_ids(tmp_path, wrong)


@pytest.mark.slow
def test_so_does_an_extended_one(tmp_path):
    hub_path(SMOL)
    result = harness.extend(tmp_path, SMOL, texts=sample("ko"), add=300, parallel="none")
    assert "with the pre-tokenizer smollm" in one_line(str(result))
    assert "inspect`: No token stands for 8 bytes" in one_line(str(result))
    assert json.loads((tmp_path / "tokenizer_config.json").read_bytes())["vocab_size"] == 49_452
    assert gives_our_ids(tmp_path, "smollm")
    assert not gives_our_ids(tmp_path, "gpt-2")


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("local,method=fewest", "No llama.cpp pre-tokenizer"),
        ("sentencepiece,model_type=unigram", "No llama.cpp pre-tokenizer"),
        ("local,normalize=nfc", "pre-tokenizer gpt-2. Set that name"),
    ],
)
def test_train_says_what_llama_cpp_needs(tmp_path, spec, said):
    printed = one_line(str(harness.train_to(tmp_path, spec, vocab_size=3500, export="hf")))
    assert said in printed
    assert ("does not normalise" in printed) == ("nfc" in spec)
