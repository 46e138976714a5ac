"""The proof that the engine equals each library, which a pipeline needs before it may use it.

It takes minutes, so outside CI it runs on a fortieth of the text. Set CI=true to run all of it.
"""

import functools
import json
import os
import random
import unicodedata

import numpy as np
import pytest
import tokenizers
from harness.adapters import engines
from harness.adapters.byte_alphabet import bytes_to_unicode
from harness.adapters.hf.tokenizer import HfTokenizer
from harness.adapters.tiktoken.rank_file import RankTable
from harness.adapters.tiktoken.tokenizer import TiktokenTokenizer

import harness
from harness.bpe import compiled, production_patterns
from harness.bpe.compiled import CompiledEngine
from harness.bpe.fast import archive
from harness.bpe.patterns import PATTERNS
from harness.measure.batch import Texts
from harness.measure.bulk import BulkEncoder
from tests.helpers import sample
from tests.outside import corpus_texts, pretrained, shared

STEP = 1 if os.environ.get("CI") else 40
RANKS = ["tiktoken:r50k_base", "tiktoken:cl100k_base", "tiktoken:o200k_base"]
RANKS += ["llama-3", "mistral-nemo", "kimi-k2"]
JSON = ["qwen3", "deepseek-v4", "minimind"]
PIECES = ["gemma-3", "gemma-4"]
BYTES = [bytes([byte]) for byte in range(256)]
PARTS = [*"aA1  \n\r\t'sS!/中あ\u0301ſ\xa0\u3000。\0\u200b\x1c\x85々ー²", "ll", "'re", "\u088f"]
# Only DeepSeek's and Kimi's patterns tell these apart from the others of their classes.
PARTS += [*"\u3099・゛\u3040\u9fa6〇⺀\U00016ff0$+\x01\ue000ǅÉ2"]


@pytest.fixture(scope="module", params=RANKS + JSON)
def tokenizer(request):
    name = request.param
    return pretrained(str(shared("tokenizers", name)) if name == "minimind" else name)


@functools.lru_cache(maxsize=2)
def engine_of(tokenizer):
    return tokenizer.engine()


def mixes_of(parts, count, longest=12):
    seeded = random.Random(0)
    return ["".join(seeded.choices(parts, k=seeded.randint(1, longest))) for _ in range(count)]


def assert_equal(tokenizer, texts, allow_special=False):
    """The engine goes through its files, as it does in the cache."""
    engine = CompiledEngine.from_files(engine_of(tokenizer).files())
    encoder = BulkEncoder(lambda: tokenizer, engine, allow_special, sampled=False)
    assert encoder.engine
    for start in range(0, len(texts), 2000):
        some = texts[start : start + 2000]
        ids, lengths, changed = encoder.encode(Texts(some), decode=True)
        found = [own.tolist() for own in np.split(ids, np.cumsum(lengths)[:-1])]
        if allow_special:
            expected = [tokenizer.encode(text, allow_special=True) for text in some]
        else:
            expected = tokenizer.encode_batch(some)
        assert [text for text, a, b in zip(some, found, expected, strict=True) if a != b] == []
        decoded = enumerate(map(tokenizer.decode, expected))
        assert changed == {at: back for at, back in decoded if back != some[at]}
        assert np.array_equal(encoder.encode(Texts(some), decode=False).ids, ids)


def like(tokenizer, tokens, merges):
    """The same pipeline with another vocabulary."""
    if isinstance(tokenizer, TiktokenTokenizer):
        ranks = {token: id for id, token in enumerate(tokens)}
        return TiktokenTokenizer("small", RankTable(ranks, tokenizer.table.pattern))
    definition = tokenizer.definition() | {"added_tokens": []}
    definition["model"]["vocab"] = {bytes_to_unicode(token): id for id, token in enumerate(tokens)}
    definition["model"]["merges"] = [[*map(bytes_to_unicode, merge)] for merge in merges]
    return HfTokenizer("small", tokenizers.Tokenizer.from_str(json.dumps(definition)))


@functools.cache
def code_points(assigned):
    characters = map(chr, [*range(1, 0xD800), *range(0xE000, 0x110000)])
    return [c for c in characters if (unicodedata.category(c) not in ("Cn", "Co")) == assigned]


def around_every_code_point(context):
    """Most are not assigned yet. Those get the context only in the planes that Unicode fills."""
    rest = code_points(assigned=False)
    likely = [*code_points(assigned=True), *(c for c in rest if c < "\U00040000")]
    lines = [context.replace("_", c) for c in likely[::STEP]]
    return lines + ["a".join(rest[at : at + 100]) for at in range(0, len(rest), 100 * STEP)]


