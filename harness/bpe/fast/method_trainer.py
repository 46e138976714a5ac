"""The methods of `harness.bpe.methods`, run on the kernels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from harness.bpe.fast import lattice, scored_pairs
from harness.bpe.fast.arrays import Int64s
from harness.bpe.fast.chunks import MAX_BYTES, split_texts
from harness.bpe.fast.encoder import Encoder
from harness.bpe.fast.scored_pairs import GroupedIds
from harness.bpe.methods import fewest, multiword
from harness.bpe.methods.damping import GroupedWords, MergeRule
from harness.bpe.methods.grouped_text import GroupedText, Groups
from harness.bpe.methods.method import Method
from harness.bpe.model import Model, Pair
from harness.bpe.settings import Settings
from harness.errors import InputError

# Without a pattern, nothing else keeps a repeated paragraph from becoming one token.
_LONGEST_PHRASE = 64


def train(text: GroupedText, vocab_size: int, settings: Settings, method: Method) -> Model:
    """Train by a method. The model is smaller than `vocab_size` if the text cannot fill it."""
    rule = rule_for(settings, method)
    if method.method == "bpe":
        return grow(Model(settings, ()), text, vocab_size, rule)
    if method.method == "multiword":
        return multiword.train(text, vocab_size, settings, rule, grow)
    larger = int(fewest.CANDIDATES_PER_TOKEN * vocab_size)
    candidates = multiword.train(text, larger, settings, rule, grow)
    return fewest.prune(candidates, vocab_size, _savings(candidates, text.languages[0], rule))


def rule_for(settings: Settings, method: Method) -> MergeRule:
    """Make the rule that these options give. No token may be spelled like a special one."""
    usual_longest = MAX_BYTES if method.method == "bpe" else _LONGEST_PHRASE
    longest = settings.max_token_length or usual_longest
    special = {token.encode() for token in settings.special}

    def allows(token: bytes) -> bool:
        return len(token) <= longest and token not in special

    return MergeRule(method.damping, settings.min_frequency, allows)


def grow(model: Model, text: GroupedText, vocab_size: int, rule: MergeRule) -> Model:
    """Encode the text with a model, and go on merging from there up to `vocab_size`."""
    words = _encoded(model, text)
    merges = scored_pairs.learn(words, model.tokens, rule, vocab_size - model.vocab_size)
    return replace(model, merges=(*model.merges, *merges))


def learn_from_words(
    groups: GroupedWords, known: Sequence[bytes], rule: MergeRule, wanted: int
) -> list[Pair]:
    """Learn merges from words of one language that are already lists of ids."""
    words = list(chain.from_iterable(groups))
    ids = np.fromiter(chain.from_iterable(words), np.int32)
    bounds = np.cumsum([0, *map(len, words)], dtype=np.int32)
    group_ends = np.cumsum(list(map(len, groups)), dtype=np.int64)
    ends = bounds[group_ends].astype(np.int64)
    flat = GroupedIds(ids, bounds, ends, np.zeros_like(ends), 1)
    return scored_pairs.learn(flat, known, rule, wanted)


def _encoded(model: Model, text: GroupedText) -> GroupedIds:
    parts = [*text.languages, *text.aligned]
    texts, group_ends = _flattened([group for groups in parts for group in groups])
    split = split_texts(texts, model.settings)
    bounds = split.bounds
    ends = np.append(0, split.text_ends)[group_ends]
    if model.merges:
        ids, _ = Encoder(model).encode_flat(texts)
        token_lengths = np.array(list(map(len, model.tokens)), np.int32)
        token_ends = np.cumsum(token_lengths[ids], dtype=np.int32)
        bounds = np.searchsorted(token_ends, bounds, "right").astype(np.int32)
        ends = np.searchsorted(token_ends, ends, "right")
    else:
        ids = np.add(split.utf8, model.first_symbol, dtype=np.int32)
    languages = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    return GroupedIds(ids, bounds, ends.astype(np.int64), languages, len(text.languages))


def _savings(candidates: Model, groups: Groups, rule: MergeRule) -> fewest.Savings:
    texts, group_ends = _flattened(groups)
    split = split_texts(texts, candidates.settings)
    ends = np.append(0, split.text_ends)[group_ends]
    word_groups = np.searchsorted(ends, split.bounds, "right").astype(np.int32)
    found = lattice.Prefixes(candidates).lattice(split)
    return partial(lattice.savings, found, word_groups, rule.damping)


def _flattened(groups: Groups) -> tuple[list[str], Int64s]:
    texts = [text for group in groups for text in group]
    if sum(len(text.encode(errors="replace")) for text in texts) > MAX_BYTES:
        raise InputError(
            f"This method trains on up to {MAX_BYTES // 10**6} MB. Lower --max-train-bytes."
        )
    return texts, np.cumsum(list(map(len, groups)), dtype=np.int64)
