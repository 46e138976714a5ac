"""The engine against the real libraries, on real text."""

import json

import pytest
import tiktoken
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from harness.bpe.engine import train
from harness.bpe.fast.encoder import Encoder
from harness.bpe.patterns import PATTERNS
from harness.bpe.settings import Settings
from tests.outside import corpus_texts

VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
HIDDEN = [byte for byte in range(256) if byte not in VISIBLE]
BYTE_OF = {chr(byte): byte for byte in VISIBLE} | {chr(256 + n): b for n, b in enumerate(HIDDEN)}


def hf_merges(texts, vocab_size, settings):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=vocab_size,
        min_frequency=settings.min_frequency,
        special_tokens=list(settings.special),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    merges = json.loads(tokenizer.to_str())["model"]["merges"]
    return [tuple(bytes(map(BYTE_OF.get, part)) for part in merge) for merge in merges]


def assert_learns_what_hf_learns(texts, vocab_size, **options):
    settings = Settings(tie_break="hf", **options)
    model = train(texts, vocab_size, settings)
    merges = [tuple(map(model.token_bytes, pair)) for pair in model.merges]
    assert merges == hf_merges(texts, vocab_size, settings)


@pytest.mark.parametrize("corpus", ["zh_wiki", "ko_wiki", "en_wiki"])
def test_the_hf_rule_learns_hfs_merges_until_they_run_out(corpus):
    assert_learns_what_hf_learns(corpus_texts(corpus)[:150], 200_000)


def test_the_hf_rule_with_special_tokens_and_a_minimum_frequency():
    texts = [text for tag in ("zh-Hans", "ko", "en") for text in corpus_texts("ntrex", tag)[:400]]
    assert_learns_what_hf_learns(texts, 9000, min_frequency=3, special=("<|endoftext|>",))


def test_the_hf_rule_on_overlapping_pairs():
    assert_learns_what_hf_learns(["aaaaaaa abababa aabaabaa    \n\n\n 猫猫猫", "aaaa baaab"], 999)


@pytest.mark.parametrize("pattern", ["gpt2", "cl100k", "o200k"])
def test_tiktoken_gives_the_same_ids_from_the_same_table(pattern):
    texts = [
        text for name in ("zh_wiki", "ko_wiki", "en_wiki") for text in corpus_texts(name)[:400]
    ]
    model = train(texts[0::2], 8000, Settings(pattern))
    ranks = {token: id for id, token in enumerate(model.tokens)}
    theirs = tiktoken.Encoding(
        "same", pat_str=PATTERNS[pattern], mergeable_ranks=ranks, special_tokens={}
    )
    unseen = texts[1::2]
    assert Encoder(model).encode_batch(unseen) == [theirs.encode_ordinary(text) for text in unseen]
