"""Removing the tokens that a corpus's languages do not need."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from harness.bpe.methods.trimming import by_usefulness, is_in_scripts
from harness.bpe.replay import replay
from harness.corpus.document import Document
from harness.errors import InputError, RunError, SizeError
from harness.protocol import Spec, Tokenizer

from ..hf.editing import framing_slots
from .configs import TOKENIZER_CONFIG, Configs, inherited_configs, named_ids, renumbered
from .editable import Editable, editable
from .folder import checked_files

KEPT_IDS_NAME = "kept_ids.json"
_TEXTS_A_BATCH = 1000
# Gemma has 6,242 of these, which would be a tenth of 64,000 tokens.
_PLACEHOLDER = re.compile(r"<unused\d+>")


def trimmed(
    texts: Sequence[str],
    scripts: Sequence[str],
    vocab_size: int | None,
    spec: Spec,
    checks: Sequence[Document],
    tokenizer: Tokenizer,
) -> tuple[dict[str, bytes], list[int]]:
    """Trim what `spec` names to the scripts, or else to a size. Return the files and kept ids."""
    base = editable(tokenizer, checks)
    configs = inherited_configs(spec, base)
    kept = _kept(base, _required(base, configs), _uses(base, texts), scripts, vocab_size)
    if len(kept) == len(base.tokens):
        raise InputError(
            f"There is nothing to trim: these scripts need every token of {spec.text}. Name fewer "
            "with --script, or give --vocab-size."
        )
    kept_ids = sorted(kept)
    result = base.keeping(kept_ids)
    _require_same_text(base.tokenizer, result.tokenizer, checks)
    configs = {name: renumbered(config, kept_ids) for name, config in configs.items()}
    files = checked_files(spec, result, configs, checks)
    files[KEPT_IDS_NAME] = f"{json.dumps({'version': 1, 'kept_ids': kept_ids})}\n".encode()
    return files, kept_ids


def _kept(
    base: Editable,
    required: Iterable[int],
    uses: Counter[int],
    scripts: Collection[str],
    vocab_size: int | None,
) -> set[int]:
    with_parts = _parts_finder(base)
    kept = {part for id in required for part in with_parts(id)}
    if not vocab_size:
        for id, token in base.tokens.items():
            if id in uses or is_in_scripts(token, scripts):
                kept |= with_parts(id)
        return kept
    _require_possible(base, vocab_size, least=len(kept))
    for id in by_usefulness(_likeliest_first(base), uses, scripts):
        if len(kept) == vocab_size:
            break
        missing = with_parts(id) - kept
        if len(kept) + len(missing) <= vocab_size:
            kept |= missing
    return kept


def _required(base: Editable, configs: Configs) -> set[int]:
    """Find the tokens that have a role, and those without which some text would be lost."""
    required = set(named_ids(configs, base))
    template = str(configs[TOKENIZER_CONFIG].get("chat_template"))
    for added in base.definition["added_tokens"]:
        text = added["content"]
        if added["special"] or text in template or not _PLACEHOLDER.fullmatch(text):
            required.add(added["id"])
    required |= {holder[at] for holder, at in framing_slots(base.definition)}
    required |= {id for id, token in base.tokens.items() if len(token) == 1}
    if base.as_hf.unk_id is not None:
        required.add(base.as_hf.unk_id)
    if not base.has_bytes:
        required.update(_alphabet(base))
    return required


def _alphabet(base: Editable) -> Iterator[int]:
    """List the tokens of one character, and those that hold a character with no such token."""
    prefix = base.model.get("continuing_subword_prefix") or ""
    characters = {text for text in base.ids if len(text) == 1 and prefix + text in base.ids}
    for spelling, id in base.ids.items():
        text = spelling.removeprefix(prefix)
        if len(text) <= 1 or not characters.issuperset(text):
            yield id


def _parts_finder(base: Editable) -> Callable[[int], set[int]]:
    """Make the function that gives a token with those that a BPE merges on the way to it."""
    if base.model["type"] != "BPE":
        return lambda id: {id}
    ranks = {(left, right): rank for rank, (left, right) in enumerate(base.model["merges"])}
    unmerged = {added["id"] for added in base.definition["added_tokens"]}

    def with_parts(id: int) -> set[int]:
        if id in unmerged or len(base.tokens[id]) == 1:
            return {id}
        symbols = list(base.spellings[id])
        found = {id}
        for left, right, _ in replay(symbols, lambda left, right: ranks.get((left, right))):
            found.update((base.ids[left], base.ids[right]))
        return found

    return with_parts


def _uses(base: Editable, texts: Sequence[str]) -> Counter[int]:
    uses = Counter[int]()
    for start in range(0, len(texts), _TEXTS_A_BATCH):
        for ids in base.tokenizer.encode_batch(texts[start : start + _TEXTS_A_BATCH]):
            uses.update(ids)
    return uses


def _likeliest_first(base: Editable) -> dict[int, bytes]:
    """Order the tokens as the model's own train text did: by score, or else by id."""
    if base.model["type"] != "Unigram":
        return base.tokens
    scores = [score for _, score in base.model["vocab"]]
    ids = sorted(range(len(scores)), key=lambda id: -scores[id])
    return {id: base.tokens[id] for id in ids}


def _require_possible(base: Editable, vocab_size: int, least: int) -> None:
    name = base.tokenizer.name
    if vocab_size < least:
        raise SizeError(
            f"{name} needs at least {least:,} tokens, to keep its special and added tokens and to "
            "lose no more text. Raise --vocab-size."
        )
    if vocab_size >= len(base.tokens):
        raise InputError(f"{name} has only {len(base.tokens):,} tokens. Give a lower --vocab-size.")


def _require_same_text(before: Tokenizer, after: Tokenizer, checks: Iterable[Document]) -> None:
    for document in checks:
        old_text = before.decode(before.encode(document.text))
        if after.decode(after.encode(document.text)) != old_text:
            raise RunError(
                f"Once trimmed, {before.name} loses more of {document.path}, line "
                f"{document.line}, so nothing was saved. Keep more with --script or --vocab-size."
            )
