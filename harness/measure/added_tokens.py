"""Finding the added tokens that do not come back as they went in."""

from harness.protocol import BaseTokenizer


def broken_added_tokens(tokenizer: BaseTokenizer) -> dict[str, str]:
    """Encode and decode each added token. Return those that change, with what they become.

    A byte-level decoder takes each letter of `café` for a byte, and so gives `caf\\ufffd`.
    """
    broken = {}
    for token in (*tokenizer.special_tokens, *tokenizer.added_tokens):
        back = tokenizer.decode(tokenizer.encode(token, allow_special=True))
        if _visible(back) not in (_visible(token), _visible(tokenizer.normalize(token))):
            broken[token] = back
    return broken


def _visible(text: str) -> str:
    """Many pipelines add or drop the spaces around a token, or write them as `▁`."""
    return "".join(text.replace("▁", " ").split())
