"""The merges that a byte-level BPE applies to a text, found by replaying them."""

from dataclasses import replace

from harness.base.text import show_bytes
from harness.bpe.replay import replay
from harness.commands.explain.result import AppliedMerge, Explained
from harness.protocol import BaseTokenizer, TokenCounter


def with_merges(row: Explained, tokenizer: BaseTokenizer, text: str) -> Explained:
    if isinstance(tokenizer, TokenCounter):
        return replace(row, merges_note="No merges to show: it only counts.")
    pre_tokens = tokenizer.pre_tokens(text)
    if pre_tokens is None:
        return replace(row, merges_note="No merges to show: this is not a byte-level BPE.")
    real = [tokenizer.token_bytes(id) for id in row.ids]
    merges: list[AppliedMerge] = []
    replayed: list[bytes] = []
    note = "These merges give the real encoder's ids."
    for pre_token in pre_tokens:
        parts = [bytes([byte]) for byte in pre_token]
        shown = show_bytes(pre_token)
        applied = [
            AppliedMerge(shown, show_bytes(left), show_bytes(right), show_bytes(left + right), rank)
            for left, right, rank in replay(parts, tokenizer.merge_rank)
        ]
        next_real = real[len(replayed) : len(replayed) + 1]
        if len(parts) > 1 and next_real == [pre_token]:
            note += f" It looks {shown!r} up whole, with no merges."
            replayed.append(pre_token)
            continue
        merges += applied
        replayed += parts
    if replayed != real:
        return replace(
            row,
            merges_note="No merges are shown: replaying them does not give the real encoder's "
            "ids, as when the text holds an added token or a byte that the vocabulary lacks.",
        )
    return replace(row, merges=tuple(merges), merges_note=note)
