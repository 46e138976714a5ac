import hashlib

import pytest

from harness.base import download
from harness.base.download import fetch
from harness.errors import StorageError, UnavailableError
from tests.helpers import nothing_cached, one_line, reset, respond, run, run_json, server

CONTENT = b"some text\n" * 2000
HASH = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HARNESS_MIRROR", str(tmp_path))
    monkeypatch.setenv("HARNESS_TIMEOUT", "1")
    monkeypatch.setattr(download, "RETRIES", 1)
    return tmp_path / "cache"


def good(handler, done):
    respond(handler, body=CONTENT)


def not_found(handler, done):
    respond(handler, 404)


def stall(handler, done):
    done.wait()


def stall_midway(handler, done):
    respond(handler, body=CONTENT[:10_000], length=len(CONTENT))
    done.wait()


def test_a_good_file_is_cached(cache):
    with server(good) as url:
        assert fetch(url, HASH, len(CONTENT)) == CONTENT
    with server(not_found) as url:
        assert fetch(url, HASH) == CONTENT


def test_a_damaged_copy_is_fetched_again(cache):
    with server(good) as url:
        fetch(url, HASH)
        (cache / "sources" / HASH).write_bytes(b"damaged")
        (cache.parent / HASH).write_bytes(b"damaged too")
        assert fetch(url, HASH) == CONTENT
    assert (cache / "sources" / HASH).read_bytes() == CONTENT


def test_the_mirror_comes_first(cache):
    (cache.parent / HASH).write_bytes(CONTENT)
    asked = []
    with server(lambda handler, done: asked.append(handler.path)) as url:
        assert fetch(url, HASH) == CONTENT
    assert not asked


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda handler, done: respond(handler, body=CONTENT[::-1]), "SHA-256"),
        (lambda handler, done: respond(handler, body=b"so", length=len(CONTENT)), "was lost"),
        (reset, "was lost"),
        (stall, "no answer"),
        (stall_midway, "no answer"),
        (not_found, "404"),
        (lambda handler, done: respond(handler, 503), "503"),
        (lambda handler, done: respond(handler, body=CONTENT * 2), "more than 20,000 bytes"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_no_file(cache, answer, cause):
    with server(answer) as url, pytest.raises(UnavailableError, match=cause):
        fetch(url, HASH, len(CONTENT))
    assert not [path for path in cache.rglob("*") if path.is_file()]


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_asked_again(cache, status, capfd):
    statuses = [200, status]
    with server(lambda handler, done: respond(handler, statuses.pop(), CONTENT)) as url:
        assert fetch(url, HASH) == CONTENT
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("fault", [reset, lambda handler, done: None, stall_midway])
def test_a_connection_that_is_lost_is_made_again(cache, fault):
    answers = [good, fault]
    with server(lambda handler, done: answers.pop()(handler, done)) as url:
        assert fetch(url, HASH) == CONTENT


@pytest.mark.slow
def test_silence_is_final_only_from_a_host_that_never_answered(cache, monkeypatch):
    monkeypatch.setattr(download, "_hosts_heard", set())
    answers = [good, stall, good, stall]
    with server(lambda handler, done: answers.pop()(handler, done)) as url:
        with pytest.raises(UnavailableError, match="no answer"):
            fetch(url, HASH)
        fetch(url, HASH)
        (cache / "sources" / HASH).unlink()
        assert fetch(url, HASH) == CONTENT


def test_a_proxys_refusal_is_named_and_is_final(cache, tmp_path, monkeypatch):
    asked = []
    with server(lambda handler, done: asked.append(1) or respond(handler, 403)) as proxy:
        for name, value in nothing_cached(tmp_path, proxy).items():
            monkeypatch.setenv(name, value)
        with pytest.raises(UnavailableError, match="the proxy refused"):
            fetch(proxy.replace("http:", "https:"), HASH)
    assert len(asked) == 1


def test_a_cache_that_cannot_be_written_is_not_blamed_on_the_network(cache):
    cache.write_text("a file is in the way")
    with server(good) as url, pytest.raises(StorageError, match="HARNESS_CACHE"):
        fetch(url, HASH)


@pytest.mark.slow
def test_a_corpus_that_cannot_be_had_gives_the_ways_out(tmp_path):
    with server(stall) as proxy:
        env = nothing_cached(tmp_path, proxy) | {"HARNESS_TIMEOUT": "1"}
        done = run("compare", "--corpus", "zh_wiki", env=env, expect=3)
    assert not done.stdout
    for way_out in ("--corpus sample", "HARNESS_MIRROR", "--corpus PATH"):
        assert way_out in one_line(done.stderr)


@pytest.mark.slow
def test_offline_the_default_tokenizers_say_why_and_a_named_one_exits_3(tmp_path):
    with server(stall) as proxy:
        env = nothing_cached(tmp_path, proxy) | {"HARNESS_TIMEOUT": "1"}
        rows = run_json("compare", env=env)["tokenizers"]
        run("cost", "-t", "tiktoken:o200k_base", env=env, expect=3)
    assert [row["status"] for row in rows] == ["ok"] * 6 + ["unavailable"] * 4
    assert all("not cached" in row["error"] for row in rows[6:])


@pytest.mark.parametrize(
    ("spec", "missing", "way_out"),
    [
        ("tiktoken:o200k_base", "The encoding o200k_base", "TIKTOKEN_CACHE_DIR"),
        ("qwen3", "The tokenizer's file tokenizer.json", "HARNESS_MIRROR"),
    ],
)
def test_offline_encode_names_what_it_lacks(tmp_path, spec, missing, way_out):
    with server(stall) as proxy:
        env = nothing_cached(tmp_path, proxy) | {"HARNESS_TIMEOUT": "1"}
        done = run("encode", "hello", "-t", spec, env=env, expect=3)
    assert f"{missing} is not cached" in one_line(done.stderr)
    assert way_out in done.stderr


@pytest.mark.slow
def test_an_error_keeps_its_exit_code_while_the_default_rows_still_download(tmp_path):
    with server(lambda handler, done: done.wait()) as url:
        done = run("cost", tmp_path / "typo.txt", env=nothing_cached(tmp_path, url), expect=2)
    assert "There is no file or folder" in done.stderr
