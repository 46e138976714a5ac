"""The sandbox gives transformers' text, and stops a template that runs away."""

import json
from datetime import date

import pytest

from harness.chat.template import ChatTemplate, TemplateRefusalError, read_only
from harness.errors import InputError
from tests.outside import shared

HELLO = [{"role": "user", "content": "안녕 <b>"}]


@pytest.mark.parametrize("case", ["plain.json", "tool.json"])
@pytest.mark.parametrize("reply_prompt", [True, False])
def test_the_text_is_that_of_transformers(case, reply_prompt):
    from transformers import AutoTokenizer

    peer = AutoTokenizer.from_pretrained(shared("tokenizers", "minimind-chat"))
    chat = json.loads(shared("cases", "chats", case).read_text(encoding="utf-8"))
    expected = peer.apply_chat_template(
        chat["messages"], chat.get("tools"), add_generation_prompt=reply_prompt, tokenize=False
    )
    template = ChatTemplate(peer.chat_template)
    assert template.render(chat["messages"], chat.get("tools"), reply_prompt) == expected


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("{{ messages[0] | tojson }}", '{"role": "user", "content": "안녕 <b>"}'),
        ("{{ [1] | tojson(indent=2) }}", "[\n  1\n]"),
        ("{{ bos_token }}{{ strftime_now('%d %b %Y') }}", "<s>31 Jan 2026"),
        ("  {% if true %}\n{% generation %}a{% endgeneration %}{% endif %}", "a"),
        ("{{ (messages + messages[:1]) | length }} {{ tools is none }}", "2 True"),
        ("{{ raise_exception.__globals__ }}{{ messages.__class__ }}", ""),
    ],
)
def test_what_templates_rely_on(source, text):
    assert ChatTemplate(source, {"bos_token": "<s>"}, date(2026, 1, 31)).render(HELLO) == text


@pytest.mark.parametrize(
    "source",
    [
        "{{ tools is iterable }} {{ messages is iterable }} {{ documents is none }}",
        "{{ 'a' is sequence }} {{ messages[0] is sequence }} {{ none is sequence }}",
        "{{ messages[0].content | trim }}|{{ 'xax' | trim('x') }}|{{ unknown | trim }}",
        "{% for n in messages[0].numbers %}{{ n }} {{ n | tojson }} {{ n is number }} {% endfor %}",
        "{{ messages[0].numbers | tojson }} {{ messages[0].numbers }}",
    ],
)
def test_where_minijinja_differs_the_text_is_still_that_of_transformers(source):
    from transformers.utils.chat_template_utils import render_jinja_template

    chat = [{"role": "user", "content": "\x1e a \x1e", "numbers": [20.0, 1e-7, 0.5, 3]}]
    (expected,), _ = render_jinja_template([chat], chat_template=source)
    assert ChatTemplate(source).render(chat) == expected


@pytest.mark.parametrize(
    "source",
    [
        "{% for a in range(3000) %}{% for b in range(3000) %}{% endfor %}{% endfor %}",
        "{{ 'a' * 200000000 }}",
        "{% set n = namespace(s='ab') %}{% for _ in range(40) %}"
        "{% set n.s = n.s ~ n.s %}{% endfor %}",
    ],
)
def test_a_template_that_runs_away_is_stopped(source):
    with pytest.raises(InputError, match="was stopped"):
        ChatTemplate(source).render(HELLO)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("{{ raise_exception('No system role') }}", "No system role"),
        ("{{ messages.pop() }}", "change the messages"),
        ("{{ messages[0].update({'content': ''}) }}", "change the messages"),
        ("{% include 'pyproject.toml' %}", "not found"),
        ("{{ [[1]] | tojson(indent=10 ** 9) }}", "too wide"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_the_messages(source, cause):
    messages = read_only(HELLO)
    with pytest.raises(TemplateRefusalError, match=cause):
        ChatTemplate(source).render(messages)
    assert messages == HELLO


def test_a_damaged_template_is_named():
    with pytest.raises(InputError, match="template is damaged"):
        ChatTemplate("{% for %}")
