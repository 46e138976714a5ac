"""A byte-level local model, or a rank table, as a Hugging Face tokenizer with the same ids."""

from collections.abc import Iterable

import tokenizers
from tokenizers import decoders, models, normalizers, pre_tokenizers

from harness.bpe.model import FewestModel, Model
from harness.bpe.patterns import PATTERNS, expression, for_tokenizers
from harness.bpe.portable_patterns import portable
from harness.bpe.settings import Settings
from harness.errors import InputError

from ..byte_alphabet import bytes_to_unicode
from ..tiktoken.rank_file import RankTable, table_of
from .tokenizer import HfTokenizer

_NEVER = -1e6


def as_hf(name: str, model: Model) -> HfTokenizer:
    """Convert a byte-level local BPE. The result gives the same ids for every text."""
    table = table_of(model)
    vocabulary = {bytes_to_unicode(token): id for token, id in table.ranks.items()}
    shared = vocabulary.keys() & table.special
    if shared:
        raise InputError(
            f"The special token {min(shared)!r} is also an ordinary token, which a tokenizer.json "
            "cannot hold. Choose a spelling such as <|name|>."
        )
    inner: models.Model
    if isinstance(model, FewestModel):
        # With equal scores, the most likely tokenization is the one with the fewest tokens.
        # A Unigram model also finds special tokens in plain text, unless they score too low to win.
        scores = [(token, _NEVER) for token in table.special]
        scores += [(token, -1.0) for token in vocabulary]
        inner = models.Unigram(scores, None)
    else:
        spelling = {id: token for token, id in vocabulary.items()}
        merges = [(spelling[left], spelling[right]) for left, right in model.merges]
        inner = models.BPE(vocabulary | table.special, merges)
    backend = byte_level_backend(inner, model.settings)
    backend.add_special_tokens(list(model.special_ids))
    return HfTokenizer(name, _with_added(backend, model.settings.added))


def ranks_as_hf(name: str, table: RankTable) -> HfTokenizer:
    """Convert a rank table. tiktoken joins any two tokens that spell a third, so all are merges."""
    ranks = table.ranks
    merges = [
        (bytes_to_unicode(token[:at]), bytes_to_unicode(token[at:]))
        for token in sorted(ranks, key=ranks.__getitem__)
        for at in range(1, len(token))
        if token[:at] in ranks and token[at:] in ranks
    ]
    vocabulary = {bytes_to_unicode(token): id for token, id in ranks.items()} | table.special
    inner = models.BPE(vocabulary, merges, ignore_merges=True)
    backend = byte_level_backend(inner, Settings(portable(table.pattern)))
    backend.add_special_tokens(list(table.special))
    return HfTokenizer(name, backend)


def _with_added(backend: tokenizers.Tokenizer, tokens: Iterable[str]) -> tokenizers.Tokenizer:
    """Have text give these tokens, which `skip_special_tokens` then keeps. Their ids stay."""
    backend.add_tokens([tokenizers.AddedToken(token, normalized=False) for token in tokens])
    return backend


def byte_level_backend(model: models.Model, settings: Settings) -> tokenizers.Tokenizer:
    """Put a model in a byte-level pipeline that normalises and splits text as `settings` say."""
    backend = tokenizers.Tokenizer(model)
    if settings.normalize:
        backend.normalizer = getattr(normalizers, settings.normalize.upper())()
    pattern = expression(settings.pattern, settings.digits)
    if pattern is None or pattern == PATTERNS["gpt2"]:
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(
            add_prefix_space=False, use_regex=pattern is not None
        )
    else:
        backend.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Split(tokenizers.Regex(for_tokenizers(pattern)), "isolated"),
                pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
            ]
        )
    backend.decoder = decoders.ByteLevel()
    return backend
