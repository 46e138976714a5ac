"""A byte-level local BPE as a Hugging Face tokenizer with the same ids."""

import tokenizers
from tokenizers import decoders, models, pre_tokenizers

from harness.bpe.model import PATTERNS, Model
from harness.errors import InputError

from .byte_alphabet import to_stand_ins
from .hf_tokenizer import HfTokenizer
from .rank_file import table_of


def as_hf(name: str, model: Model) -> HfTokenizer:
    table = table_of(model)
    vocabulary = {to_stand_ins(token): id for token, id in table.ranks.items()}
    if shared := vocabulary.keys() & table.special:
        raise InputError(
            f"The special token {min(shared)!r} is also an ordinary token, which a tokenizer.json "
            "cannot hold. Choose a spelling such as <|name|>."
        )
    spelling = {id: token for token, id in vocabulary.items()}
    merges = [(spelling[left], spelling[right]) for left, right in model.merges]
    backend = tokenizers.Tokenizer(models.BPE(vocabulary | table.special, merges))
    backend.pre_tokenizer = _pre_tokenizer(model.settings.pattern)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(list(table.special))
    return HfTokenizer(name, backend)


def _pre_tokenizer(name: str) -> pre_tokenizers.PreTokenizer:
    pattern = PATTERNS[name]
    if name == "gpt2" or pattern is None:
        return pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=pattern is not None)
    # In this library's regex engine, {1,3}+ repeats the group and $ matches at every line end.
    pattern = pattern.replace("{1,3}+", "{1,3}").replace("$", r"\z")
    return pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(tokenizers.Regex(pattern), behavior="isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
