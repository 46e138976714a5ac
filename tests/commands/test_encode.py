"""`encode --corpus`: the shards hold the library's own ids."""

import json
import signal
import subprocess
import time

import numpy as np
import pytest
import tokenizers

import harness
from harness.base import limits
from harness.commands.encode import id_files
from harness.errors import InputError
from tests.helpers import COMMAND, run, sample, write_records
from tests.outside import encoding

TEXTS = [f"{text} {copy}" for copy in range(5) for text in sample()]


@pytest.fixture(scope="module")
def tok(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tok")
    harness.train_to(folder, "local", vocab_size=1000, special=["<|endoftext|>"], eos="<|end|>")
    return folder


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_records(tmp_path_factory.mktemp("corpus") / "docs.jsonl", TEXTS)


def documents_in(folder):
    """Read the shards as a training script would: each part's documents, as lists of ids."""
    record, parts = json.loads((folder / "shards.json").read_text()), {}
    for file in record["files"]:
        ids = np.memmap(folder / file["path"], np.dtype(record["dtype"]).newbyteorder("<"), "r")
        *documents, rest = np.split(ids, np.flatnonzero(ids == record["eos_id"]) + 1)
        assert (len(ids), len(documents), len(rest)) == (file["tokens"], file["documents"], 0)
        parts.setdefault(file["part"], []).extend(one[:-1].tolist() for one in documents)
    return parts


@pytest.mark.slow
def test_the_parts_are_those_of_compare_with_the_librarys_ids(tok, corpus, tmp_path):
    result = harness.encode_to(tmp_path, tok, corpus)
    assert (result.dtype, result.eos, result.eos_id) == ("uint16", "<|end|>", 1)
    library = tokenizers.Tokenizer.from_file(str(tok / "tokenizer.json"))
    position = {tuple(one.ids): at for at, one in enumerate(library.encode_batch(TEXTS))}
    parts = documents_in(tmp_path)
    places = {part: [position[tuple(ids)] for ids in found] for part, found in parts.items()}
    assert all(found == sorted(found) for found in places.values())
    assert sorted(at for found in places.values() for at in found) == list(range(len(TEXTS)))
    for part in ("val", "test"):
        (row,) = harness.compare(corpus, tok, on=part, parallel="none").tokenizers
        assert (row.total.tokens, row.fingerprint) == (
            sum(map(len, parts[part])),
            result.fingerprint,
        )


@pytest.mark.slow
def test_the_output_is_the_same_for_any_jobs_and_engine(tok, tmp_path):
    texts = [f"{copy} {' '.join(sample())}" for copy in range(40)]
    corpus = write_records(tmp_path / "large.jsonl", texts)
    assert corpus.stat().st_size > limits.LONG_TEXT_BYTES
    for jobs in (1, 2):
        run("encode", "-t", tok, "--corpus", corpus, "--out", tmp_path / str(jobs), "--jobs", jobs)
    one, two = ({f.name: f.read_bytes() for f in (tmp_path / name).iterdir()} for name in "12")
    assert set(one) == {"shards.json", "train-00000.bin", "val-00000.bin", "test-00000.bin"}
    assert one == two
    result = harness.encode_to(tmp_path / "hf", f"hf:{tok}", corpus)
    assert "faster engine" in result.notes[-1]
    assert all((tmp_path / "hf" / f.path).read_bytes() == one[f.path] for f in result.files)


def test_large_ids_take_uint32_and_special_text_is_text_unless_allowed(tmp_path):
    library, text = encoding("o200k_base"), "회의 <|endofprompt|> tea"
    for allow, allowed in ((False, set()), (True, "all")):
        out = tmp_path / str(allow)
        result = harness.encode_to(
            out, "tiktoken:o200k_base", texts=[text], split="none", allow_special=allow
        )
        assert (result.dtype, result.eos_id) == ("uint32", library.eot_token)
        expected = library.encode(text, allowed_special=allowed, disallowed_special=())
        assert documents_in(out) == {"train": [expected]}


@pytest.mark.parametrize("options", [{}, {"shuffle": True, "bos": "<|endoftext|>"}])
def test_a_text_in_sections_has_one_end_token_and_a_full_file_ends_with_a_document(
    tok, tmp_path, monkeypatch, options
):
    for name, size in (("LONG_TEXT_BYTES", 40_000), ("SHARD_BYTES", 20_000), ("CHUNK_BYTES", 4000)):
        monkeypatch.setattr(limits, name, size)
    monkeypatch.setattr(id_files, "FULL_FILE_TOKENS", 100)
    texts = ["\n".join(sample()), "\n".join(reversed(sample()))]
    folder = tmp_path / "texts"
    folder.mkdir()
    for name, text in zip("ab", texts, strict=True):
        (folder / f"{name}.txt").write_text(text, encoding="utf-8")
    result = harness.encode_to(tmp_path / "out", tok, folder, split="none", **options)
    assert [file.path for file in result.files] == ["train-00000.bin", "train-00001.bin"]
    found = [*map(harness.load(tok).decode, documents_in(tmp_path / "out")["train"])]
    expected = [options.get("bos", "") + text for text in texts]
    assert found == expected or (options and found == expected[::-1])


def test_a_text_in_sections_stays_whole_in_one_part(tok, tmp_path, monkeypatch):
    for name, size in {"LONG_TEXT": 8000, "SHARD": 4000, "SECTION": 500, "CHUNK": 500}.items():
        monkeypatch.setattr(limits, f"{name}_BYTES", size)
    long, *others = texts = ["\n".join(sample("en")), *sample("en")[:40]]
    folder = tmp_path / "texts"
    folder.mkdir()
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text, encoding="utf-8")
    result = harness.encode_to(tmp_path / "out", tok, folder)
    decode = harness.load(tok).decode
    parts = {part: [*map(decode, ids)] for part, ids in documents_in(tmp_path / "out").items()}
    assert long in parts["train"]
    assert sorted(text for part in parts.values() for text in part) == sorted([long, *others])
    assert result.corpus.documents == {part: len(found) for part, found in parts.items()}


