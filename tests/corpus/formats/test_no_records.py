"""Finding the text among other fields and files, and ways out that give the right figure."""

import base64
import json
import quopri
import random
import shlex

import pytest

from tests.corpus.samples import EN, JA, KO, json_lines

SETTINGS = {
    "package.json": '{"name": "adder", "description": "Adds two numbers"}\n',
    "tsconfig.json": '{\n  // on purpose\n  "compilerOptions": {"strict": true,}\n}\n',
    "launch.json": '/* Debugging */\n{"version": "0.2.0"}',
    "schema.json": '{"$schema": "x", "title": "An order"}',
    "manifest.json": '{"name": "a", "icons": [{"src": "a.png"}, {"src": "b.png"}]}',
    "en.json": '{"home": {"title": "Our shop"}, "about": {"title": "About us"}}',
    "points.json": "[[1, 2], [3, 4]]",
    "empty.json": "{}",
}


@pytest.mark.parametrize("name", SETTINGS)
def test_json_that_is_no_set_of_records_is_text_in_a_folder(files, name):
    assert "--input-format text" in files.refusal(f"d/{name}", SETTINGS[name])
    assert files.read(f"d/{name}", input_format="text").texts == [SETTINGS[name]]
    result = files.read("d")
    assert result.texts == [SETTINGS[name]]
    assert f"counted whole, as text; see --field (d/{name})" in result.notes


@pytest.mark.parametrize(
    "content",
    [
        f'[{{"title": "{EN}", "summary": "{KO}"}}]',
        f'{{"a": {{"text": "{EN}"}}, "b": {{"text": "{KO}"}}}}',
        f'[{{"summary": "{EN}"}}, {{"summ',
        f'{{"data": [{{"text": "{EN}"}},]}}',
    ],
)
def test_unclear_or_damaged_records_in_a_folder_are_not_taken_for_text(files, content):
    files.write("d/a.json", content)
    with pytest.raises(ValueError, match=r"a\.json.*--exclude"):
        files.read("d")
    assert files.read("d", exclude="*.json").skipped == {"d/a.json": "it matches --exclude"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", json_lines({"id": "a b", "title": KO, "long summary": JA})),
        ("a.jsonl", json_lines({"text": KO, "body": JA})),
        ("a.csv", f"id,title,long summary\n1,{KO.replace(',', '')},{JA}\n"),
        ("a.json", json.dumps({"title": {"0": KO}, "summary": {"0": JA}})),
        ("a.json", json.dumps({"a": {"text": KO}, "b": {"text": JA}})),
    ],
)
def test_the_suggested_fields_read_all_of_the_text(files, name, content):
    flags = files.refusal(name, content).partition("is read with ")[2].split(". ")[0]
    fields = shlex.split(flags.removesuffix("."))[1::2]
    texts = files.read(name, field=fields).texts
    assert [text.replace(",", "") for text in texts] == [KO.replace(",", ""), JA]


@pytest.mark.parametrize("column", ["Message", "COMMENT", "메시지"])
def test_a_message_is_the_text_beside_its_writer(files, column):
    table = files.of("a.csv", f"Chat export\n\nUser,{column}\n김가람,{JA}\n")
    unnamed = files.of("export", f"User,{column}\n김가람,{JA}\n")
    records = files.of("a.jsonl", json_lines({"User": "김가람", column: JA}))
    for result in (table, unnamed, records):
        assert result.texts == [JA]
        assert f"Only the field {column!r} is counted, not 'User'" in result.notes


def test_a_message_does_not_displace_a_text(files):
    assert files.of("a.jsonl", json_lines({"message": "all is well", "text": JA})).texts == [JA]
    assert files.of("a.csv", f"id,message,answer\n1,ok,{JA}\n").texts == [JA]


PICTURE = random.Random(0).randbytes(3000)


@pytest.mark.parametrize(
    ("text", "is_noted"),
    [
        (f"{EN * 100} ![](data:image/png;base64,{base64.b64encode(PICTURE).decode()})", True),
        (f"Subject: Hours\n\n{base64.encodebytes(KO.encode() * 2).decode()}", True),
        (f"Subject: Hours\n\n{quopri.encodestring(KO.encode()).decode()}", True),
        (f"{EN * 100} {base64.b64encode(PICTURE[:90]).decode()}", False),
        (PICTURE.hex(), False),
        ("\n".join(EN.split() * 50), False),
        ("createAbstractSingletonProxyFactoryBeanForTheOpeningHoursOfTheLibrary " * 9, False),
    ],
    ids=range(7),
)
def test_a_text_that_is_much_encoded_is_noted(files, text, is_noted):
    assert ("base64" in files.of("a.txt", text).notes) == is_noted
    assert ("base64" in files.read("a.txt", unit="line").notes) == is_noted
    assert ("base64" in files.of("a.jsonl", json_lines({"text": text})).notes) == is_noted
