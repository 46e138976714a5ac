import gzip
import re
import unicodedata

import pytest
import tiktoken
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.base import limits
from harness.corpus.document import ReadLog
from harness.corpus.io.boundaries import safe_boundary
from harness.corpus.io.read_options import ReadOptions
from harness.corpus.plan import read_lines, read_text, stream_text
from harness.errors import InputError
from tests.corpus.samples import EN, JA, KO, ZH_HANS
from tests.outside import shared

ENCODINGS = ("r50k_base", "cl100k_base", "o200k_base")


def encoders():
    shared("tiktoken")
    return [tiktoken.get_encoding(name).encode_ordinary for name in ENCODINGS]


def test_a_file_is_one_document_with_every_character(files):
    text = f"\n {KO}\u2028\x0c\0 \n\n"
    (document,) = files.of("a.txt", text).documents
    assert document == (text, "ko", "a.txt", 1, None, True, True, None, 0, None, None, "")


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_line_ends_become_lf_unless_kept(files, end):
    result = files.of("a.txt", f"\ufeffa{end}b{end}")
    assert result.texts == ["a\nb\n"]
    assert "--keep-newlines" in result.notes
    kept = files.read("a.txt", keep_newlines=True)
    assert (kept.texts, kept.notes) == ([f"a{end}b{end}"], "")


def test_lines_and_paragraphs(files):
    files.write("a.txt", "\n a\nb\u2028c \n \t\n\nd")
    lines, paragraphs = files.read("a.txt", unit="line"), files.read("a.txt", unit="paragraph")
    assert (lines.texts, lines.lines) == ([" a", "b\u2028c ", "d"], [2, 3, 6])
    assert (paragraphs.texts, paragraphs.lines) == ([" a\nb\u2028c ", "d"], [2, 6])


@pytest.mark.parametrize("text", [KO, "Café", "がっこう"])
def test_decomposed_text_is_kept_unless_it_is_normalized(files, text):
    decomposed = "x" * 5000 + unicodedata.normalize("NFD", text)
    result = files.of("a.txt", decomposed)
    assert result.texts == [decomposed]
    assert files.read("a.txt", normalize="NFC").texts == ["x" * 5000 + text]


def test_records_in_a_txt_file_are_pointed_out(files):
    content = '{"text": "a"}\n{"text": "b"}\n'
    result = files.of("a.txt", content)
    assert result.texts == [content]
    assert "--input-format json" in result.notes
    assert files.read("a.txt", input_format="jsonl").texts == ["a", "b"]
    assert files.of("a.jsonl", content, input_format="text").texts == [content]


