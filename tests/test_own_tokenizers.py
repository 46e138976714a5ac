"""Someone's own tokenizer, as an object or a plugin, and the contract check for its author."""

import pytest

import harness
from harness.errors import InputError
from harness.testing import check_tokenizer
from tests.helpers import run_json

TEXTS = ["tea for two", "회의실 예약"]  # 11 and 16 bytes


class Bytes(harness.BaseTokenizer):
    name, vocab_size = "bytes", 256

    def encode(self, text):
        return list(text.encode())

    def decode(self, ids):
        return bytes(ids).decode(errors="replace")

    def token_bytes(self, id):
        return bytes([id])


class Unrelated:
    """The same five members, with no base class."""

    name, vocab_size = "unrelated", 256
    encode, decode, token_bytes = Bytes.encode, Bytes.decode, Bytes.token_bytes


class WithLookalikes(Bytes):
    def __init__(self):
        self.merges, self.normalize, self.special_tokens = {}, False, ["<s>"]


@pytest.mark.parametrize("own", [Bytes, Unrelated, WithLookalikes])
def test_five_members_are_enough(own, tmp_path):
    check_tokenizer(own())
    report = harness.cost(texts=TEXTS, tokenizers=own(), allow_special=True)
    assert (report.tokenizers[0].total.tokens, report.tokenizers[0].lossless) == (27, True)
    assert harness.explain("é", own(), show_merges=True).tokenizers[0].ids == (0xC3, 0xA9)
    assert harness.diff(own(), own(), texts=TEXTS).shared == 256
    assert harness.bill(texts=TEXTS, tokenizers=own()).tokenizers[0].input_tokens == 27
    shards = harness.encode_to(tmp_path, own(), texts=TEXTS, eos="none", split="none")
    assert shards.files[0].tokens == 27


PLUGIN = """
from pathlib import Path


class Doubling:
    vocab_size = 256

    def __init__(self, spec):
        self.name, self.doubled = spec.text, Path(spec.source).read_text(encoding="utf-8")

    def encode(self, text):
        return list(text.replace(self.doubled, 2 * self.doubled).encode())

    def decode(self, ids):
        return bytes(ids).decode(errors="replace")

    def token_bytes(self, id):
        return bytes([id])


class OnlyLoads:
    def load(self, spec):
        return Doubling(spec)
"""


def test_a_plugin_needs_no_base_class_and_no_save_and_is_then_never_cached(tmp_path):
    (tmp_path / "doubling.py").write_text(PLUGIN)
    (info := tmp_path / "doubling-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: doubling\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[harness.adapters]\ndoubling = doubling:OnlyLoads\n")
    (tmp_path / "en.txt").write_text("a§¶¶\n", encoding="utf-8")
    (tmp_path / "ko.txt").write_text("가\n", encoding="utf-8")
    flags = [
        "cost",
        "ko.txt",
        "-t",
        "doubling:setting",
        "--parallel",
        "en=en.txt",
        "--parallel",
        "ko=ko.txt",
    ]
    # Neither sign is in the sample whose ids make the fingerprint. Each takes two bytes.
    for doubled, tokens in (("§", 9), ("¶", 11)):
        (tmp_path / "setting").write_text(doubled, encoding="utf-8")
        report = run_json(*flags, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)})
        assert report["tokenizers"][0]["premium"]["en"]["tokens"] == tokens


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"encode": lambda self, text: [2, *text.encode()]}, "no BOS"),
        ({"encode_batch": lambda self, texts: [[97] for _ in texts]}, "same ids for 'Tea"),
        (
            {
                "encode": lambda self, text: [*map(ord, text)],
                "decode": lambda self, ids: "".join(map(chr, ids)),
            },
            "its own ints for '회의실",
        ),
        ({"decode": lambda self, ids: bytes(ids).decode().lower()}, "give the text back for 'Tea"),
        ({"token_bytes": lambda self, id: chr(id)}, "must give bytes"),
        ({"token_bytes": lambda self, id: b"?"}, "spell the text"),
        ({"token_ids": lambda self: range(200)}, "vocab_size different ids"),
        ({"unk_id": 300}, "unk_id must be an id"),
        ({"unk_id": 97}, "no unknown token"),
        ({"special_tokens": {"!": 33}}, "'!' must be ordinary text"),
    ],
)
def test_the_contract_check_names_each_fault(fault, message):
    with pytest.raises(AssertionError, match=message):
        check_tokenizer(type("Faulty", (Bytes,), fault)())


def test_the_contract_check_allows_loss_only_when_told():
    lossy = harness.train("local,normalize=nfkc", TEXTS, 260)
    check_tokenizer(lossy, lossless=False, kind="local")
    with pytest.raises(AssertionError, match="give the text back"):
        check_tokenizer(lossy)


def test_the_contract_check_loads_what_was_saved():
    class SavesAnother(Bytes):
        save = harness.train("local", TEXTS, 260).save

    with pytest.raises(AssertionError, match="must keep vocab_size"):
        check_tokenizer(SavesAnother(), kind="local")


def test_a_missing_member_is_named():
    with pytest.raises(InputError, match="lacks token_bytes"):
        check_tokenizer(type("Short", (Unrelated,), {"token_bytes": None})())
