"""Tokenizers stay loaded between calls and jobs, but no more than eight, and never stale."""

import gc
import json
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import tokenizers

import harness
from harness.catalog.kinds import adapter
from harness.measure.counts import CountEncoder


def save_words(folder, pre_tokenizer=None):
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0, "a": 1}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizer or tokenizers.pre_tokenizers.Whitespace()
    folder.mkdir(exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder)


@pytest.fixture
def loads(monkeypatch):
    """A weak reference to each tokenizer that the `hf` adapter loads."""
    made = []
    adapter_class = type(adapter("hf"))
    load = adapter_class.load

    def watched(self, spec):
        tokenizer = load(self, spec)
        made.append(weakref.ref(tokenizer))
        return tokenizer

    monkeypatch.setattr(adapter_class, "load", watched)
    return made


def test_calls_jobs_and_threads_share_one_load(tmp_path, loads):
    spec = save_words(tmp_path / "words")
    (tmp_path / "a.txt").write_text("a a a")
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(harness.count_tokens, ["a a"] * 8, [spec] * 8)) == {2}
    for _ in range(2):
        assert harness.count(tmp_path / "a.txt", spec).tokenizers[0].tokens == 3
    assert harness.truncate("a a a", 1, spec) == "a "
    assert harness.count_request([{"role": "user", "content": "a a"}], spec) == 2
    assert len(loads) == 1


def test_all_but_the_last_eight_are_freed_at_once(tmp_path, loads):
    gc.disable()
    try:
        for number in range(12):
            spec = save_words(tmp_path / str(number))
            harness.count_request([{"role": "user", "content": "a"}], spec)
            harness.count_tokens(["a"], spec)
        assert [reference() is not None for reference in loads] == [False] * 4 + [True] * 8
    finally:
        gc.enable()


def test_a_job_sees_a_file_that_was_written_again(tmp_path):
    (tmp_path / "a.txt").write_text("a-a a")
    counts = []
    for splitter in (None, tokenizers.pre_tokenizers.WhitespaceSplit()):
        spec = save_words(tmp_path / "words", splitter)
        counts.append(harness.count(tmp_path / "a.txt", spec).tokenizers[0].tokens)
    assert counts == [4, 2]


def test_a_file_beside_a_tokenizers_file_is_seen_by_jobs_and_not_by_each_call(tmp_path, loads):
    spec = f"{save_words(tmp_path)}/tokenizer.json"
    for text in ("a", "a a"):
        (tmp_path / "log.txt").write_text(text)
        assert harness.count_tokens(text, spec) == len(text.split())
    assert len(loads) == 1
    harness.count(tmp_path / "log.txt", spec)
    assert len(loads) == 2


def test_a_request_sees_a_chat_template_that_was_added(tmp_path):
    spec = save_words(tmp_path / "words")
    messages = [{"role": "user", "content": "a"}]
    assert harness.count_request(messages, spec) == 1
    config = {"chat_template": "a a {{ messages[0].content }}"}
    (tmp_path / "words" / "tokenizer_config.json").write_text(json.dumps(config))
    assert harness.count_request(messages, spec) == 3


def test_the_counts_used_longest_ago_are_forgotten_first():
    seen = []

    class Letters(harness.TokenCounter):
        def count(self, text):
            seen.append(text)
            return len(text)

    encode_batch = CountEncoder(Letters(), most=2).for_one_shard()
    for texts in (["a", "bb", "a"], ["ccc"], ["a", "bb"]):
        assert list(map(len, encode_batch(texts))) == list(map(len, texts))
    assert seen == ["a", "bb", "ccc", "bb"]
