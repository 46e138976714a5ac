import json
import operator
import random

import pytest
import sentencepiece
import tokenizers
from harness.adapters.sentencepiece.export import sentencepiece_as_hf
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

import harness
from harness.bpe import engine, reference
from harness.bpe.fast.method_trainer import learn_from_words
from harness.bpe.methods import extending
from harness.bpe.methods.scripts import main_scripts, script_codes
from harness.bpe.settings import Settings
from harness.errors import InputError
from tests.helpers import one_line, run, sample, write_lines
from tests.outside import corpus_texts, hub_path, pretrained, shared

CHAT = [{"role": "user", "content": "Hello"}]


@pytest.fixture(scope="module")
def korean(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("korean") / "ko.txt", sample("ko"))


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """An English tokenizer with a chat template, and added tokens after its vocabulary."""
    folder = tmp_path_factory.mktemp("base")
    harness.train("hf", sample("en"), 500).save(folder)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.add_special_tokens({"eos_token": "<|end|>"})
    tokenizer.add_tokens(["<think>"])
    tokenizer.chat_template = "{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}"
    tokenizer.save_pretrained(folder)
    return folder


def new_tokens(folder):
    listing = json.loads((folder / "new_tokens.json").read_bytes())["new_tokens"]
    return {int(id): old for id, old in listing.items()}


@given(st.lists(st.lists(st.text("가각나 a€", max_size=12), max_size=3), max_size=3), st.booleans())
def test_the_fast_merges_equal_the_readable_ones(groups, byte_level):
    model = engine.train(["가 나€a"], 260, Settings())
    runs = [
        [
            run
            for text in texts
            for word in reference.words_of(model, text)
            for run in extending.runs_in_scripts(word, model.tokens, ["Hang"])
        ]
        for texts in groups
    ]
    fast = extending.new_merges(runs, model.tokens, 25, learn_from_words, byte_level)
    assert fast == extending.new_merges(runs, model.tokens, 25, byte_level=byte_level)


def test_main_scripts():
    assert main_scripts(["한국어 문장에 some English, 漢"]) == ["Hang", "Hani"]
    assert main_scripts(["これはコーヒーの本です。"]) == ["Hira", "Kana", "Hani"]
    assert main_scripts(["hyvää päivää 123"]) == ["Latn"]
    assert script_codes(["hangul", "Cyrl", "KANA"]) == ["Hang", "Cyrl", "Hira", "Kana"]


def test_everything_old_stays_and_every_new_token_is_reachable(base, korean, tmp_path):
    result = harness.extend(tmp_path, base, korean, add=300, dim=10, untied=True)
    old, new = AutoTokenizer.from_pretrained(base), AutoTokenizer.from_pretrained(tmp_path)
    assert (len(old), len(new), result.parameters_added) == (502, 802, 6000)
    assert old.get_vocab().items() <= new.get_vocab().items()
    assert (new.eos_token, new.chat_template) == ("<|end|>", old.chat_template)
    assert new.apply_chat_template(CHAT) == old.apply_chat_template(CHAT)
    others = [*sample("en"), *sample("zh-Hans"), "<think>5 € <|end|>"]
    assert new(others).input_ids == old(others).input_ids
    assert list(new_tokens(tmp_path)) == list(range(502, 802))
    for id, old_ids in new_tokens(tmp_path).items():
        token = new.convert_ids_to_tokens(id)
        assert token == "".join(old.convert_ids_to_tokens(old_ids))
        assert [found.id for found in new.backend_tokenizer.model.tokenize(token)] == [id]
    assert new.batch_decode(new(sample("ko")).input_ids) == sample("ko")
    assert harness.load(tmp_path).vocab_size == 802


def test_the_command_reports_each_language(base, korean, tmp_path):
    aligned = [
        f"{t}={write_lines(tmp_path / t, [text])}" for t, text in (("en", "A"), ("ko", "다"))
    ]
    flags = ["--add", 100, "--dim", 64, "--parallel", aligned[0], "--parallel", aligned[1]]
    arguments = ["extend", "-t", base, "--corpus", korean, "--out", tmp_path / "out", *flags]
    assert "6,400 embedding parameters" in one_line(run(*arguments).stdout)
    changes = json.loads((tmp_path / "out/training.json").read_bytes())["changes"]
    found = [(one["language"], one["before"], one["after"]) for one in changes[1:]]
    assert found == [("en", 1, 1), ("ko", 3, 1)]
    assert "--force" in run(*arguments, expect=2).stderr


