import gzip
import io
import os
import pickle
import threading
import zipfile

import pytest

from harness.corpus.document import ReadLog
from harness.corpus.io.read_options import CorpusPath
from harness.errors import InputError
from tests.corpus.samples import KO, json_lines


def pipe_in(monkeypatch, data):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))


def test_a_folder_is_read_recursively_in_order(files):
    for name in ("d/b.md", "d/a/z.TXT", "d/c.py"):
        files.write(name, name)
    result = files.read("d")
    assert result.texts == [d.path for d in result.documents] == ["d/a/z.TXT", "d/b.md", "d/c.py"]
    assert (result.plan.text_files, len(result.plan.shards)) == (3, 1)


def test_each_file_left_out_has_its_reason(files):
    word = io.BytesIO()
    with zipfile.ZipFile(word, "w") as archive:
        archive.writestr("word/document.xml", "<w/>")
    contents = {
        "d/.git/config": ("a", "hidden"),
        "d/.secret": ("a", "hidden"),
        "d/a.pdf": ("%PDF-1.7\nall ASCII", "damaged"),
        "d/a.DOC": (word.getvalue(), "Word"),
        "d/a.jar": (word.getvalue(), "archive"),
        "d/a.bin": (bytes(range(256)) * 4, "binary"),
        "d/numbers.raw": (b"\x01\0\0\0\x02\0\0\0" * 50, "binary"),
        "d/empty.txt": ("", "empty"),
        "d/mark.txt": ("\ufeff", "empty"),
        "d/empty.txt.gz": (gzip.compress(b""), "empty"),
        "d/none.json": ("[]", "empty"),
        "d/none.csv": ("id,text\n", "empty"),
        "d/none.jsonl": ("\n\n", "empty"),
        "d/big.jsonl": ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    }
    reasons = {"d/loop": "looping", "d/self": "looping", "d/gone": "broken", "d/pipe": "regular"}
    for name, (content, reason) in contents.items():
        reasons[files.write(name, content).removesuffix("/config")] = reason
    os.symlink(".", "d/loop")
    os.symlink("self", "d/self")
    os.symlink("nowhere", "d/gone")
    os.mkfifo("d/pipe")
    files.write("d/kept.txt", "kept")
    result = files.read("d")
    assert result.texts == ["kept"]
    assert result.skipped.keys() == reasons.keys()
    assert all(reason in result.skipped[name] for name, reason in reasons.items())


def test_an_unreadable_file_is_listed(files, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("harness.corpus.io.find.open", refuse, raising=False)
    assert files.of("a.txt", "a").skipped == {"a.txt": "unreadable: Permission denied"}


def test_a_hidden_file_is_read_when_named(files):
    assert files.of(".notes", "a").texts == ["a"]


def test_a_file_reached_twice_is_read_once_and_keeps_its_language(files):
    files.write("d/a.txt", "a")
    os.symlink("a.txt", "d/b.txt")
    result = files.read("d", CorpusPath("./d/a.txt", "en"))
    assert [(d.text, d.language, d.guessed) for d in result.documents] == [("a", "en", False)]
    assert list(result.skipped) == ["./d/a.txt", "d/b.txt"]


def test_globs(files, monkeypatch):
    for name in ("d/a.txt", "d/B.TXT", "d/c.md", "d/e/f.txt", "d/.g.txt", "d/[a].txt"):
        files.write(name, name)
    os.symlink("..", "d/e/up")
    monkeypatch.setenv("HOME", str(files.folder / "d"))
    assert files.read("d/?.txt").texts == ["d/B.TXT", "d/a.txt"]
    assert files.read("d/[a].txt").texts == ["d/[a].txt"]
    assert files.read("~/*.md").texts == files.read("~/c.md").texts == ["d/c.md"]
    result = files.read("**/*.txt")
    assert result.texts == ["d/B.TXT", "d/[a].txt", "d/a.txt", "d/e/f.txt"]
    assert result.skipped == {"d/.g.txt": "hidden", "d/e/up": "a looping link"}


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("docs/note.txt", "Did you mean docs/notes.txt"),
        ("doks/notes.txt", "Did you mean docs"),
        ("zzz", "no file or folder zzz"),
        ("", "no file or folder ''"),
        ("docs/*.csv", "No file matches"),
    ],
)
def test_a_missing_path_is_an_error(files, path, message):
    files.write("docs/notes.txt", "a")
    with pytest.raises(InputError, match=message):
        files.read(path)


@pytest.mark.parametrize(
    ("data", "texts"),
    [
        (KO.encode("cp949"), [KO]),
        (gzip.compress(json_lines({"text": "a"}, {"text": "b"}).encode(), mtime=0), ["a", "b"]),
        (b'[{"text": "a"}]', ["a"]),
        (b'["a b", "c d"]\n', ["a b", "c d"]),
        (b"id,text\n1,a\n2,b\n", ["a", "b"]),
        (b"id\ttext\n1\ta\n", ["a"]),
        (b"[INFO] started\n", ["[INFO] started\n"]),
        (b"{braces} open this, text\nand, so on\n", ["{braces} open this, text\nand, so on\n"]),
    ],
)
def test_standard_input_is_told_by_its_content(files, monkeypatch, data, texts):
    pipe_in(monkeypatch, data)
    result = files.read("-", "-")
    assert result.texts == texts
    assert {document.path for document in result.documents} == set(result.skipped) == {"<stdin>"}


def test_a_named_pipe_can_be_read_many_times(files):
    os.mkfifo("pipe")
    writer = threading.Thread(target=files.write, args=("pipe", KO), daemon=True)
    writer.start()
    (shard,) = files.read("pipe").plan.shards
    assert [document.text for document in shard.documents(ReadLog())] == [KO]


def test_a_shard_can_be_read_from_another_folder(files, monkeypatch):
    (shard,) = files.of("a.csv", "text\na\n").plan.shards
    monkeypatch.chdir("/")
    (document,) = pickle.loads(pickle.dumps(shard)).documents(ReadLog())
    assert (document.text, document.path) == ("a", "a.csv")


def test_a_file_that_changes_or_goes_is_an_error(files):
    (shard,) = files.of("a.txt", "a").plan.shards
    files.write("a.txt", "longer")
    with pytest.raises(InputError, match="changed while"):
        list(shard.documents(ReadLog()))
    os.remove("a.txt")
    with pytest.raises(InputError, match="unreadable"):
        list(shard.documents(ReadLog()))


def test_names_are_safe_to_print(files):
    files.write(os.fsdecode(b"d/\xb0\x1b.txt"), "a")
    assert files.read("d").documents[0].path == "d/\\xb0\\x1b.txt"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("shop.json", '[{"title": "A b", "summary": "C d"}]'),
        ("prices.csv", "a,b\n1,2\n"),
    ],
)
def test_a_stray_file_in_a_folder_has_a_way_past(files, name, content):
    files.write("d/a.txt", "a")
    files.write(f"d/{name}", content)
    with pytest.raises(InputError, match=f"{name}.*--skip-bad leaves it out"):
        files.read("d")
    result = files.read("d", skip_bad=True)
    assert (result.texts, list(result.skipped)) == (["a"], [f"d/{name}"])


def test_with_a_field_a_schema_in_a_folder_is_left_out(files):
    files.write("d/a.json", '{"$schema": "draft-07", "title": "A b", "description": "C d"}')
    assert "schema" in files.read("d", field="text").skipped["d/a.json"]
