"""What `count` keeps between runs: compiled vocabularies, and Claude's counts."""

import subprocess
import sys
import unicodedata
from pathlib import Path

import ctok
import numpy as np
import pytest
import tokenizers
from harness.adapters.ctok import ClaudeCounter

import harness
from harness.base.work_cache import read_entry, write_entry
from harness.bpe.compiled import CompiledEngine
from harness.workers import engine_choice
from harness.workers.handle import Handle
from tests.commands.test_count import by_path, write
from tests.helpers import run, sample
from tests.outside import encoding, pretrained

ODD = [unicodedata.normalize("NFD", "회의실 café"), "new \u088f", "a <s> b <|endoftext|>"]
FILES = {f"d/{n}.txt": text for n, text in enumerate([*sample()[::9], *ODD])}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, new_machine):
    monkeypatch.chdir(tmp_path)
    write(FILES)


def saved_tokenizer(size=1000):
    """Save one as `tok`, and return what its library counts in each file."""
    harness.train("hf", sample(), size, special=["<s>"]).save("tok")
    library = tokenizers.Tokenizer.from_file("tok/tokenizer.json")
    library.encode_special_tokens = True
    return {name: len(library.encode(text).ids) for name, text in FILES.items()}


def entry_path(cache):
    return cache / "work" / f"{Handle.of('tok').cache_key}.zip"