@pytest.mark.slow
def test_script_chooses_among_the_corpus_and_a_shortfall_is_said(base, tmp_path):
    result = harness.extend(tmp_path, base, "sample", add=10**6, script="han", parallel="none")
    extended = harness.load(tmp_path)
    text = b"".join(map(extended.token_bytes, new_tokens(tmp_path))).decode(errors="ignore")
    assert all(character == " " or "\u3005" <= character <= "\u9fff" for character in text)
    assert f"Only {result.added:,} of the 1,000,000" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"script": "Hangeul"}, "Did you mean Hangul"),
        ({"script": "Thai"}, "nothing to add.*Thai"),
        ({"add": 0}, "--add cannot be 0"),
        ({"tokenizer": "local"}, "its folder or its name"),
    ],
)
def test_bad_requests_are_refused(options, message, base, korean, tmp_path):
    with pytest.raises(InputError, match=message):
        harness.extend(tmp_path, **{"tokenizer": base, "corpus": korean, **options})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("spec", "message"),
    [("local,alphabet=chars", "cannot be changed"), ("local,method=fewest", "but not extended")],
)
def test_other_kinds_are_refused(spec, message, korean, tmp_path):
    harness.train(spec, sample("en"), 500).save(tmp_path / "base")
    with pytest.raises(InputError, match=message):
        harness.extend(tmp_path / "out", tmp_path / "base", korean)


@pytest.mark.parametrize("form", ["tokenizer.model", "tokenizer.json"])
@pytest.mark.parametrize("preset", ["lossless", "library"])
@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
def test_sentencepiece_models_keep_the_promises(model_type, preset, form, korean, tmp_path):
    """The base has seen little Korean, so it lacks many syllables."""
    spec, out = f"sentencepiece,model_type={model_type},preset={preset}", tmp_path / "out"
    trained = harness.train(spec, [*sample("en"), *sample("zh-Hans"), *sample("ko")[:20]], 2500)
    if form == "tokenizer.json":
        trained = sentencepiece_as_hf(trained)
    trained.save(tmp_path)
    harness.extend(out, tmp_path / form, korean, add=900, parallel="none")
    old, new = harness.load(tmp_path / form), AutoTokenizer.from_pretrained(out)
    assert new.convert_ids_to_tokens(range(2500)) == list(map(old.token_label, range(2500)))
    assert list(new_tokens(out)) == list(range(2500, 3400))
    others = [*sample("en"), *sample("zh-Hans"), "5 € 😀"]
    assert new(others).input_ids == old.encode_batch(others)
    words = " ".join(sample("ko")).split()
    shuffled = ["".join(random.Random(seed).sample(words, 3)) for seed in range(2000)]
    for before, after in zip(old.encode_batch(shuffled), new(shuffled).input_ids, strict=True):
        assert len(after) <= len(before) or old.unk_id in before
    for id, old_ids in new_tokens(out).items():
        token = new.convert_ids_to_tokens(id)
        assert [found.id for found in new.backend_tokenizer.model.tokenize(token)] == [id]
        spelled = b"".join(map(old.token_bytes, old_ids)).decode()
        assert spelled == token.replace("▁", " ") or old.unk_id in old_ids
    if form == "tokenizer.model":
        library = sentencepiece.SentencePieceProcessor(str(out / form))
        assert library.encode(shuffled + others) == new(shuffled + others).input_ids
    assert harness.diff(tmp_path / form, out).safe_extension


def test_unknown_letters_are_added_first_and_the_page_counts_the_unks(korean, tmp_path):
    harness.train("sentencepiece,preset=library", sample("en"), 500).save(tmp_path / "base")
    result = harness.extend(tmp_path / "out", tmp_path / "base", korean, add=5, parallel="none")
    assert list(new_tokens(tmp_path / "out").values()) == [[0]] * 5
    assert "다" in AutoTokenizer.from_pretrained(tmp_path / "out").get_vocab()
    (change,) = result.changes
    assert f"{change.unks_before:,} to {change.unks_after:,}" in str(result)


@pytest.mark.slow
@pytest.mark.parametrize(("add", "saving"), [(2000, 0.07), (8000, 0.15)])
def test_gemma_gets_fewer_korean_tokens(add, saving, tmp_path):
    corpus_texts("ko_wiki")
    old = pretrained("gemma-3")
    harness.extend(tmp_path, "gemma-3", "ko_wiki", add=add, parallel="none")
    new = sentencepiece.SentencePieceProcessor(str(tmp_path / "tokenizer.model"))
    korean, english = corpus_texts("ntrex", "ko"), corpus_texts("ntrex", "en")
    before, after = list(map(len, old.encode_batch(korean))), list(map(len, new.encode(korean)))
    assert sum(after) <= (1 - saving) * sum(before)
    assert all(map(operator.le, after, before))
    assert new.encode(english) == old.encode_batch(english)
    auto = AutoTokenizer.from_pretrained(tmp_path)
    assert auto(korean).input_ids == new.encode(korean, add_bos=True)