LAYOUTS = {
    "lone newlines": "{}\n",
    "blank lines": "{}\n\n",
    "indented": "    {}\n",
    "trailing spaces": "{} \n \n",
    "paths": "/{}\n",
    "crlf": "{}\r\n",
    "crlf and blank lines": "{}\r\n\r\n",
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
@pytest.mark.usefixtures("small_sizes")
def test_sections_cost_what_the_whole_does(files, name, layout):
    sentences = [KO, EN, ZH_HANS, JA, "It's 12345", "the dogs'"]
    text = "".join(layout.format(sentences[n * n % 7 % 6]) for n in range(300))
    text += "".join(map(layout.format, sentences * 20))
    content = gzip.compress(text.encode()) if name.endswith(".gz") else text
    result = files.of(name, content, keep_newlines=True)
    assert "".join(result.texts) == text
    assert len(result.texts) > 10
    assert (len(result.plan.shards) > 5) == (name == "a.txt")
    for encode in encoders():
        assert [token for section in result.texts for token in encode(section)] == encode(text)
    numbers = [document.section for document in result.documents]
    assert numbers == sorted(set(numbers))
    assert len({(d.language, d.start_line) for d in result.documents}) == 1
    assert result.lines == [1 + "".join(result.texts[:n]).count("\n") for n in range(len(numbers))]
    assert list(result.log.counts.values()) == [1]
    assert "in sections" in result.notes


@settings(max_examples=500)
@given(st.text("aZ가中1 \t\n\n\r.,/'s。\u0301\u3000#_", max_size=14))
def test_a_safe_cut_changes_no_token(text):
    if (cut := safe_boundary(text)) is not None:
        for encode in encoders():
            assert encode(text[:cut]) + encode(text[cut:]) == encode(text)


@pytest.mark.usefixtures("small_sizes")
def test_without_a_safe_place_any_line_end_will_do(files):
    result = files.of("a.txt", "...\n\n" * 4000)
    assert "".join(result.texts) == "...\n\n" * 4000
    assert len(result.plan.shards) > 3
    assert all(section.endswith("\n") and len(section) < 2000 for section in result.texts)


@settings(max_examples=60)
@given(
    lines=st.lists(st.sampled_from(["", "", " ", "a", f" {KO}", KO * 9]), min_size=1, max_size=9),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    codec=st.sampled_from(["utf-8", "cp949", "utf-16"]),
    keep=st.booleans(),
)
@pytest.mark.usefixtures("small_sizes")
def test_large_files_give_what_a_plain_split_does(files, lines, end, codec, keep):
    lines = [KO, *lines, "z"] * 40
    files.write("a.txt", end.join(lines).encode(codec))
    end = end if keep else "\n"
    assert "".join(files.read("a.txt", keep_newlines=keep).texts) == end.join(lines)

    by_line = files.read("a.txt", unit="line", keep_newlines=keep)
    filled = [(n, line) for n, line in enumerate(lines, 1) if line.strip()]
    assert list(zip(by_line.lines, by_line.texts, strict=True)) == filled

    paragraphs = {}
    for document in files.read("a.txt", unit="paragraph", keep_newlines=keep).documents:
        start = document.line if document.section is None else document.start_line
        paragraphs[start] = paragraphs.get(start, "") + document.text
    runs = re.finditer("x+", "".join("x" if line.strip() else " " for line in lines))
    assert paragraphs == {r.start() + 1: end.join(lines[r.start() : r.end()]) for r in runs}


@pytest.mark.usefixtures("small_sizes")
def test_a_huge_paragraph_comes_as_sections(files):
    huge = "\n".join([EN] * 300)
    first, *sections, last = files.of("a.txt", f"a\n\n{huge}\n\nz\n", unit="paragraph").documents
    assert (first.section, last.section, last.line) == (None, None, 304)
    assert [(d.section, d.start_line) for d in sections] == [(n, 3) for n in range(len(sections))]
    assert "".join(section.text for section in sections) == huge


@pytest.mark.usefixtures("small_sizes")
def test_a_note_names_a_large_file_once(files):
    result = files.of("a.txt", f"{EN}\r\n" * 500, unit="line")
    assert len(result.plan.shards) > 5
    (note,) = result.log.notes()
    assert note.endswith("(a.txt)")


def test_an_unbroken_line_of_ten_megabytes_is_read(files):
    text = "a" * (10 * limits.MB)
    assert files.of("a.txt", text).texts == [text]


@pytest.mark.usefixtures("small_sizes")
def test_a_line_past_the_limit_is_refused(files):
    assert "line 3: the line is longer" in files.refusal("a.txt", "a\nb\n" + "c" * 40000)


def test_aligned_lines_keep_their_places(files):
    content = f"{KO}\r\n\r\na\u2028b\x0cc\x85\rlast\n\n".encode("utf-16")
    lines, log = read_lines(
        files.write("a.txt.gz", gzip.compress(content)), ReadOptions(), files.scratch
    )
    assert lines == [KO, "", "a\u2028b\x0cc\x85", "last", ""]
    assert len(log.notes()) == 2


@pytest.mark.usefixtures("small_sizes")
def test_a_streamed_text_has_no_limit(files):
    text = KO * 2000
    chunks = stream_text(files.write("a.txt", text), ReadOptions(), files.scratch, ReadLog())
    assert "".join(chunks) == text


def test_a_whole_text_is_never_taken_for_records(files):
    assert read_text(files.write("a.json", "[1]\r\n"), ReadOptions(), files.scratch)[0] == "[1]\n"
    assert read_text(files.write("empty", ""), ReadOptions(), files.scratch)[0] == ""


@pytest.mark.usefixtures("small_sizes")
@pytest.mark.parametrize(
    ("path", "message"), [("d", "2 files"), ("d/a.pdf", "PDF"), ("d/b.txt", "limit")]
)
def test_what_cannot_be_one_text_is_refused(files, path, message):
    files.write("d/a.pdf", "%PDF-1.4")
    files.write("d/b.txt", "a\n" * 40000)
    with pytest.raises(InputError, match=message):
        read_text(path, ReadOptions(), files.scratch)