@pytest.mark.parametrize("differs", [False, True])
def test_a_new_engine_is_checked_before_it_is_stored(
    differs, small_is_bulk, break_the_engine, new_machine
):
    expected = saved_tokenizer()
    if differs:
        break_the_engine()
    result = harness.count("d", "tok")
    assert by_path(result) == expected
    assert (result.tokenizers[0].engine is None) == ("differed" in str(result)) == differs
    assert entry_path(new_machine).exists() != differs


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["tiktoken:o200k_base", "qwen3", "gemma-3"])
def test_a_stored_engine_needs_no_library_no_numba_and_no_worker(spec, small_is_bulk):
    text = "\n".join([*sample(), *ODD[:2]])
    expected = len(pretrained(spec).encode(text))
    write({"one.txt": text})
    first = harness.count("one.txt", spec)
    code = f"""
import sys, harness
from harness.catalog.kinds import adapter
for kind in ("tiktoken", "hf", "sentencepiece"):
    type(adapter(kind)).load = None
result = harness.count("one.txt", {spec!r})
print(result.tokenizers[0].tokens, *{{"numba", "loky"}} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{expected}\n"
    assert first.notes == harness.count("one.txt", spec, engine="library").notes


def test_a_tokenizer_that_was_saved_again_is_compiled_again(small_is_bulk):
    for size in (1000, 600):
        expected = saved_tokenizer(size)
        result = harness.count("d", "tok")
        assert (by_path(result), result.tokenizers[0].engine) == (expected, "harness")


def test_the_pattern_and_the_added_tokens_are_part_of_the_key():
    harness.train("tiktoken", sample(), 300).save("ranks")
    saved_tokenizer()
    specs = ["ranks", "ranks,pattern=gpt2", "tok"]
    keys = [Handle.of(spec).cache_key for spec in specs]
    Path("tok/added_tokens.json").write_text('{"the": 1000}')
    assert len({None, *keys, Handle.of("tok").cache_key}) == 5


def test_a_damaged_engine_is_compiled_again(small_is_bulk, new_machine):
    expected = saved_tokenizer()
    harness.count("d", "tok")
    path = entry_path(new_machine)
    intact = path.read_bytes()
    path.write_bytes(intact[:5000] + b"\xff" * 900 + intact[5900:])
    assert "is damaged" in run("count", "d", "-t", "tok").stderr
    assert by_path(harness.count("d", "tok")) == expected
    assert read_entry(path)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("size", lambda _: b"300"),
        ("is_in_order", lambda _: b"0"),
        ("table.slot_mask", lambda mask: b"%d" % (2 * int(mask) + 1)),
        ("table.slots", lambda slots: bytes(len(slots))),
        ("table.slots", lambda slots: np.frombuffer(slots, np.int64).clip(max=10**6).tobytes()),
        ("table.bloom", lambda bloom: bloom[:-1]),
        ("tokens.slots", lambda slots: bytes(len(slots))),
        ("tokens.slots", lambda slots: np.int32(5000).tobytes() + slots[4:]),
        ("tokens.bounds", lambda bounds: bounds[4:] + bounds[:4]),
        ("tokens.utf8", lambda utf8: utf8[:-1]),
        ("alphabet.byte_ids", lambda ids: np.int32(1000).tobytes() + ids[4:]),
        ("alphabet.byte_ids", lambda ids: ids[:-1]),
        ("alphabet.word_end", lambda _: b"5"),
        ("splitting.classes", lambda classes: classes[:256]),
        ("splitting.rule", lambda _: b"4"),
        ("splitting.user_defined.ids", lambda ids: ids[:4]),
        ("nfc", lambda _: b"\0"),
    ],
)
def test_an_invalid_table_with_a_right_checksum_is_never_run(
    name, damage, small_is_bulk, new_machine
):
    expected = saved_tokenizer()
    harness.count("d", "tok")
    path = entry_path(new_machine)
    files = read_entry(path)
    name = f"vocabulary.{name}"
    write_entry(path, files | {name: damage(files[name])})
    assert CompiledEngine.from_files(read_entry(path)) is None
    assert by_path(harness.count("d", "tok")) == expected
    assert read_entry(path) == files


def test_a_tokenizer_without_an_engine_is_asked_only_once(small_is_bulk):
    trained = harness.train("sentencepiece", sample(), 3500)
    trained.save("tok")
    assert engine_choice.engine_use(Handle.of("tok"), 10**9)
    result = harness.count("d", "tok")
    assert by_path(result) == {name: len(trained.encode(text)) for name, text in FILES.items()}
    assert not engine_choice.engine_use(Handle.of("tok"), 10**9)


def test_a_new_machine_compiles_only_when_that_repays(monkeypatch):
    encoding("o200k_base")
    saved_tokenizer()
    monkeypatch.setattr(engine_choice, "_has_kernels", lambda: False)

    def compiles(spec, megabytes):
        return engine_choice.engine_use(Handle.of(spec), megabytes * 10**6) is not None

    assert [compiles("tok", 1) for _ in range(9)] == [False] * 9
    assert [compiles("tok", 3) for _ in range(3)] == [False, False, True]
    assert compiles("tiktoken:o200k_base", 500)
    assert [compiles("tiktoken:o200k_base", 50) for _ in range(2)] == [False, True]


def test_claude_counts_each_text_once(monkeypatch, new_machine):
    asked, count = [], ClaudeCounter.count
    monkeypatch.setattr(
        ClaudeCounter, "count", lambda self, text: asked.append(text) or count(self, text)
    )

    def counts(files, model="claude-3", version="3.0", frame=7, **options):
        asked.clear()
        expected = {name: ctok.token_count(text, version) - frame for name, text in files.items()}
        assert by_path(harness.count("few", model, **options)) == expected
        return sorted(asked)

    files = {"few/a.txt": "tea for two", "few/b.txt": "회의실 예약", "few/c.txt": "two for tea"}
    write(files)
    assert counts(files) == sorted(files.values())
    assert counts(files) == []
    files |= {"few/a.txt": "coffee for one", "few/copy.txt": "회의실 예약"}
    write(files)
    assert counts(files) == ["coffee for one"]
    assert len(counts(files, "claude-4.7", "4.7", 11)) == len(counts(files, cache=False)) == 3
    assert not any(b"coffee" in path.read_bytes() for path in new_machine.rglob("*.zip"))
