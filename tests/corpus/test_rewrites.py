"""A rewrite must keep all that a text says."""

import json
import random
import unicodedata

import pytest

from harness.corpus.rewrites import compacted, composed, unescaped

CHARACTERS = ' \n\t"\\/,:[]{}u0aé가😀\x00\u200d\u2028\ud800'


def any_value(rng, depth=0):
    def string():
        return "".join(rng.choices([*CHARACTERS, "\\uac00"], k=rng.randrange(6)))

    items = range(rng.randrange(4) if depth < 4 else 0)
    if depth and rng.random() < 0.5:
        return rng.choice([string(), -1.5e-30, 12, True, False, None])
    if rng.random() < 0.5:
        return [any_value(rng, depth + 1) for _ in items]
    return {string(): any_value(rng, depth + 1) for _ in items}


@pytest.mark.parametrize("indent", [None, 2, "\t"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_json_keeps_its_value_and_becomes_as_compact_as_the_library_writes_it(indent, line_end):
    rng = random.Random(0)
    for _ in range(300):
        value = any_value(rng)
        text = json.dumps(value, indent=indent).replace("\n", line_end)
        assert compacted(text) == json.dumps(value, separators=(",", ":"))
        assert json.loads(unescaped(text)) == value
        assert unescaped(text).encode()


def test_escapes_become_what_the_library_writes_without_them():
    value = {"고객": "김 😀 é\n"}
    assert unescaped(json.dumps(value)) == json.dumps(value, ensure_ascii=False)


def test_records_stay_on_their_lines():
    assert compacted('{"a": 1}\n{\n  "b": 2\n}\n{"c": 3}\n') == '{"a":1}\n{"b":2}\n{"c":3}\n'


@pytest.mark.parametrize(
    "text",
    [
        'def f():\n    if x:\n        return "a"\n',
        '"a":\n  "b": 1\n  "c": 2\n',
        '"a": "b"\r\n"c": "d"\r\n',
        "1,2,\n3,4,\n",
        "- [ ] one, two\n    - [x] three\n",
        "[" * 50_000 + "x",
        '{"a' * 50_000,
        " " * 50_000 + "x,",
    ],
    ids=lambda text: text[:12],
)
def test_what_is_not_json_keeps_its_layout(text):
    assert compacted(text) == text


def test_only_what_nfc_joins_is_composed():
    assert composed(unicodedata.normalize("NFD", "한글 Café がっこう")) == "한글 Café がっこう"
    assert composed(unicodedata.normalize("NFD", "한글 " * 999)) == "한글 " * 999
    assert composed("\uf914 x\u0301 \u1100") == "\uf914 x\u0301 \u1100"
