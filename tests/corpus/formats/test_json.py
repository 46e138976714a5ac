import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.base import limits
from harness.corpus.io.read_options import CorpusPath
from tests.corpus.samples import EN, KO, json_lines

RECORDS = [{"id": 1, "text": KO}, {"id": 2, "text": EN}]
FORMS = {
    "lines": json_lines(*RECORDS),
    "lines with blanks and marks": "\r\n\r\n".join("\ufeff" + json.dumps(r) for r in RECORDS),
    "array on one line": json.dumps(RECORDS),
    "array on many lines": json.dumps(RECORDS, indent=2),
    "array with a record a line": "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
    "an array on each line": json_lines(RECORDS[:1], RECORDS[1:]),
    "objects in a row": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "wrapped": json.dumps({"version": 1.5, "keys": ["id"], "data": RECORDS, "more": None}),
    "wrapped on many lines": json.dumps({"data": RECORDS}, indent=1),
    "strings": json.dumps([KO, EN]),
    "a string on each line": json_lines(KO, EN),
    "wrapped strings": json.dumps({"texts": [KO, EN]}),
    "names in any case": json_lines({"TEXT": KO}, {"Text": EN}),
    "the only prose": json_lines(*({"id": "a1", "name": "J Doe", "review": t} for t in (KO, EN))),
    "nested": json_lines({"row": {"text": KO}}, {"row": {"text": EN}}),
    "beside a title": json_lines({"title": "A b", "body": KO}, {"title": "C d", "body": EN}),
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("name", ["a.json", "a.JSONL"])
def test_every_form_is_read_under_either_extension(files, name, content):
    result = files.of(name, content)
    assert result.texts == [KO, EN]
    assert {(d.group, d.spans_lines, d.guessed) for d in result.documents} == {(None, False, True)}
    assert result.plan.text_files == 0


def test_a_field_that_is_passed_over_is_named(files):
    assert "not 'title'" in files.of("a.jsonl", FORMS["beside a title"]).notes


def test_records_know_their_lines(files):
    assert files.of("a.json", FORMS["array on many lines"]).lines == [2, 6]
    assert files.of("a.jsonl", FORMS["lines with blanks and marks"]).lines == [1, 3]


@pytest.mark.parametrize(
    ("value", "listed", "field", "texts"),
    [
        ([{"q": KO, "a": EN}], "'q', 'a'", "A", [EN]),
        ([{"text": KO, "content": EN}], "'text', 'content'", "content", [EN]),
        ([{"text": KO, "Text": EN}], "'text', 'Text'", "Text", [EN]),
        ([{"pair": {"ko": KO, "en": EN}}], "'pair.ko', 'pair.en'", "pair.en", [EN]),
        ([{"a.b": KO, "c": EN}], "'a.b', 'c'", "a.b", [KO]),
        ([[1, KO], [2, EN]], "'0', '1'", "1", [KO, EN]),
        ({"train": RECORDS[:1], "test": RECORDS[1:]}, "'test.text'", "test.text", [EN]),
        ({"text": {"0": KO, "1": EN}}, "--field 'text.*'", "text.*", [KO, EN]),
        ({"a": RECORDS[0], "b": RECORDS[1]}, "--field '*.text'", "*.text", [KO, EN]),
        ({"columns": ["id", "text"], "data": [[1, KO]]}, "'data.*.1'", "data.*.1", [KO]),
        ({"data": [{"title": EN, "ps": [{"c": KO}, {"c": EN}]}]}, "'ps.c'", "data.ps.c", [KO, EN]),
        ({"data": [{"title": EN, "ps": [{"c": KO}]}]}, "'title'", "ps.c", [KO]),
    ],
)
def test_an_unclear_field_is_asked_for(files, value, listed, field, texts):
    message = files.refusal("a.json", json.dumps(value))
    assert listed in message
    assert "--field" in message
    assert files.read("a.json", field=field).texts == texts


def test_a_misspelled_field_gets_a_suggestion(files):
    assert "Did you mean text?" in files.refusal("a.jsonl", FORMS["lines"], field="txet")


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ('{"text": null}', "null"),
        ('{"text": 7}', "a number"),
        ('{"text": ["a", 1]}', "holds a number"),
        ('{"id": 3}', "no field 'text'"),
        ('"bare"', "no field 'text'"),
        ('{"text": "a", "text": "b"}', "given twice"),
        ('{"text": "a", "lang": "ko", "lang": "en"}', "given twice"),
        ('{"text": "a\\udc00"}', "lone surrogate (U+DC00)"),
    ],
)
@pytest.mark.parametrize("form", ["{}\n{}\n{}\n", "[{},\n{},\n{}]", '{{"data": [{},\n{},\n{}]}}'])
def test_a_bad_record_stops_the_run_or_is_counted(files, form, record, cause):
    message = files.refusal(
        "a.json", form.format('{"text": "a"}', record, '{"text": "c"}'), field="text"
    )
    assert all(part in message for part in ("line 2:", cause, "--skip-bad"))
    result = files.read("a.json", field="text", skip_bad=True)
    assert (result.texts, result.log.bad_records) == (["a", "c"], 1)
    assert "skipped (a.json:2)" in result.notes


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "cut', "unterminated string"),
        ('{"text": "a"} {"text": "b"}', "more follows"),
        ("{'text': 'a'}", "single quotes"),
        ('{"text": "a",}', "comma"),
        ("```json", "code fence"),
        ('{"text": "a", "n": ' + "1" * 5000 + "}", "too long"),
        ('{"text": "a", "n": ' + "[" * 501 + "]" * 501 + "}", "nested deeper"),
        ('{"n": ' + "[" * 200_000, "nested deeper"),
    ],
    ids=range(8),
)
def test_a_first_line_that_is_no_json_can_be_skipped(files, line, cause):
    content = f"{line}\n{FORMS['lines']}"
    assert cause in files.refusal("a.jsonl", content)
    assert files.read("a.jsonl", skip_bad=True).texts == [KO, EN]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[{"text": "a"},\n{"text": "b"}', "line 2: this is not valid JSON (it is cut off"),
        ('[{"text": "a"}\n{"text": "b"}]', "line 2: this is not valid JSON (expecting ','"),
        ('[{"text": "a"},\n{"text":\n"b]', "line 3: this is not valid JSON (unterminated"),
        ('{"data": [{"text": "a"}], "data": [{"text": "b"}]}', "given twice"),
        ("[" * 100_000, "nested deeper"),
    ],
    ids=range(5),
)
def test_a_broken_array_cannot_be_skipped_through(files, content, cause):
    assert cause in files.refusal("a.json", content, skip_bad=True)