@pytest.mark.slow
def test_a_shuffle_keeps_every_document_and_follows_the_seed_alone(
    tok, corpus, tmp_path, monkeypatch
):
    def parts(name, **options):
        harness.encode_to(tmp_path / name, tok, corpus, **options)
        return documents_in(tmp_path / name)

    plain, shuffled = parts("plain"), parts("shuffled", shuffle=True)
    for part, documents in plain.items():
        assert sorted(shuffled[part]) == sorted(documents)
        place = {tuple(ids): at for at, ids in enumerate(documents)}
        came_from = [place[tuple(ids)] for ids in shuffled[part]]
        assert abs(np.corrcoef(came_from, range(len(documents)))[0, 1]) < 0.2
    seeded = [parts(str(seed), shuffle=True, split="none", seed=seed) for seed in (1, 2)]
    assert seeded[0] != seeded[1]
    monkeypatch.setattr(limits, "SHARD_BYTES", 20_000)
    monkeypatch.setattr(id_files, "FULL_FILE_TOKENS", 50_000)
    assert parts("in small files", shuffle=True) == shuffled
    assert (tmp_path / "in small files" / "train-00001.bin").exists()
    settings = json.loads((tmp_path / "plain" / "shards.json").read_text())["settings"]
    assert (settings["bos"], settings["shuffle"]) == (None, False)


def test_a_mix_sets_each_languages_share_of_train_and_leaves_val_alone(tok, tmp_path):
    texts = {tag: sample(tag) for tag in ("en", "ko", "zh-Hans")}
    for name, mix in (("all", None), ("mixed", "ko=3,en=1")):
        result = harness.encode_to(tmp_path / name, tok, texts=texts, mix=mix)
    everything, mixed = (documents_in(tmp_path / name) for name in ("all", "mixed"))
    assert mixed["val"] == everything["val"]
    written = {*map(harness.load(tok).decode, mixed["train"])}
    size = {tag: len("".join(written.intersection(own)).encode()) for tag, own in texts.items()}
    assert (size["zh-Hans"], size["ko"] / size["en"]) == (0, pytest.approx(3, rel=0.05))
    assert "left unused" in " ".join(result.notes)


