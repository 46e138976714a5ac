import json

import pytest

from harness.corpus.document import Document, MemoryShard
from harness.corpus.survey import survey_shard
from tests.corpus.samples import EN, JA, KO, json_lines

OPENAI = [{"role": "user", "content": KO}, {"role": "assistant", "content": EN}]
PARTS = [{"type": "text", "text": KO[:5]}, {"type": "text", "text": KO[5:]}]
FORMS = {
    "messages": {"messages": OPENAI},
    "conversations": {
        "Conversations": [{"from": "human", "value": KO}, {"From": "gpt", "VALUE": EN}]
    },
    "text": {"id": 7, "messages": [{"text": KO}, {"text": EN}]},
    "strings": {"conversation": [KO, EN]},
    "parts": {"messages": [{"role": "user", "content": PARTS}, OPENAI[1]]},
    "gemini": {"contents": [{"role": "user", "parts": [{"text": text}]} for text in (KO, EN)]},
    "nested": {"request": {"model": "m", "messages": OPENAI}},
    "bare": OPENAI,
    "in a string": {"messages": json.dumps(OPENAI)},
}


@pytest.mark.parametrize("record", FORMS.values(), ids=FORMS)
def test_each_message_is_a_document_in_a_group_that_only_the_texts_decide(files, record):
    (group,) = {d.group for d in files.of("a.jsonl", json_lines({"messages": OPENAI})).documents}
    result = files.of("b.jsonl", json_lines(record, record))
    assert (result.texts, result.lines) == ([KO, EN] * 2, [1, 1, 2, 2])
    assert {document.group for document in result.documents} == {group} != {None}
    assert files.of("c.json", json.dumps([record], indent=1)).texts == [KO, EN]


def test_a_message_keeps_its_role_and_its_conversation(files):
    sharegpt = FORMS["conversations"]["Conversations"]
    records = [{"messages": messages} for messages in (OPENAI, sharegpt, [KO, EN])]
    documents = files.of("a.json", json.dumps(records)).documents
    assert [d.role for d in documents] == ["user", "assistant"] * 2 + [None] * 2
    keys = [d.conversation for d in documents]
    assert [keys.index(key) for key in keys] == [0, 0, 2, 2, 4, 4]


def test_only_messages_make_a_corpus_one_of_chats(files):
    (chats,) = files.of("a.jsonl", json_lines(FORMS["messages"])).plan.shards
    aligned = MemoryShard.of((Document(KO, "ko", group=EN),))
    assert [survey_shard(shard, False).has_chats for shard in (chats, aligned)] == [True, False]


def test_different_conversations_have_different_groups(files):
    content = json_lines({"messages": ["ab", "c"]}, {"messages": ["a", "bc"]})
    assert len({document.group for document in files.of("a.jsonl", content).documents}) == 2


@pytest.mark.parametrize(
    ("message", "texts"),
    [
        ({"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]}, []),
        ({"role": "assistant", "content": "a", "reasoning_content": "b"}, ["a"]),
        ({"role": "user", "content": [{"type": "image_url", "image_url": {}}, "a"]}, ["a"]),
    ],
)
def test_what_is_not_text_gets_a_note(files, message, texts):
    result = files.of("a.jsonl", json_lines({"messages": [*OPENAI, message]}))
    assert result.texts == [KO, EN, *texts]
    assert "tool calls, images" in result.notes


def test_a_system_prompt_and_a_reply_beside_the_messages_are_texts(files):
    reply = {"choices": [{"message": OPENAI[1]}]}
    content = json_lines({"system": JA, "messages": OPENAI[:1], "response": reply})
    assert files.of("a.jsonl", content).texts == [JA, KO, EN]
    assert files.read("a.jsonl", field="messages").texts == [KO]


def test_a_second_text_of_a_message_is_named_with_its_place(files):
    result = files.of("a.jsonl", json_lines({"messages": [{"Value": "a", "Text": "b"}]}))
    assert result.texts == ["a"]
    assert "other field (" in result.notes
    assert "a.jsonl:1 messages[0].Text)" in result.notes


@pytest.mark.parametrize("message", [{"content": None}, {"role": "user"}, {"content": 3}, 3])
def test_one_bad_message_spoils_its_whole_conversation(files, message):
    content = json_lines({"messages": OPENAI}, {"messages": [OPENAI[0], message]})
    assert "line 2: message 2 " in files.refusal("a.jsonl", content)
    result = files.read("a.jsonl", skip_bad=True)
    assert (result.texts, result.log.bad_records) == ([KO, EN], 1)


def test_two_conversations_in_a_record_need_a_field(files):
    content = json_lines({"first": OPENAI, "second": OPENAI[:1]})
    assert "'first', 'second'" in files.refusal("a.jsonl", content)
    assert files.read("a.jsonl", field="second").texts == [KO]


def test_a_conversation_in_a_table_cell(files):
    cell = json.dumps(OPENAI).replace('"', '""')
    assert files.of("a.csv", f'id,messages\n1,"{cell}"\n').texts == [KO, EN]
    assert "single quotes" in files.refusal("a.csv", f'id,messages\n1,"{OPENAI}"\n')