def test_brackets_and_commas_in_a_text_count_toward_no_limit(files, monkeypatch):
    monkeypatch.setattr(limits, "VALUES", 1000)
    text = '[{,"' * 2000
    assert files.of("a.jsonl", json_lines({"text": text})).texts == [text]
    assert "1,000 values" in files.refusal("a.jsonl", json_lines({"text": "a", "n": [0] * 2000}))


def test_a_text_is_kept_as_it_is_and_empty_ones_are_counted(files):
    texts = ["a\r\nb\u2028", "", " ", unicodedata.normalize("NFD", KO), ""]
    result = files.of("a.json", json.dumps([{"text": text} for text in texts], indent=0))
    assert result.texts == [text for text in texts if text]
    assert "not counted as documents (a.json:14, a.json:5)" in result.notes


def test_where_the_language_comes_from(files):
    files.write("a.jsonl", json_lines({"text": EN, "Language": "EN"}, {"text": KO, "lang": None}))
    stated = [(d.language, d.guessed) for d in files.read("a.jsonl").documents]
    assert stated == [("en", False), ("ko", True)]
    assert {d.language for d in files.read(CorpusPath("a.jsonl", "fr")).documents} == {"fr"}


@pytest.mark.usefixtures("small_sizes")
def test_large_json_lines_are_shared_among_shards_with_their_line_numbers(files):
    lines = [json.dumps({"text": f"{KO} {n}"}, ensure_ascii=False) for n in range(1, 301)]
    lines[249] = "{"
    assert "line 250:" in files.refusal("a.jsonl", "\r\n".join(lines))
    result = files.read("a.jsonl", skip_bad=True)
    assert len(result.plan.shards) > 10
    assert result.texts == [f"{KO} {n}" for n in result.lines]
    assert len(result.texts) == 299


@pytest.mark.slow
@settings(max_examples=40)
@given(
    texts=st.lists(st.text(min_size=1, max_size=300), min_size=1, max_size=5),
    indent=st.sampled_from([None, 1]),
    escaped=st.booleans(),
    wrapped=st.booleans(),
)
@pytest.mark.usefixtures("small_sizes")
def test_an_array_far_past_the_line_limit_streams(files, texts, indent, escaped, wrapped):
    texts = [KO, *texts] * 250
    records = [{"n": -1.5e-7, "text": text, "ok": True} for text in texts]
    value = {"data": records, "total": 12345.678} if wrapped else records
    content = json.dumps(value, indent=indent, ensure_ascii=escaped)
    assert files.of("a.json", content).texts == texts


@pytest.mark.usefixtures("small_sizes")
def test_a_second_array_is_noticed_however_late(files):
    content = json.dumps({"train": RECORDS * 100, "test": RECORDS})
    assert "two arrays of records, 'train', 'test'" in files.refusal("a.json", content)
    assert len(files.read("a.json", field="train.text").texts) == 200
    assert files.read("a.json", field="test.text").texts == [KO, EN]
