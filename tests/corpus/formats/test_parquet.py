import io
import sys

import pytest

from harness.base import limits
from tests.corpus.samples import EN, KO

pyarrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")


def table(**columns):
    content = io.BytesIO()
    parquet.write_table(pyarrow.table(columns), content, row_group_size=2)
    return content.getvalue()


@pytest.mark.parametrize("name", ["a.PARQUET", "part-0"])
def test_rows_are_records(files, name):
    content = table(image=[b"\xff"] * 3, Text=[KO, "", EN], lang=[None, "ko", "en"])
    documents = files.of(name, content).documents
    assert [(d.text, d.language, d.line) for d in documents] == [(KO, "ko", 1), (EN, "en", 3)]


def test_nested_columns_and_chat(files):
    content = table(id=[1], pair=[{"ko": KO, "en": EN}])
    assert "'id', 'pair.ko', 'pair.en'" in files.refusal("a.parquet", content)
    assert files.read("a.parquet", field="pair.en").texts == [EN]
    chat = table(messages=[[{"role": "user", "content": KO}, {"role": "bot", "content": EN}]])
    assert files.of("b.parquet", chat).texts == [KO, EN]


def test_a_null_is_a_bad_record(files):
    assert "row 3: the field 'text' is null" in files.refusal(
        "a.parquet", table(text=[KO, EN, None])
    )
    assert files.read("a.parquet", skip_bad=True).log.bad_records == 1


def test_an_empty_table_is_listed(files):
    assert "empty" in files.of("a.parquet", table(text=[])).skipped["a.parquet"]


def test_a_cut_off_file_is_refused(files):
    assert "cannot be read as Parquet" in files.refusal("a.parquet", table(text=[KO])[:-9])


def test_a_record_past_the_limit_is_refused(files, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 50_000)
    assert "row 2: the record is longer" in files.refusal(
        "a.parquet", table(text=["a", "b" * 60_000])
    )


def test_without_pyarrow_the_extra_is_named(files, monkeypatch):
    content = table(text=[KO])
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "[parquet]" in files.refusal("a.parquet", content)


def test_text_stored_as_bytes_must_be_utf8(files):
    assert files.of("a.parquet", table(text=[KO.encode()], content=[b"\xff"])).texts == [KO]
    content = table(said=[KO.encode(), b"\xff"])
    assert "row 2: the field 'said' is raw bytes" in files.refusal(
        "a.parquet", content, field="said"
    )


def test_shapes_and_several_fields(files):
    content = table(prompt=[KO], completion=[EN], n=[1])
    assert files.of("a.parquet", content).texts == [KO, EN]
    assert files.read("a.parquet", field=["completion", "prompt"]).texts == [EN, KO]
