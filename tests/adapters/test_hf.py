import copy
import json
import shutil

import pytest
import tokenizers

import harness
from harness.errors import InputError
from tests.helpers import one_line, respond, run, sample, server
from tests.outside import hub_path, pretrained

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.mark.parametrize("kind", ["hf", "transformers"])
def test_no_padding_truncation_or_added_tokens(kind):
    tok = pretrained(f"{kind}:{MINILM}")
    assert len(tok.encode("tea")) == 1
    assert len(tok.encode("tea " * 1000)) == 1000


def test_dropout_is_switched_off(tmp_path):
    definition = json.loads(
        tokenizers.Tokenizer.from_file(hub_path("openai-community/gpt2")).to_str()
    )
    definition["model"]["dropout"] = 0.9
    (tmp_path / "tokenizer.json").write_text(json.dumps(definition))
    assert harness.load(tmp_path).encode("hello world") == [31373, 995]


def test_special_text_stays_text_in_a_copy_too():
    tok = pretrained("hf:openai-community/gpt2")
    for one in (tok, copy.deepcopy(tok)):
        assert one.encode("<|endoftext|>") == [27, 91, 437, 1659, 5239, 91, 29]


@pytest.mark.parametrize(
    ("spec", "unk_id"),
    [
        ("hf:openai-community/gpt2", None),
        ("transformers:openai-community/gpt2", None),
        ("hf:google-t5/t5-small", 2),
        ("hf:FacebookAI/xlm-roberta-base", 3),
        ("hf:google-bert/bert-base-multilingual-cased", 100),
    ],
)
def test_the_unk_id_is_the_models_own(spec, unk_id):
    assert pretrained(spec).unk_id == unk_id


@pytest.mark.parametrize("repository", [SMOL, "google-t5/t5-small"])
def test_each_kind_gives_what_its_library_gives(repository):
    import transformers

    text = "In 2024 , it cost  12345 won ."
    written = tokenizers.Tokenizer.from_file(hub_path(repository))
    ours = pretrained(f"transformers:{repository}")
    auto = transformers.AutoTokenizer.from_pretrained(repository)
    expected = written.encode(text, add_special_tokens=False).ids
    assert pretrained(f"hf:{repository}").encode(text) == expected
    assert ours.encode(text) == auto.encode(text, add_special_tokens=False)
    assert ours.decode(ours.encode("so , yes .")) == "so , yes ."


def test_a_folder_without_tokenizer_files_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    for spec in (tmp_path, f"transformers:{tmp_path}", f"hf:{tmp_path}"):
        with pytest.raises(InputError, match="holds no tokenizer"):
            harness.load(spec)


def test_a_folder_with_only_a_vocabulary_loads_through_transformers(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ntea\n##pot\n")
    assert harness.load(tmp_path).encode("teapot cup") == [5, 6, 1]


def test_a_repositorys_code_is_never_run(tmp_path):
    shutil.copy(hub_path(SMOL), tmp_path)
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"auto_map": {"AutoTokenizer": ["own.Own", None]}, "tokenizer_class": "Own"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="its own tokenizer code"):
        harness.load(f"transformers:{tmp_path}")
    assert not (tmp_path / "ran").exists()


def test_training_learns_a_blank_line():
    assert b"\n\n" in map(harness.train("hf", ["a\n\n\nb"], 257).token_bytes, range(257))


def test_a_special_token_may_not_share_an_id_with_text():
    with pytest.raises(InputError, match="ordinary text"):
        harness.train("hf", sample("en"), 400, special=["he"])


@pytest.mark.parametrize(
    ("status", "code", "message"),
    [
        (401, "GatedRepo", "is gated. Accept its terms"),
        (404, "RepoNotFound", "was not found, as a path or on the hub. Did you mean"),
        (404, "EntryNotFound", "has no tokenizer.json"),
        (403, "", "refused"),
    ],
)
def test_the_hubs_refusals_are_told_apart(tmp_path, status, code, message):
    def answer(handler, done):
        respond(handler, status, headers={"X-Error-Code": code})

    with server(answer) as url:
        env = {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
        done = run("encode", "-t", "hf:openai-community/gpt22", "a", env=env, expect=3)
    assert message in one_line(done.stderr)