def test_a_document_gets_no_second_bos_or_eos_and_spelled_tokens_are_noted(tok, tmp_path):
    texts = ["a<|end|>", "<|endoftext|>b", "c<|end|>\n", "d<|end|>e", "f<|end|>"]
    options = {"texts": texts, "split": "none", "bos": "<|endoftext|>"}
    for shuffle in (False, True):
        out = tmp_path / str(shuffle)
        result = harness.encode_to(out, tok, allow_special=True, shuffle=shuffle, **options)
        written = harness.load(tok).decode(np.fromfile(out / "train-00000.bin", "<u2").tolist())
        documents = written.replace("<|end|>", "$").split("<|endoftext|>")
        assert sorted(documents) == ["", "a$", "b$", "c$\n", "d$e$", "f$"]
        assert (result.files[0].documents, result.bos_id) == (5, 0)
        assert [note.split()[0] for note in result.notes] == (["--shuffle"] if shuffle else [])
    result = harness.encode_to(tmp_path / "text", tok, **options)
    assert "5 special tokens, such as <|end|> and <|endoftext|>" in result.notes[-1]
    assert len(documents_in(tmp_path / "text")["train"]) == 5


def test_force_leaves_no_file_of_the_earlier_run(tok, tmp_path):
    harness.encode_to(tmp_path, tok)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        harness.encode_to(tmp_path, tok)
    result = harness.encode_to(tmp_path, tok, split="none", eos="none", force=True)
    assert {f.name for f in tmp_path.iterdir()} == {"notes.txt", "shards.json", "train-00000.bin"}
    assert result.files[0].tokens == sum(map(len, harness.load(tok).encode_batch(sample())))
    assert result.command.endswith(f"--out {tmp_path}")
    assert str(tmp_path) not in (tmp_path / "shards.json").read_text()


@pytest.mark.slow
def test_a_run_that_is_stopped_leaves_no_record(tok, tmp_path):
    corpus = write_records(tmp_path / "large.jsonl", [f"{n} {t}" for n in range(12) for t in TEXTS])
    out = tmp_path / "out"
    command = [
        *COMMAND,
        "encode",
        "-t",
        f"hf:{tok}",
        "--corpus",
        corpus,
        "--out",
        out,
        "--engine=library",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not any(out.glob(".*/*")):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert not any(out.glob("*.*n"))


def test_loss_is_noted(tmp_path):
    harness.train("sentencepiece,preset=library", sample("en"), 500).save(tmp_path / "sp")
    result = harness.encode_to(tmp_path / "out", tmp_path / "sp")
    assert result.eos == "</s>"
    unks = sum(ids.count(0) for ids in harness.load(tmp_path / "sp").encode_batch(sample()))
    assert "does not give all of the text back" in result.notes[-2]
    assert f"{unks:,} unk tokens" in result.notes[-1]


def test_refusals_give_advice(tok, tmp_path):
    harness.train("local", ["abc"], 256).save(tmp_path / "bare")
    out = ["--corpus", "sample", "--out", tmp_path / "out"]
    for arguments, advice in [
        (["-t", tmp_path / "bare", *out], "--eos none"),
        (["-t", tok, "--eos", "<|edn|>", *out], "Did you mean <|end|>"),
        (["-t", tok, "--bos", "<s>", *out], "Give --bos one of"),
        (["-t", tok, "--mix", "fi=1", *out], "no train text"),
        (["-t", tok, "--corpus", "sample"], "--out"),
        (["-t", tok, "text", *out], "TEXT does not go with --corpus"),
        (["-t", tok, "text", "--eos", "<|end|>"], "works only with --corpus"),
        (["-t", "local", *out], "harness train"),
    ]:
        assert advice in run("encode", *arguments, expect=2).stderr
    assert not (tmp_path / "out").exists()