@pytest.mark.slow
def test_ntrex_and_special_token_text(tokenizer):
    spellings = [*tokenizer.special_tokens, *engine_of(tokenizer).reserved][:: 1 + STEP // 8]
    special = [text for s in spellings for text in (s, f"a {s}b\n{s} ", s[:-1], s[:3] + s)]
    assert_equal(tokenizer, [*corpus_texts("ntrex", "all")[::STEP], "", *special])
    assert_equal(tokenizer, [*special, "plain text"], allow_special=True)


@pytest.mark.slow
def test_every_code_point_in_several_contexts(tokenizer):
    """Real vocabularies seldom merge across a rare character, which would hide a wrong split."""
    ascii_bytes, high = BYTES[1:128], BYTES[128:]
    merges = [(BYTES[c], byte) for c in b"aA1! \n's" for byte in high]
    merges += [(right, left) for left, right in merges]
    merges += [(left, right) for left in ascii_bytes for right in ascii_bytes]
    lines = around_every_code_point("a_a A_A 1_1!_! _\n_ '_s")
    assert_equal(like(tokenizer, BYTES + [a + b for a, b in merges], merges), lines)


@pytest.mark.slow
def test_random_texts_are_split_alike(tokenizer):
    """Any two bytes merge here, so that each boundary shows in the ids."""
    parts = [part for part in PARTS if part != "\0"]
    used = [BYTES[byte] for byte in sorted(set("".join(parts).encode()))]
    merges = [(left, right) for left in used for right in used]
    for seed in range(2):
        random.Random(seed).shuffle(merges)
        small = like(tokenizer, BYTES + [a + b for a, b in merges], merges)
        assert_equal(small, mixes_of(parts, 40_000 // STEP))


@pytest.mark.slow
def test_random_texts_of_the_vocabularys_own_tokens(tokenizer):
    """They include Llama 3's words that no merge makes, and runs too long for the short merge."""
    ids = sorted(set(tokenizer.token_ids()) - set(tokenizer.special_tokens.values()))
    words = [tokenizer.token_bytes(id).decode(errors="ignore") for id in ids[::STEP]]
    letters = [word for word in words if word.isalpha() and word.islower()]
    runs = [*mixes_of(letters, 80 // STEP, longest=2000), " " * 5000, "=" * 300, "中" * 2000]
    assert_equal(tokenizer, [*words, *mixes_of(words + PARTS, 40_000 // STEP), *runs])


@pytest.mark.slow
@pytest.mark.parametrize("name", PIECES)
def test_gemma_on_ntrex_every_code_point_and_its_own_pieces(name):
    """SentencePiece splits nothing beforehand, so the vocabulary itself is what is proved."""
    gemma = pretrained(name)
    pieces = gemma.definition().pieces
    unusual = [p.piece for p in pieces if p.type != p.NORMAL and "unused" not in p.piece]
    parts = [*PARTS * 9, "▁", "▁▁", "<unused1>", " " * 40, "\n" * 40, "\t" * 40, *unusual]
    mixes = [*mixes_of(parts, 40_000 // STEP), "a> </b", "=" * 5000, "的" * 5000]
    words = [p.piece.replace("▁", " ") for p in pieces[::STEP]]
    words += mixes_of(words, 20_000 // STEP)
    lines = around_every_code_point("a_a __ ")
    assert_equal(gemma, [*corpus_texts("ntrex", "all")[::STEP], "", *mixes, *words, *lines])
    assert_equal(gemma, [*mixes[:200], "plain text"], allow_special=True)


@pytest.mark.slow
def test_text_that_is_not_in_nfc():
    seeded = random.Random(0)
    marks = [c for c in code_points(assigned=True) if unicodedata.combining(c)]
    letters = [c for c in code_points(assigned=True) if unicodedata.normalize("NFD", c) != c]
    texts = [*letters, *corpus_texts("ntrex", "all")[::10]][::STEP]
    stacked = [letter + "".join(seeded.choices(marks, k=3)) for letter in letters[::STEP]]
    decomposed = [unicodedata.normalize("NFD", text) for text in texts]
    parts = [
        *"".join(unicodedata.normalize("NFD", c) for c in letters[::20]),
        *letters[::20],
        *marks,
    ]
    mixes = mixes_of([*parts, *" \n" * 200], 80_000 // STEP, longest=5)
    assert_equal(pretrained("qwen3"), [*letters[::STEP], *decomposed, *stacked, *mixes])


@pytest.mark.slow
def test_every_code_point_is_normalised_as_the_library_does():
    text = " ".join(around_every_code_point("a_\u0323 e\u0301_ __ _\u0334"))
    expected = tokenizers.normalizers.NFC().normalize_str(text)
    assert engine_of(pretrained("qwen3")).normalize(text.encode()).decode() == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tiktoken:o200k_base", "llama-3", "qwen3", "gemma-3"])
def test_ordinary_text_never_needs_the_library(name):
    texts = [*sample(), unicodedata.normalize("NFD", "회의실 café"), "new \u088f", "<b>\n\n  x"]
    encoder = BulkEncoder(pytest.fail, engine_of(pretrained(name)), sampled=False)
    assert encoder.for_one_shard()(texts) == pretrained(name).encode_batch(texts)


@pytest.mark.parametrize("kind", ["hf", "tiktoken"])
def test_trained_tokenizers_with_special_tokens(kind):
    trained = harness.train(kind, sample(), 1500, special=["<s>", "</s>"])
    assert_equal(trained, [*sample(), "a <s>b</s>"])


@pytest.mark.parametrize("kind", ["hf", "tiktoken"])
def test_hand_made_merges_are_counted_alike_or_refused(kind):
    base, seeded, compared = harness.train(kind, ["a"], 256), random.Random(0), 0
    for _ in range(30):
        pool, merges = [b"a", b"b", b"c"], {}
        for _ in range(8):
            left, right = seeded.choices(pool, k=2)
            merges[left, right] = pool.append(left + right)
        tokens = list(dict.fromkeys(BYTES + pool))
        learned = seeded.sample(tokens[256:], len(tokens) - 256)
        by_result = sorted(merges, key=lambda merge: learned.index(b"".join(merge)))
        made = like(base, BYTES + learned, by_result if seeded.random() < 0.8 else list(merges))
        if made.engine():
            compared += 1
            texts = ["".join(seeded.choices("abc", k=seeded.randint(1, 200))) for _ in range(50)]
            texts.append("".join(seeded.choices("abc", k=5000)))
            assert_equal(made, texts + [token.decode() for token in pool])
    assert compared > 15


def test_text_that_repeats_is_recalled_from_an_archive_that_fills_up(monkeypatch):
    monkeypatch.setattr(archive, "_FEWEST_SLOTS", 1 << 10)
    monkeypatch.setattr(archive, "_MOST_SLOTS", 1 << 13)
    trained = harness.train("tiktoken", sample(), 600)
    encode = BulkEncoder(pytest.fail, trained.engine(), sampled=False).for_one_shard()
    for texts in [sample("zh-Hans")[:50]] * 5 + [sample(), ["ab" * 499, "ab" * 501]] * 5:
        assert encode(texts) == trained.encode_batch(texts)


def test_no_pipeline_is_allowed_without_its_proof():
    assert len(production_patterns.BY_PATTERN) == len(RANKS)
    assert len(production_patterns.BY_PRE_TOKENIZER) == len(JSON)
    assert len(engines._PIECE_MODELS) == len(PIECES)
    assert not harness.train("sentencepiece", sample("en"), 500).engine()
    ranks = {token: id for id, token in enumerate(BYTES)}
    assert TiktokenTokenizer("", RankTable(ranks, PATTERNS["gpt2"])).engine()
    assert not TiktokenTokenizer("", RankTable(ranks, r"\S+|\s+")).engine()
    definition = harness.train("hf", ["a"], 256).definition()
    for change in (
        {"normalizer": {"type": "Lowercase"}},
        {"pre_tokenizer": definition["pre_tokenizer"] | {"add_prefix_space": True}},
        {"decoder": None},
        {"model": definition["model"] | {"ignore_merges": True}},
        {"model": definition["model"] | {"vocab": {"a": 0}}},
    ):
        backend = tokenizers.Tokenizer.from_str(json.dumps(definition | change))
        assert not HfTokenizer("", backend).engine()


@pytest.mark.parametrize("name", [*RANKS[:4], "llama-4", "kimi-k2"])
def test_a_published_rank_file_is_what_saving_would_write(name):
    table = pretrained(name).table
    assert table.content == RankTable(table.ranks, table.pattern).content


@pytest.mark.slow
def test_a_run_that_the_makers_code_splits_is_left_to_it():
    assert_equal(pretrained("llama-3"), ["short", "a " + "bc" * 13_001, " " * 25_003 + "a"])


def test_text_that_is_too_large_for_the_kernels_is_left_to_the_library(monkeypatch):
    trained = harness.train("tiktoken", sample(), 300)
    engine_of(trained)
    monkeypatch.setattr(compiled, "MAX_BYTES", 20)
    assert_equal(trained, ["", *sample()[:3], "a"])