@pytest.mark.slow
def test_a_real_unigram_model_gives_the_same_ids_in_both_libraries(tmp_path):
    corpus_texts("ko_wiki")
    base = hub_path("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model")
    harness.extend(tmp_path, base, "ko_wiki", add=8000, parallel="none")
    old = sentencepiece.SentencePieceProcessor(base)
    new = sentencepiece.SentencePieceProcessor(str(tmp_path / "tokenizer.model"))
    korean = corpus_texts("ntrex", "ko") + corpus_texts("ko_wiki")
    assert AutoTokenizer.from_pretrained(tmp_path)(korean).input_ids == new.encode(korean)
    assert all(map(operator.le, map(len, new.encode(korean)), map(len, old.encode(korean))))


@pytest.mark.parametrize(
    "kind",
    [
        "local",
        "tiktoken",
        *(pytest.param(large, marks=pytest.mark.slow) for large in ("qwen3", "llama-3", "gguf")),
    ],
)
def test_every_form_of_byte_level_bpe_can_be_extended(kind, korean, tmp_path):
    spec = str(shared("tokenizers/gguf/ggml-vocab-qwen2.gguf")) if kind == "gguf" else kind
    if kind in ("local", "tiktoken"):
        spec = tmp_path / "base"
        harness.train(kind, sample("en"), 500, special=["<s>"]).save(spec)
    old = pretrained(spec)
    result = harness.extend(tmp_path / "out", spec, korean, add=200, parallel="none")
    new = tokenizers.Tokenizer.from_file(str(tmp_path / "out/tokenizer.json"))
    assert new.get_vocab_size() == old.vocab_size + 200
    assert {token: new.token_to_id(token) for token in old.special_tokens} == old.special_tokens
    english = new.encode_batch(sample("en"), add_special_tokens=False)
    assert [one.ids for one in english] == old.encode_batch(sample("en"))
    assert result.changes[0].after < result.changes[0].before
    config = json.loads((tmp_path / "out/tokenizer_config.json").read_bytes())
    assert kind != "qwen3" or "<|im_start|>" in config["chat_template"]


@pytest.mark.parametrize("kept_in", ["additional_chat_templates", "chat_template.json"])
def test_templates_in_files_of_their_own_stay(base, korean, tmp_path, kept_in):
    old, folder = AutoTokenizer.from_pretrained(base), tmp_path / "base"
    templates = {"default": old.chat_template, "tool_use": "{{ tools }}", "brief": "{{ 1 }}"}
    if kept_in == "chat_template.json":
        templates, old.chat_template = old.chat_template, None
        old.save_pretrained(folder)
        (folder / kept_in).write_text(json.dumps({"chat_template": templates}))
    else:
        old.chat_template = templates
        old.save_pretrained(folder)
    assert (folder / kept_in).exists()
    harness.extend(tmp_path / "out", folder, korean, add=10, parallel="none")
    assert AutoTokenizer.from_pretrained(tmp_path / "out").chat_template == templates


@pytest.mark.slow
def test_roles_that_a_class_gives_by_default_stay(korean, tmp_path):
    hub_path("openai-community/gpt2")
    harness.extend(tmp_path, "openai-community/gpt2", korean, add=10, parallel="none")
    assert AutoTokenizer.from_pretrained(tmp_path).eos_token_id == 50256


@pytest.mark.slow
def test_minimind_gets_two_thirds_fewer_korean_tokens(tmp_path):
    corpus_texts("ko_wiki"), corpus_texts("ntrex")
    result = harness.extend(tmp_path, shared("tokenizers/minimind-chat"), "ko_wiki", add=2000)
    ntrex = {one.language: (one.before, one.after) for one in result.changes if "ntrex" in one.text}
    assert ntrex["en"] == (85_703, 85_703)
    assert ntrex["ko"][0] == 261_360
    assert ntrex["ko"][1] <= 0.34 * 261_360


@pytest.mark.slow
def test_a_rank_file_gets_its_makers_bos_and_eos(korean, tmp_path):
    pretrained("llama-3")
    result = harness.extend(tmp_path, "llama-3", korean, add=20, parallel="none")
    auto = AutoTokenizer.from_pretrained(tmp_path)
    assert (auto.bos_token_id, auto.eos_token_id) == (128_000, 128_001)
    library = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert auto("a").input_ids == library.encode("a").ids == [128_000, 64]
    assert result.llama_cpp.pre == "llama-bpe"
    assert harness.diff("llama-3", tmp_path).safe_extension


@pytest.mark.slow
@pytest.mark.parametrize(("name", "expected"), [("llama-bpe", [128_000, 64]), ("qwen2", [64])])
def test_a_gguf_adds_a_bos_where_llama_cpp_does(korean, tmp_path, name, expected):
    base = shared("tokenizers", "gguf", f"ggml-vocab-{name}.gguf")
    harness.extend(tmp_path, base, korean, add=5, parallel="none")
    assert AutoTokenizer.from_pretrained(tmp_path)("a").input_ids == expected
