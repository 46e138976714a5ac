import random

import pytest

from harness.corpus.io.encoding import detect_encoding
from harness.errors import InputError
from tests.corpus.samples import EN, JA, KO, ZH_HANS, ZH_HANT, json_lines
from tests.outside import corpus_texts

WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
FRENCH = "Première ligne\nLe café était déjà fermé.\n"


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        (KO, "cp949", "CP949"),
        ("안녕하세요", "cp949", "CP949"),
        (f"{KO} 똠방각하", "cp949", "CP949"),
        (f"{EN}\n" * 9000 + KO, "cp949", "CP949"),
        (ZH_HANS + "𠮷", "gb18030", "GB18030"),
        (ZH_HANT, "gb18030", "GB18030"),
        (ZH_HANT, "big5", "Big5"),
        (JA + "①", "cp932", "Shift-JIS"),
        (JA, "euc_jp", "EUC-JP"),
        (JA, "iso2022_jp", "ISO-2022-JP"),
        (f"{EN} " * 50 + KO, "cp949", "CP949"),
        (f"\x1b[31m{KO}\x1b[0m\n" * 9, "cp949", "CP949"),
        (FRENCH, "cp1252", "CP1252"),
        (f"{EN} It’s “closed”. {EN}", "cp1252", "CP1252"),
    ],
    ids=range(14),
)
def test_legacy_encodings_are_detected_and_named(files, text, codec, label):
    result = files.of("a.txt", text.encode(codec))
    assert result.texts == [text]
    assert f"Read as {label}, detected" in result.notes


@pytest.mark.parametrize("codec", WIDE)
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("text", [KO, ZH_HANS, EN, "Библиотека закрыта. 🤖\n" * 9])
def test_utf16_and_utf32_need_no_mark(files, codec, mark, text):
    assert files.of("a.txt", (mark + text).encode(codec)).texts == [text]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (FRENCH.encode() * 9 + b"caf\xe9 noir", 19),
        (b"one\r\ntwo\r\n\x93three\x94", 3),
        (b"caf\xe9", 1),
        (f"{EN}\n{EN} 홍길동 {EN}".encode("cp949"), 2),
        ("Привет, мир 🤖\n".encode("utf-16-le"), 1),
        (f"{KO}\n{KO}\n".encode() + b"\xff" + KO.encode(), 3),
        (f"{KO}\n{KO}".encode()[:-2], 2),
        (f"{KO}\n".encode("cp949") * 5000 + KO.encode(), 5001),
        (f"{KO}\n".encode("cp949") * 5000 + b"\xff\xff", 5001),
        ("a\nb\ud800c".encode("utf-16", "surrogatepass"), 2),
    ],
    ids=range(10),
)
def test_doubt_and_damage_name_the_line_and_the_flag(files, content, line):
    message = files.refusal("a.txt", content)
    assert f"line {line}:" in message
    assert "--encoding" in message


@pytest.mark.usefixtures("small_sizes")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_damage_late_in_a_large_file_names_its_line(files, end):
    content = f"{KO}{end}".encode() * 400 + b"\xe9" + f"{KO}{end}".encode() * 10
    assert "line 401: the bytes E9 are not UTF-8" in files.refusal("a.txt", content)


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Библиотека закрыта по понедельникам", "cp1251"),
        ("Biblioteka jest zamknięta w poniedziałki, a w święta działa krócej.", "cp1250"),
    ],
)
def test_other_single_byte_encodings_are_only_suggested(files, text, codec):
    message = files.refusal("a.txt", text.encode(codec))
    assert f"may be {codec}" in message
    assert files.read("a.txt", encoding=codec).texts == [text]


@pytest.mark.parametrize(
    "text",
    [f"{EN}\n" * 9000 + KO, "\x1b[31mred\x1b[0m\n" * 9, '<meta charset="gb2312">', f"{EN}\0"],
    ids=range(4),
)
def test_valid_utf8_stays_utf8(files, text):
    result = files.of("a.txt", text)
    assert result.texts == [text]
    assert "Read as" not in result.notes


def test_the_flag_settles_doubt(files):
    assert files.of("a.txt", FRENCH.encode("cp1252"), encoding="latin-1").texts == [FRENCH]
    assert files.of("a.txt", KO.encode("utf-16-be"), encoding="UTF-16").texts == [KO]
    assert "line 1" in files.refusal("a.txt", KO.encode("cp949"), encoding="utf-8")


def test_the_flag_does_not_garble_the_other_files_of_a_folder(files):
    codecs = ("cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le")
    for codec in codecs:
        files.write(f"d/{codec}.txt", FRENCH.encode(codec))
    files.write("d/z.bin", bytes(range(256)))
    result = files.read("d", encoding="cp1252")
    assert (result.texts, result.skipped) == ([FRENCH] * len(codecs), {"d/z.bin": "binary"})
    assert files.read("d/utf*", encoding="utf-16").texts == [FRENCH] * 4


@pytest.mark.parametrize(("codec", "label"), [("utf-8", "UTF-8"), ("cp949", "CP949")])
def test_a_flag_that_looks_wrong_is_obeyed_with_a_warning(files, codec, label):
    result = files.of("a.txt", KO.encode(codec), encoding="latin-1")
    assert result.texts == [KO.encode(codec).decode("latin-1")]
    assert f"though it looks like {label}" in result.notes
    assert "Warning" not in files.read("a.txt", encoding=codec).notes


def test_damaged_bytes_spoil_only_their_record(files):
    content = json_lines({"text": KO}, {"text": KO}).encode()[:-11]
    assert "--skip-bad" in files.refusal("a.jsonl", content)
    result = files.of("a.jsonl", content + b'"}\n{"text": "a\xff"}\n{"text": "b"}', skip_bad=True)
    assert (result.texts, result.log.bad_records) == ([KO, "b"], 2)


@pytest.mark.parametrize(
    ("language", "codec"),
    [("ko", "cp949"), ("zh-Hans", "gb18030"), ("zh-Hant", "cp950"), ("ja", "cp932")],
)
def test_short_excerpts_of_real_text_are_never_misread(language, codec):
    lines = random.Random(0).sample(corpus_texts("ntrex", language), 200)
    found = 0
    for excerpt in (line[:60].encode(codec, "ignore") for line in lines):
        try:
            detected = detect_encoding(excerpt, "a.txt", None, named=True).codec
        except InputError:
            continue
        if detected == "utf-8":
            continue
        assert excerpt.decode(detected) == excerpt.decode(codec)
        found += 1
    assert found >= 185


def test_utf16_joined_to_other_text_is_never_silent(files):
    lines = f"{EN}\n" * 99
    assert "Warning" in files.of("a.txt", lines.encode() + EN.encode("utf-16-le")).notes
    assert "--encoding" in files.refusal("a.txt", lines.encode("utf-16") + lines[:200].encode())
