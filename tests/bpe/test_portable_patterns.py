"""A user's pattern splits alike in every library, or is refused."""

import pytest
import tiktoken

import harness
from harness.bpe import engine
from harness.bpe.model import Model
from harness.bpe.settings import Settings
from harness.bpe.store import save
from harness.errors import InputError
from tests.helpers import sample

TEXTS = [*sample("en")[:60], *sample("ko")[:60], "x² ½ می\u200cخواهم " * 20]


@pytest.mark.parametrize("kind", ["local", "hf", "tiktoken"])
def test_a_class_without_braces_means_the_class(kind):
    short, long = (
        harness.train(f"{kind},pattern={pattern}", TEXTS, 600)
        for pattern in (r" ?\pL+|\PL", r" ?\p{L}+|\P{L}")
    )
    assert short.encode_batch(TEXTS) == long.encode_batch(TEXTS)


def test_the_engine_and_a_trace_read_it_so_too():
    assert engine.train(["ab ab"], 257, Settings(r"\pL+|[\s\S]")).merges == ((97, 98),)
    assert harness.trace("ab ab", 1, pattern=r"\pL+|\PL").ids == (256, 32, 256)


@pytest.mark.parametrize("pattern", [r"\w+|\W", r" ?[^\s\w]+| ?\w+|\s", r"\pL+|\\w|[\s\S]"])
def test_the_local_bpe_splits_as_tiktoken_does_under_the_pattern_as_typed(pattern):
    local = harness.train(f"local,pattern={pattern}", TEXTS, 700)
    ranks = {local.token_bytes(id): id for id in range(local.vocab_size)}
    library = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    assert local.encode_batch(TEXTS) == [library.encode_ordinary(text) for text in TEXTS]
    assert ("x²".encode() in ranks, "ی\u200cخ".encode() in b"|".join(ranks)) == (
        False,
        "pL" not in pattern,
    )


@pytest.mark.parametrize("kind", ["local", "hf", "tiktoken"])
@pytest.mark.parametrize(
    "start", ["[[:alpha:]]+", r"\p{Script=Latin}+", r"[\x80-\xff]+", r"\b\w+\b", r"(?m)\s+$"]
)
def test_a_pattern_that_the_libraries_read_differently_is_refused(kind, start):
    with pytest.raises(InputError, match=r"Spell classes as \\p\{L\}"):
        harness.train(rf"{kind},pattern={start}|[\s\S]", TEXTS, 300)


def test_two_files_are_split_by_the_same_rule(tmp_path):
    trained = harness.train(r"hf,pattern= ?\p{L}+|\P{L}", TEXTS, 600)
    trained._backend.model.save(str(tmp_path))
    loaded = harness.load(rf"hf:{tmp_path},pattern= ?\pL+|\PL")
    assert loaded.encode_batch(TEXTS) == trained.encode_batch(TEXTS)
    with pytest.raises(InputError, match="differently"):
        harness.load(rf"hf:{tmp_path},pattern=[[:alpha:]]+|[\s\S]")


def test_a_stored_tokenizer_keeps_its_pattern_and_its_ids(tmp_path):
    # As tokenizers reads [[:alpha:]], é is a letter, and so one pre-token with the a.
    save(Model(Settings(r"[[:alpha:]]+|[\s\S]"), ((0x61, 0xC3),)), tmp_path)
    assert harness.load(tmp_path).encode("aé") == [256, 0xA9]
