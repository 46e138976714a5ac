import json

import pytest

from harness.bpe import store
from harness.bpe.engine import train
from harness.bpe.model import Model
from harness.bpe.settings import Settings
from harness.errors import InputError

DOUBLING = [(97, 97), *((id, id) for id in range(256, 320))]
SETTINGS = {
    "pattern": "gpt2",
    "tie_break": "first",
    "alphabet": "bytes",
    "min_frequency": 1,
    "special": [],
}
GOOD = {
    "format": "harness-local-bpe",
    "version": 1,
    "settings": SETTINGS,
    "characters": [],
    "merges": [[97, 98]],
}
CHARS = {**SETTINGS, "alphabet": "chars"}


@pytest.mark.parametrize(
    "settings", [Settings(), Settings("o200k", "hf", "chars", 2, ("<s>", '"\n猫'))]
)
@pytest.mark.parametrize("text", ["", '猫 said "hi"\\\n\u2028猫 said' + "a" * 999])
def test_a_saved_model_comes_back(settings, text, tmp_path):
    model = train([text], 10**9, settings)
    store.save(model, tmp_path / "new")
    assert store.load(tmp_path / "new") == store.load(tmp_path / "new" / store.FILE_NAME) == model
    assert len((tmp_path / "new/vocab.txt").read_text("utf-8").splitlines()) == model.vocab_size


def test_the_files_as_documented(tmp_path):
    store.save(train(["ab"], 257, Settings()), tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["local-bpe.json", "vocab.txt"]
    assert list(json.loads((tmp_path / "local-bpe.json").read_bytes()).items()) == [*GOOD.items()]
    lines = (tmp_path / "vocab.txt").read_text("utf-8").splitlines()
    assert [lines[32], *lines[255:]] == ["32\t[ ]", "255\t[<0xFF>]", "256\t[ab]\t97 + 98"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not a local BPE"),
        ({"version": 4}, "version 4 .* Upgrade"),
        ({"version": "1"}, "at version"),
        ({"settings": None}, "at settings"),
        ({"settings": {**SETTINGS, "more": 1}}, "at settings.more"),
        ({"settings": {**SETTINGS, "pattern": []}}, "at settings.pattern"),
        ({"settings": {**SETTINGS, "pattern": "gpt3"}}, "Unknown pattern"),
        ({"settings": {**SETTINGS, "special": [1]}}, "at settings.special.0"),
        ({"merges": {}}, "at merges"),
        ({"merges": [[97]]}, "at merges.0.1"),
        ({"merges": [[97, 98.0]]}, "at merges.0.1"),
        ({"merges": [[97, True]]}, "at merges.0.1"),
        ({"merges": [[97, 256]]}, "Merge 1 joins the ids 97 and 256"),
        ({"merges": [[97, 98], [-1, 97]]}, "Merge 2"),
        ({"merges": [[97, 98], [97, 98]]}, "twice"),
        ({"merges": DOUBLING}, "more than 512 MiB"),
        ({"settings": {**SETTINGS, "special": ["<s>"]}, "merges": [[0, 97]]}, "only 1 to 256"),
        ({"characters": ["a"]}, "alphabet=chars"),
        ({"settings": CHARS, "characters": ["ab"]}, "one character"),
        ({"settings": CHARS, "characters": [" "]}, "whitespace"),
        ({"settings": CHARS, "characters": ["b", "a"]}, "sorted"),
        ({"settings": CHARS, "characters": ["\ud800"]}, "damaged"),
    ],
)
def test_wrong_content_is_refused(change, message, tmp_path):
    (tmp_path / "file.json").write_text(json.dumps({**GOOD, **change}))
    with pytest.raises(InputError, match=rf"file\.json.*{message}"):
        store.load(tmp_path / "file.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "cut off"),
        (json.dumps(GOOD).encode()[:-5], "cut off"),
        (b"\x80\x81\x82\x83", "damaged"),
        (b"9" * 10_000, "damaged"),
        (b"[" * 1_000_000, "damaged"),
        (b"[]", "not a local BPE"),
    ],
    ids=["empty", "cut off", "binary", "huge number", "nested", "a list"],
)
def test_damaged_files_are_refused(content, message, tmp_path):
    (tmp_path / store.FILE_NAME).write_bytes(content)
    with pytest.raises(InputError, match=message):
        store.load(tmp_path)


def test_missing_settings_take_their_defaults(tmp_path):
    (tmp_path / store.FILE_NAME).write_text(json.dumps({**GOOD, "settings": {"pattern": "none"}}))
    assert store.load(tmp_path) == Model(Settings(pattern="none"), ((97, 98),))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*local-bpe\.json"):
        store.load(tmp_path)


def test_what_could_not_be_loaded_is_not_saved(tmp_path):
    model = Model(Settings(), tuple(DOUBLING))
    # 256 + 2 + 4 + ... + 2**27 bytes fit in 2**29, and with 2**28 more they do not.
    with pytest.raises(InputError, match="size that fits is 283"):
        store.save(model, tmp_path)
    assert not list(tmp_path.iterdir())
    model.cut(283).check_table_size()
