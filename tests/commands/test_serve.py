"""The server of `serve`, as a process: what it answers, what it refuses, and how it ends."""

import asyncio
import json
import signal
import socket

import pytest
import requests

import harness
from harness.commands.serve.app import application
from harness.commands.serve.served import start_loading
from harness.study.option_groups import PricedOptions
from tests.helpers import run, sample
from tests.outside import encoding
from tools.browser import serving

O200K = "tiktoken:o200k_base"


@pytest.fixture(scope="module")
def tok(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tok")
    harness.train("hf", sample("en"), 400).save(folder)
    return str(folder)


@pytest.fixture(scope="module")
def address(tok):
    with serving(tok, f"{tok},price=2", "./absent/") as (address, _):
        yield address


def ask(address, path="api/explain", method="POST", **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, address + path, timeout=60, **options)


def test_the_answer_is_the_result_of_explain(address, tok):
    text = "<b>tea</b> 회의실\n"
    answer = ask(address, json={"text": text, "tokenizers": [tok]}).json()
    assert answer == harness.explain(text, tok).to_dict()
    every = ask(address, json={"text": text}).json()
    assert [row["status"] for row in every["tokenizers"]] == ["ok", "ok", "unavailable"]
    states = ask(address, "api/tokenizers", "GET").json()["tokenizers"]
    assert [state["status"] for state in states] == ["ready", "ready", "failed"]
    assert "does not exist" in states[2]["error"]


def test_a_price_is_the_rows_own_or_that_of_the_example_model(address, tok):
    # Under a vocabulary of English, a syllable is three tokens.
    rows = ask(address, json={"text": "가나", "view": True}).json()["tokenizers"]
    assert [(row["tokens"], row["price"]) for row in rows[:2]] == [
        (6, None),
        (6, "$0.012 for 1,000 requests"),
    ]
    assert len(encoding("o200k_base").encode("hello world")) == 2
    with serving(O200K) as (other, _):
        (row,) = ask(other, json={"text": "hello world", "view": True}).json()["tokenizers"]
        (state,) = ask(other, "api/tokenizers", "GET").json()["tokenizers"]
    assert (row["price"], state["priced_as"]) == ("$0.0025 for 1,000 requests", "openai/gpt-5")


@pytest.mark.slow
def test_models_that_share_a_tokenizer_each_get_a_row_at_their_own_price():
    encoding("o200k_base")
    with serving(models=["gpt-5", "gpt-4o"]) as (address, _):
        rows = ask(address, json={"text": "hello world", "view": True}).json()["tokenizers"]
        states = ask(address, "api/tokenizers", "GET").json()["tokenizers"]
    assert [state["label"] for state in states] == ["gpt-5", "gpt-4o"]
    # Two tokens, at $1.25 and $2.50 a million.
    assert [row["price"].split()[0] for row in rows] == ["$0.0025", "$0.005"]


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ({"json": {"text": "a", "tokenizers": ["qwen3"]}}, 400, "has only"),
        ({"json": {"text": "a", "tokenizers": [["."]]}}, 400, "has only"),
        ({"json": {"text": "a", "tokenizers": "."}}, 400, "Send JSON"),
        ({"json": {"text": 1}}, 400, "Send JSON"),
        ({"json": ["a"]}, 400, "Send JSON"),
        ({"data": b"\xff{"}, 400, "Send JSON"),
        ({"data": b'{"text": "\\ud800"}'}, 400, "lone surrogate"),
        ({"json": {"text": "a" * 20_001}}, 413, "harness count"),
        ({"json": {"text": "a" * 3_000_000}}, 413, "harness count"),
        ({"json": {"text": "a"}, "headers": {"Host": "other.invalid"}}, 403, "own page"),
        ({"json": {"text": "a"}, "headers": {"Origin": "http://other.invalid"}}, 403, "own page"),
        ({"json": {"text": "a"}, "headers": {"Origin": "http://127.0.0.1:1"}}, 403, "own page"),
        ({"json": {"text": "a"}, "headers": {"Origin": "null"}}, 403, "own page"),
        ({"method": "GET", "path": "", "headers": {"Host": "127.0.0.1.invalid"}}, 403, "own page"),
        ({"method": "GET", "path": "app.py"}, 404, "Not Found"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(address, options, status, cause):
    answer = ask(address, **options)
    assert (answer.status_code, cause in answer.json()["error"]) == (status, True)


def test_the_longest_text_is_taken_however_it_is_written(address, tok):
    answer = ask(address, json={"text": "😀" * 20_000, "tokenizers": [tok]}).json()
    assert answer["tokenizers"][0]["tokens"] == 80_000


def test_it_listens_on_the_loopback_logs_nothing_and_ends_on_ctrl_c(tok):
    import psutil

    with serving(tok) as (address, process):
        ask(address, json={"text": "a secret"})
        open_sockets = psutil.Process(process.pid).net_connections()
        assert {s.laddr.ip for s in open_sockets if s.status == "LISTEN"} == {"127.0.0.1"}
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=20) == ("", "Stopped.\n")


def test_it_does_not_start_on_a_port_in_use_or_with_a_trainer(tok):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = run("serve", "--no-browser", "-t", tok, "--port", port, expect=2)
    assert f"Port {port} is in use" in refused.stderr
    assert "harness train" in run("serve", "-t", "local", "--port", 0, expect=2).stderr
    assert "--port cannot be" in run("serve", "--port", 70_000, expect=2).stderr


@pytest.mark.parametrize(("is_abandoned", "status"), [(False, 200), (True, 204)])
def test_a_request_that_was_abandoned_is_not_worked_on(tok, is_abandoned, status):
    app = application(start_loading(PricedOptions(tokenizers=tok)))
    events = asyncio.Queue()
    events.put_nowait({"type": "http.request", "body": json.dumps({"text": "tea"}).encode()})
    if is_abandoned:
        events.put_nowait({"type": "http.disconnect"})
    sent = asyncio.Queue()
    request = {"type": "http", "method": "POST", "path": "/api/explain"}
    asyncio.run(app(request | {"headers": [(b"host", b"localhost")]}, events.get, sent.put))
    assert sent.get_nowait()["status"] == status
    assert (b"pieces" in sent.get_nowait()["body"]) != is_abandoned
