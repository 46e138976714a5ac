"""Adding tokens to a byte-level BPE, a SentencePiece BPE or a Unigram model."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

from harness.bpe.fast.method_trainer import learn_from_words
from harness.bpe.methods.extending import new_merges, runs_in_scripts
from harness.bpe.methods.grouped_text import Groups
from harness.bpe.methods.scripts import is_letter_of, script_name
from harness.bpe.methods.unigram_scores import unigram_scores
from harness.corpus.document import Document
from harness.errors import InputError
from harness.protocol import Spec, Tokenizer

from .configs import inherited_configs
from .editable import Editable, editable
from .folder import checked_files

SPELLINGS_NAME = "new_tokens.json"
# Some merges give no token: they make only the start of a character, or cannot be reached.
_SPARE_MERGES = 1000


class NewToken(NamedTuple):
    spelling: str
    parts: tuple[str, ...]
    """The two tokens that it joins. A character has none."""
    old_ids: list[int]


def extended(
    groups: Groups,
    scripts: Sequence[str],
    wanted: int,
    spec: Spec,
    checks: Sequence[Document],
    tokenizer: Tokenizer,
) -> tuple[dict[str, bytes], list[int]]:
    """Add at most `wanted` tokens to what `spec` names. Return the files and the new ids."""
    base = editable(tokenizer, checks)
    kind = base.model["type"]
    if kind == "WordPiece" or (kind == "Unigram" and base.as_hf.byte_level):
        raise InputError(
            f"{spec.text} can be trimmed, but not extended. `harness extend` takes a byte-level "
            "BPE, or a SentencePiece BPE or Unigram model."
        )
    new = _new_tokens(base, groups, scripts, wanted)
    if not new:
        names = " or ".join(map(script_name, scripts)) or "any script"
        raise InputError(
            f"There is nothing to add: the train text has no word in {names} that {spec.text} "
            "splits in two. Check --corpus and --script."
        )
    result = _with(base, new, scripts)
    spellings = {result.ids[token.spelling]: token.old_ids for token in new}
    listing = {"format": "harness-new-tokens", "version": 1, "new_tokens": spellings}
    files = checked_files(spec, result, inherited_configs(spec, base), checks)
    files[SPELLINGS_NAME] = f"{json.dumps(listing)}\n".encode()
    return files, list(spellings)


def _new_tokens(
    base: Editable, groups: Groups, scripts: Collection[str], wanted: int
) -> list[NewToken]:
    characters = _unknown_characters(base, groups, scripts)
    with_characters = _with(base, characters, scripts)
    merged = _merged_tokens(with_characters, characters, groups, scripts, wanted + _SPARE_MERGES)
    candidates: dict[str, NewToken] = {}
    for token in chain(characters, merged):
        candidates.setdefault(token.spelling, token)  # In a Unigram model, two pairs may spell one.
    trial = _with(base, list(candidates.values()), scripts).as_hf
    reachable = [token for token in candidates.values() if trial.is_reachable(token.spelling)]
    return reachable[:wanted]


def _with(base: Editable, new: Sequence[NewToken], scripts: Collection[str]) -> Editable:
    parts = {token.spelling: token.parts for token in new}
    if base.model["type"] == "Unigram":
        return base.adding(parts, unigram_scores(dict(base.model["vocab"]), parts, scripts))
    return base.adding(parts, {}) if new else base


def _unknown_characters(base: Editable, groups: Groups, scripts: Collection[str]) -> list[NewToken]:
    """List the letters that are lost as an unk, the most frequent first."""
    if base.has_bytes:
        return []
    counts = Counter[str]()
    for text in chain.from_iterable(groups):
        counts.update(base.tokenizer.normalize(text))
    old_ids = [] if base.as_hf.unk_id is None else [base.as_hf.unk_id]
    return [
        NewToken(character, (), old_ids)
        for character, _ in counts.most_common()
        if character not in base.ids and is_letter_of(character, scripts)
    ]


def _merged_tokens(
    base: Editable,
    characters: Sequence[NewToken],
    groups: Groups,
    scripts: Collection[str],
    wanted: int,
) -> Iterator[NewToken]:
    """Go on merging from the tokens of `base`, which already has the new `characters`."""
    byte_level = base.as_hf.byte_level
    tokens = [base.tokens.get(id, b"") for id in range(max(base.tokens) + 1)]
    spellings = dict(base.spellings)
    old_ids = {base.ids[character.spelling]: character.old_ids for character in characters}
    runs = _runs(base, groups, tokens, scripts)
    for left, right in new_merges(runs, tokens, wanted, learn_from_words, byte_level):
        id = len(tokens)
        tokens.append(tokens[left] + tokens[right])
        old_ids[id] = old_ids.get(left, [left]) + old_ids.get(right, [right])
        text = tokens[id].decode(errors="ignore")
        if byte_level or len(text) > 1:
            spellings[id] = spellings[left] + spellings[right]
            yield NewToken(spellings[id], (spellings[left], spellings[right]), old_ids[id])
        elif text:  # Byte fallback spelled this character.
            spellings[id] = text
            yield NewToken(text, (), old_ids[id])


def _runs(
    base: Editable, groups: Groups, tokens: Sequence[bytes], scripts: Collection[str]
) -> list[list[list[int]]]:
    """Encode each group, and keep the runs of ids within which tokens may be merged."""

    @cache
    def runs_of(word: tuple[int, ...]) -> list[list[int]]:
        return [run for run in runs_in_scripts(list(word), tokens, scripts) if len(run) > 1]

    def words_of(text: str) -> Iterator[tuple[int, ...]]:
        for ids in base.as_hf.encode_pre_tokens(text):
            spaces = [at for at, id in enumerate(ids) if tokens[id].startswith(b" ")]
            for start, end in pairwise([0, *spaces, len(ids)]):
                yield ids[start:end]

    found = []
    for texts in groups:
        words = chain.from_iterable(map(words_of, texts))
        found.append([run for word in words for run in runs_of(word)])
    return found
