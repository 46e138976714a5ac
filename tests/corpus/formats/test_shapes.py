"""Records whose text is in several fields, in a list, or in a well-known shape."""

import csv
import io
import json

import pytest

from tests.corpus.samples import EN, JA, KO, chatgpt_node, json_lines

THAI = "วันนี้อากาศดีมากเราไปเดินเล่น"
MESSAGES = [{"role": "user", "content": KO}, {"role": "assistant", "content": EN}]
EXPORT = {
    "title": "A chat",
    "current_node": "e",
    "mapping": {
        "e": chatgpt_node("c", "assistant", content_type="text", parts=[EN]),
        "a": {"parent": None, "message": None},
        "b": chatgpt_node("a", "user", parts=[{"content_type": "image_asset_pointer"}, KO]),
        "c": chatgpt_node("b", "assistant", content_type="thoughts", thoughts=[]),
        "d": chatgpt_node(
            "b", "assistant", content_type="text", parts=["A reply that was retried"]
        ),
    },
}
RECORDS = {
    "Alpaca": {"instruction": KO, "input": "", "output": EN},
    "Alpaca in capitals": {"Instruction": KO, "Output": EN},
    "Dolly": {"instruction": KO, "context": "", "response": EN, "category": "qa"},
    "completion": {"prompt": KO, "completion": EN},
    "completion as messages": {"prompt": MESSAGES[:1], "completion": MESSAGES[1:]},
    "response": {"prompt": KO, "response": EN},
    "ChatGPT": EXPORT,
    "OpenAI batch": {"custom_id": "1", "url": "/v1/chat", "body": {"messages": MESSAGES}},
    "Anthropic batch": {"custom_id": "1", "params": {"max_tokens": 9, "messages": MESSAGES}},
}


def as_csv(*rows):
    content = io.StringIO()
    csv.writer(content).writerows(rows)
    return content.getvalue()


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_a_known_record_is_one_conversation(files, record, copies, name):
    for content in (json_lines(*[record] * copies), json.dumps([record] * copies, indent=1)):
        documents = files.of(name, content).documents
        assert [(d.role, d.text) for d in documents] == [("user", KO), ("assistant", EN)] * copies
        assert len({d.conversation for d in documents}) == copies


def test_alpaca_with_all_its_fields(files):
    record = {"system": "s", "history": [["q", "a"]], "instruction": "i", "input": "n"}
    result = files.of("a.jsonl", json_lines(record | {"output": "o", "remark": EN}))
    assert result.texts == list("sqaino")
    assert "without 'remark'" in result.notes


def test_a_field_named_text_comes_before_a_shape(files):
    assert files.of("a.jsonl", json_lines(RECORDS["Alpaca"] | {"text": JA})).texts == [JA]


def test_a_response_that_is_no_text_makes_no_shape(files):
    assert files.of("a.jsonl", json_lines({"prompt": KO, "response": {"id": "7"}})).texts == [KO]


def test_a_shape_in_a_table(files):
    content = as_csv(["Prompt", "Completion"], [KO, EN], ["b", "a"])
    assert files.of("a.csv", content).texts == [KO, EN, "b", "a"]


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ("Alpaca", {"instruction": KO}, "no field 'output'"),
        ("Alpaca", RECORDS["Alpaca"] | {"history": ["a"]}, "list of pairs"),
        ("ChatGPT", EXPORT | {"current_node": "z"}, "do not lead"),
        (
            "ChatGPT",
            EXPORT | {"mapping": {"e": chatgpt_node("e", "user", parts=["a"])}},
            "do not lead",
        ),
    ],
)
def test_a_record_that_lacks_the_shape_is_bad(files, good, bad, cause):
    message = files.refusal("a.jsonl", json_lines(RECORDS[good], bad))
    assert "line 2: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", json_lines({"q": KO, "a": EN}, {"q": JA, "a": None}, {"a": "b"})),
        ("a.csv", as_csv(["a", "q"], [EN, KO], ["", JA], ["b", ""])),
    ],
)
def test_every_field_named_is_read_and_a_record_is_one_group(files, name, content):
    result = files.of(name, content, field=["q", "a", "q"])
    assert result.texts == [KO, EN, JA, "b"]
    groups = [document.group for document in result.documents]
    assert [groups.index(group) for group in groups] == [0, 0, 2, 3]
    assert "Empty texts" in result.notes
    assert "'z'" in files.refusal(name, content, field=["q", "z"])


def test_fields_in_two_arrays(files):
    content = json.dumps({"train": [{"text": KO}], "test": [{"text": EN}, {"text": JA}]})
    result = files.of("a.json", content, field=["train.text", "test.text"])
    assert [(d.text, d.group) for d in result.documents] == [(KO, None), (EN, None), (JA, None)]


def test_a_text_may_be_a_list_in_some_records(files):
    content = json_lines({"text": KO}, {"text": [EN, JA]}, {"text": []})
    assert files.of("a.jsonl", content).texts == [KO, EN, JA]


@pytest.mark.parametrize(
    "text", [THAI, "मैं चाय पीता हूँ", "நான் தேநீர்", "ខ្ញុំចូលចិត្តផឹកតែណាស់", "ང་ཇ་འཐུང་གི་ཡིན།་ཁྱེད་རང་"]
)
def test_prose_is_seen_in_any_script(files, text):
    assert files.of("a.jsonl", json_lines({"code": "A7", "desc": text})).texts == [text]
    assert "'title', 'desc'" in files.refusal("a.jsonl", json_lines({"title": EN, "desc": text}))
    assert "--field" in files.refusal("a.csv", as_csv(["id", "title", "desc"], [1, EN, text]))


def test_a_single_word_beside_the_chosen_field_is_still_named(files):
    result = files.of("a.jsonl", json_lines({"title": EN, "desc": "สวัสดี"}))
    assert "not 'desc'" in result.notes
