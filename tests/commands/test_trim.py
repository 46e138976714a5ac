import json

import pytest
import sentencepiece
import tokenizers
from transformers import AutoTokenizer

import harness
from harness.bpe.methods.trimming import by_usefulness
from harness.errors import InputError, SizeError
from tests.helpers import one_line, run, run_json, sample, write_lines
from tests.outside import corpus_texts, hub_path, pretrained

XLM_R = "FacebookAI/xlm-roberta-base"
CHAT = [{"role": "user", "content": "안녕"}]
OTHER_SCRIPTS = ["Привет, мир 😀", "สวัสดี 龘 ﬁ", "مرحبا"]


def kept_ids(folder):
    listing = json.loads((folder / "kept_ids.json").read_bytes())
    assert listing["version"] == 1
    return listing["kept_ids"]


def errors(spec):
    findings = harness.inspect(spec).findings
    return {(found.check, found.count) for found in findings if found.severity == "error"}


def trim(out, base, **options):
    return harness.trim(out, base, "sample", languages="ko,en", parallel="none", **options)


def save_wordpiece(folder):
    bert = tokenizers.BertWordPieceTokenizer(lowercase=False, handle_chinese_chars=False)
    bert.train_from_iterator(sample(), 9000, limit_alphabet=4000, show_progress=False)
    folder.mkdir()
    bert.save_model(str(folder))
    return folder / "vocab.txt"


@pytest.fixture(scope="module")
def chat_base(tmp_path_factory):
    """A byte-level BPE whose special tokens come last, so that trimming moves them."""
    folder = tmp_path_factory.mktemp("base")
    harness.train("hf", sample(), 3000).save(folder)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.add_special_tokens({"bos_token": "<|start|>", "eos_token": "<|end|>"})
    tokenizer.add_tokens(["<think>", "<unused0>", "<unused1>"])
    tokenizer.add_bos_token = True
    tokenizer.chat_template = (
        "{% for m in messages %}<unused1>{{ m.content }}{{ eos_token }}{% endfor %}"
    )
    tokenizer.save_pretrained(folder)
    config = json.loads((folder / "tokenizer_config.json").read_bytes())
    added = json.loads((folder / "tokenizer.json").read_bytes())["added_tokens"]
    config["added_tokens_decoder"] = {token.pop("id"): token for token in added}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    generation = {"eos_token_id": [3001, 3002], "pad_token_id": -1, "temperature": 0.6}
    (folder / "generation_config.json").write_text(json.dumps(generation))
    return folder


def test_unused_tokens_are_ranked_by_their_peers():
    tokens = dict(enumerate(token.encode() for token in ["да", "a", "b", "c", "가", "나"]))
    # One in three ASCII tokens is used, and one in two Hangul tokens.
    assert by_usefulness(tokens, {1: 2, 4: 9}, ["Hang"]) == [4, 1, 5, 2, 3, 0]


@pytest.mark.parametrize(
    "spec",
    [
        "hf",
        "local",
        "tiktoken",
        "sentencepiece",
        "sentencepiece,model_type=unigram",
        "sentencepiece,preset=library",
        "sentencepiece,preset=library,model_type=unigram",
        "wordpiece",
    ],
)
def test_the_corpus_keeps_its_tokens_and_other_text_still_comes_back(spec, tmp_path):
    base, out = tmp_path / "base", tmp_path / "out"
    if spec == "wordpiece":
        base = save_wordpiece(base)
    else:
        harness.train(spec, sample(), 5000).save(base)
    result = trim(out, base)
    old, new, kept = harness.load(base), AutoTokenizer.from_pretrained(out), kept_ids(out)
    assert len(new) == len(kept) == result.vocab_size < old.vocab_size - 200
    for text in [*sample("ko"), *sample("en")]:
        assert [kept[id] for id in new.encode(text, add_special_tokens=False)] == old.encode(text)
    for text in [*sample("zh-Hans"), *OTHER_SCRIPTS]:
        old_ids = [kept[id] for id in new.encode(text, add_special_tokens=False)]
        assert old.decode(old_ids) == old.decode(old.encode(text))
    if spec.startswith("sentencepiece"):
        library = sentencepiece.SentencePieceProcessor(str(out / "tokenizer.model"))
        assert library.encode(sample()) == new(sample()).input_ids
        assert (new.unk_token_id, new.bos_token_id, new.eos_token_id) == (0, 1, 2)
    assert harness.diff(base, out).trimmed


def test_roles_and_the_template_survive_under_new_ids(chat_base, tmp_path):
    result = trim(tmp_path, chat_base, vocab_size=700, dim=10, untied=True)
    old, new = AutoTokenizer.from_pretrained(chat_base), AutoTokenizer.from_pretrained(tmp_path)
    assert (len(new), result.parameters_saved) == (700, 2 * 10 * (3005 - 700))
    assert new.convert_ids_to_tokens(range(700)) == old.convert_ids_to_tokens(kept_ids(tmp_path))
    assert (new.bos_token_id, new.eos_token_id, new.encode("")) == (696, 697, [696])
    listed = json.loads((tmp_path / "tokenizer_config.json").read_bytes())["added_tokens_decoder"]
    assert {id: token["content"] for id, token in listed.items()} == {
        "696": "<|start|>",
        "697": "<|end|>",
        "698": "<think>",
        "699": "<unused1>",
    }
    assert new.decode(new.apply_chat_template(CHAT).input_ids) == "<unused1>안녕<|end|>"
    generation = json.loads((tmp_path / "generation_config.json").read_bytes())
    assert generation == {"eos_token_id": [697, 698], "pad_token_id": -1, "temperature": 0.6}
    assert not errors(tmp_path)


