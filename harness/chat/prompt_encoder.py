"""Encoding rendered prompts, without encoding again what the last prompt held.

No token crosses a marker such as `<|im_end|>`. So a prompt is split at its markers, and a stretch
between two is encoded only the first time that it is seen.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise
from typing import Any

from harness.protocol import BaseTokenizer

Ids = list[int]
EncodeBatch = Callable[[Sequence[str]], Sequence[Ids]]
Runs = list[Ids]
"""The ids of a prompt: those of its stretches and of its markers, by turns."""
_Stretch = str | tuple[str, str, str]
"""The text between two markers, or that text with the marker on each side."""

# These two characters enclose a placeholder for other text while a template runs.
_OPEN, _CLOSE = "⸘", "⸮"
_PLACEHOLDER = re.compile(rf"{_OPEN}(\d+){_CLOSE}")
OWN_VARIABLES = {"no_token": f"{_OPEN}-{_CLOSE}"}
"""For our own templates: a place that no token crosses."""

_LOOKS_LIKE_MARKER = re.compile(r"<[^<>\s]{1,40}>|\[[A-Z_/]{1,40}\]")
_SURROUNDINGS = ("a", " a ", "\n", "\n\n", "<.>", "")


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    """Of two words at one place the longer wins. Short ones, which are common, are tried first."""
    ordered = sorted(words)
    prefixes = {word for word, following in pairwise(ordered) if following.startswith(word)}
    ordered.sort(key=lambda word: (1, -len(word)) if word in prefixes else (0, len(word)))
    return re.compile(f"({'|'.join(map(re.escape, ordered))})")


class PromptEncoder:
    """Encodes what one template renders.

    Args:
        tokenizer: The model's tokenizer.
        source: The template's text and its variables, in which its markers are looked for.
        encode_batch: A faster replacement for the tokenizer's own.
    """

    def __init__(
        self, tokenizer: BaseTokenizer, source: str, encode_batch: EncodeBatch | None = None
    ) -> None:
        self._tokenizer = tokenizer
        # A replacement may give stand-ins for ids, so the probe below uses the tokenizer's own.
        self._encode_batch: EncodeBatch = tokenizer.encode_batch
        special = tokenizer.special_tokens
        self._spellings = [_OPEN, *filter(None, special)]
        self._placeholders = {text: f"{_OPEN}{n}{_CLOSE}" for n, text in enumerate(self._spellings)}
        self._to_escape = _any_of(self._spellings)
        self._markers = {text: [special[text]] for text in self._spellings[1:]}
        used = [text for text in self._markers if text in source]
        # Gemma's and DeepSeek's markers are not special: they are matched in any text.
        for text in set(_LOOKS_LIKE_MARKER.findall(source)) - special.keys():
            ids = tokenizer.encode(text)
            if len(ids) == 1 and self._stands_alone(text, ids):
                self._markers[text] = ids
        self._markers[OWN_VARIABLES["no_token"]] = []
        self._split_at_markers = _any_of(self._markers).split
        self._known: dict[_Stretch, Ids] = {}
        # Some markers swallow the spaces beside them, or change how the next word starts. Take
        # the quickest way that gives the ids of the whole text.
        probe = "".join(f"{text}{marker}{text}" for marker in used for text in _SURROUNDINGS)
        for stretches_of in (_apart, _with_neighbours, _unsplit):
            self._stretches_of = stretches_of
            if not probe or self._encodes_exactly(probe):
                break
        self._encode_batch = encode_batch or self._encode_batch

    def _encodes_exactly(self, prompt: str) -> bool:
        (runs,) = self.encode([prompt])
        return list(chain.from_iterable(runs)) == self._with_special(prompt)

    def _stands_alone(self, marker: str, ids: Ids) -> bool:
        encode = self._tokenizer.encode
        return all(encode(t + marker + t) == encode(t) + ids + encode(t) for t in _SURROUNDINGS)

    def escaped(self, value: Any) -> Any:
        """Copy parsed JSON with its special-token text escaped, so that it stays text."""
        if isinstance(value, dict):
            return {self.escaped(key): self.escaped(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self.escaped(item) for item in value]
        if isinstance(value, str):
            return self._to_escape.sub(lambda found: self._placeholders[found[0]], value)
        return value

    def _unescaped(self, text: str) -> str:
        spellings = self._spellings
        return _PLACEHOLDER.sub(lambda found: spellings[int(found[1]) % len(spellings)], text)

    def lengths(self, texts: Sequence[str]) -> list[int]:
        """Count the tokens of each escaped text by itself."""
        return list(map(len, self._plain(texts)))

    def encode(self, prompts: Sequence[str]) -> list[Runs]:
        """Encode prompts that were rendered from escaped messages."""
        split_prompts = [self._split_at_markers(prompt) for prompt in prompts]
        stretches = [self._stretches_of(pieces) for pieces in split_prompts]
        known = self._known
        known.update(self._encode_stretches(set().union(*stretches).difference(known)))
        encoded = []
        for pieces, own in zip(split_prompts, stretches, strict=True):
            runs: Runs = [[]] * len(pieces)
            runs[::2] = map(known.__getitem__, own)
            runs[1::2] = map(self._markers.__getitem__, pieces[1::2])
            encoded.append(runs)
        self._known = {stretch: known[stretch] for stretch in stretches[-1]}
        return encoded

    def _encode_stretches(self, stretches: Iterable[_Stretch]) -> dict[_Stretch, Ids]:
        encoded: dict[_Stretch, Ids] = {}
        plain: dict[_Stretch, str] = {}
        for stretch in stretches:
            if isinstance(stretch, str):
                plain[stretch] = stretch
                continue
            marker_before, text, marker_after = stretch
            if _OPEN in text:
                plain[stretch] = text
                continue
            ids = self._with_special(marker_before + text + marker_after)
            start = 1 if marker_before else 0
            end = -1 if marker_after else None
            encoded[stretch] = ids[start:end]
        encoded.update(zip(plain, self._plain(list(plain.values())), strict=True))
        return encoded

    def _plain(self, texts: Sequence[str]) -> Sequence[Ids]:
        return self._encode_batch(list(map(self._unescaped, texts))) if texts else []

    def _with_special(self, text: str) -> Ids:
        return self._tokenizer.encode(text, allow_special=True)


def _apart(pieces: list[str]) -> Sequence[_Stretch]:
    return pieces[::2]


def _with_neighbours(pieces: list[str]) -> Sequence[_Stretch]:
    texts = pieces[::2]
    markers = pieces[1::2]
    return list(zip(["", *markers], texts, [*markers, ""], strict=True))


def _unsplit(pieces: list[str]) -> Sequence[_Stretch]:
    """Join the pieces again, in place, unless the prompt holds escaped special-token text."""
    prompt = "".join(pieces)
    if _OPEN not in prompt:
        pieces[:] = [prompt]
    return _with_neighbours(pieces)


def shared_start(first: Runs, other: Runs) -> int:
    """Count the tokens that two encoded prompts share at their start.

    >>> shared_start([[1, 2], [3, 4]], [[1, 2], [3, 5], [6]])
    3
    """
    count = 0
    for left, right in zip(first, other, strict=False):
        if left is not right and left != right:
            for at, (left_id, right_id) in enumerate(zip(left, right, strict=False)):
                if left_id != right_id:
                    return count + at
            return count + min(len(left), len(right))
        count += len(left)
    return count
