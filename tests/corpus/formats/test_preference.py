"""Preference data: a prompt and two replies, in the forms that trainers take."""

import pytest

import harness
from tests.corpus.samples import EN, JA, KO, ZH_HANS, json_lines
from tests.outside import encoding


def said(role, text):
    return {"role": role, "content": text}


USER, CHOSEN, REJECTED = said("user", EN), said("assistant", KO), said("assistant", JA)
SYSTEM = said("system", ZH_HANS)
ENTIRE_FILE = {"chosen": [USER, CHOSEN], "rejected": [USER, REJECTED]}
FORMS = {
    "strings": {"Prompt": EN, "Chosen": KO, "Rejected": JA},
    "messages": {"prompt": [USER], "chosen": [CHOSEN], "rejected": [REJECTED]},
    "implicit prompt": ENTIRE_FILE,
    "prompt given twice": {
        "prompt": EN,
        **ENTIRE_FILE,
        "messages": [USER, CHOSEN],
        "score_chosen": 8,
    },
    "messages repeat the chosen": {**ENTIRE_FILE, "messages": [USER, CHOSEN]},
    "instruction": {"instruction": EN, "input": "", "chosen_response": KO, "rejected_response": JA},
    "input": {"input": EN, "chosen": KO, "rejected": JA},
    "OpenAI": {
        "input": {"messages": [USER]},
        "preferred_output": [CHOSEN],
        "non_preferred_output": [REJECTED],
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_the_prompt_and_each_reply_count_once(files, form):
    result = files.of("a.jsonl", json_lines(FORMS[form], FORMS[form]))
    assert result.texts == [EN, KO, JA] * 2
    assert [d.role for d in result.documents[:3]] == ["user", "assistant", "assistant"]
    assert len({d.group for d in result.documents}) == 1
    assert "Read as preference records" in result.notes


@pytest.mark.parametrize(
    "record",
    [
        {"system": ZH_HANS, "question": EN, "chosen": KO, "rejected": JA},
        {"system": ZH_HANS, "prompt": EN, **ENTIRE_FILE},
        {"chosen": [SYSTEM, USER, CHOSEN], "rejected": [SYSTEM, USER, REJECTED]},
    ],
)
def test_a_system_prompt_counts_once(files, record):
    assert files.of("a.json", json_lines(record)).texts == [ZH_HANS, EN, KO, JA]


def test_a_second_prompt_is_not_left_out_without_a_word(files):
    result = files.of("a.jsonl", json_lines(FORMS["strings"] | {"question": ZH_HANS}))
    assert result.texts == [EN, KO, JA]
    assert "without 'question'" in result.notes


def test_equal_replies_both_count(files):
    assert files.of("a.csv", f'prompt,chosen,rejected\n"{EN}",{JA},{JA}\n').texts == [EN, JA, JA]


def test_columns_that_only_have_those_names_are_no_replies(files):
    assert files.of("a.csv", f"answer,chosen,rejected\n{JA},12,3\n{JA},no,yes\n").texts == [JA, JA]


def test_a_bill_sends_the_prompt_with_each_reply(files):
    encode = encoding("o200k_base").encode_ordinary
    log = files.write("a.jsonl", json_lines(FORMS["strings"]))
    (row,) = harness.bill(log, models="gpt-4o").tokenizers
    assert (row.requests, row.parts["new"], row.parts["history"]) == (2, 2 * len(encode(EN)), 0)
    assert row.output_tokens == len(encode(KO)) + len(encode(JA))