def test_a_kept_token_can_still_be_merged(chat_base, tmp_path):
    trim(tmp_path, chat_base, vocab_size=700)
    model = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json")).model
    for id in range(696):
        assert [found.id for found in model.tokenize(model.id_to_token(id))] == [id]


def test_the_command_reports_each_language_and_diff_explains_it(chat_base, tmp_path):
    lines = {"en": ["the", "and"], "ko": ["니다", "我们"]}
    aligned = [f"--parallel={tag}={write_lines(tmp_path / tag, lines[tag])}" for tag in lines]
    out = tmp_path / "out"
    flags = ["--corpus", "sample", "--script", "hangul", "--out", out, *aligned]
    printed = one_line(run("trim", "-t", chat_base, *flags).stdout)
    assert "of the 3,005 tokens" in printed
    assert "for Hangul and ASCII" in printed
    old, new = harness.load(chat_base), harness.load(out)
    korean = json.loads((out / "training.json").read_bytes())["changes"][-1]
    assert (korean["documents"], korean["same_documents"]) == (2, 1)
    assert korean["before"] == len(old.encode("니다") + old.encode("我们"))
    assert korean["after"] == len(old.encode("니다") + new.encode("我们")) > korean["before"]
    assert f"B is a trimmed A: it keeps {new.vocab_size:,} of its 3,005" in one_line(
        run("diff", chat_base, out).stdout
    )


def test_a_small_language_keeps_its_script(chat_base, tmp_path):
    english = write_lines(tmp_path / "en.txt", sample("en"))
    korean = write_lines(tmp_path / "ko.txt", [text[:10] for text in sample("ko")[:10]])
    flags = ["--corpus", f"en={english}", "--corpus", f"ko={korean}", "--unit", "line"]
    result = run_json("trim", "-t", chat_base, *flags, "--out", tmp_path / "out")
    assert result["scripts"] == ["Latin", "Hangul"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        # 256 bytes, and four of the five added tokens.
        ({"vocab_size": 259}, SizeError, "at least 260 tokens"),
        ({"vocab_size": 3005}, InputError, "has only 3,005 tokens"),
        ({"script": "Hangul,Han,Kana,Latin"}, InputError, "nothing to trim"),
        ({"script": "Hangeul"}, InputError, "Did you mean Hangul"),
    ],
)
def test_bad_requests_are_refused(options, error, message, chat_base, tmp_path):
    with pytest.raises(error, match=message):
        trim(tmp_path, chat_base, **options)
    assert not list(tmp_path.iterdir())


def test_nothing_is_saved_if_a_library_gives_other_ids(tmp_path):
    """A tokenizer.json has no way to put the mark of a space at the end of a word."""
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sample()),
        model_prefix=str(tmp_path / "base"),
        model_type="bpe",
        vocab_size=5000,
        treat_whitespace_as_suffix=True,
        minloglevel=2,
    )
    flags = ["--corpus", "sample", "--languages", "ko,en", "--out", tmp_path / "out"]
    failed = run("trim", "-t", tmp_path / "base.model", *flags, expect=3)
    assert "other ids in sentencepiece" in one_line(failed.stderr)
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["google-bert/bert-base-multilingual-cased", "google-t5/t5-small"])
def test_a_model_of_a_class_of_its_own_gets_the_same_inputs(name, tmp_path):
    hub_path(name)
    harness.trim(tmp_path, name, "sample", parallel="none", vocab_size=25_000)
    pair = sample("en")[0][:40], "the"
    old = dict(AutoTokenizer.from_pretrained(name)(*pair))
    new = dict(AutoTokenizer.from_pretrained(tmp_path)(*pair))
    new["input_ids"] = [kept_ids(tmp_path)[id] for id in new["input_ids"]]
    assert new == old
    assert errors(tmp_path) <= errors(name)


@pytest.mark.slow
@pytest.mark.parametrize("vocab_size", [None, 64_000])
@pytest.mark.parametrize("name", ["qwen3", "gemma-3", XLM_R])
def test_production_vocabularies_keep_korean_and_english(name, vocab_size, tmp_path):
    corpus_texts("ko_wiki"), corpus_texts("en_wiki")
    old = pretrained(name)
    harness.trim(tmp_path, name, ["ko_wiki", "en_wiki"], vocab_size=vocab_size, parallel="none")
    new = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    kept = kept_ids(tmp_path)
    same, cost = {}, {}
    for language in ("ko", "en", "ja", "ru"):
        lines = corpus_texts("ntrex", language)
        before = old.encode_batch(lines)
        encoded = new.encode_batch(lines, add_special_tokens=False)
        after = [[kept[id] for id in line.ids] for line in encoded]
        same[language] = sum(a == b for a, b in zip(before, after, strict=True)) / len(lines)
        cost[language] = sum(map(len, after)) / sum(map(len, before))
        assert list(map(old.decode, after)) == list(map(old.decode, before))
    if vocab_size:
        assert (len(kept), same["ko"] >= 0.9, cost["en"] <= 1.045) == (64_000, True, True)
    else:
        assert min(same["ko"], same["en"]) >= 0.99
    assert cost["ru"] > 1.5
