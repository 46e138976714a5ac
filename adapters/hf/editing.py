"""Removing tokens from a tokenizer.json, and appending tokens to it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tokenizers

from .tokenizer import HfTokenizer


def keeping(base: HfTokenizer, kept_ids: Sequence[int]) -> HfTokenizer:
    """Keep only these tokens, and number them from 0."""
    definition = base.definition()
    model = definition["model"]
    new_ids = {old: new for new, old in enumerate(kept_ids)}
    if model["type"] == "Unigram":
        model["vocab"] = [piece for id, piece in enumerate(model["vocab"]) if id in new_ids]
        model["unk_id"] = new_ids.get(model["unk_id"])
    else:
        model["vocab"] = {text: new_ids[id] for text, id in model["vocab"].items() if id in new_ids}
    if model["type"] == "BPE":
        kept = set(model["vocab"])
        model["merges"] = [pair for pair in model["merges"] if kept >= {*pair, "".join(pair)}]
    definition["added_tokens"] = [
        added | {"id": new_ids[added["id"]]}
        for added in definition["added_tokens"]
        if added["id"] in new_ids
    ]
    for holder, at in framing_slots(definition):
        holder[at] = new_ids[holder[at]]
    return HfTokenizer.from_definition(base.name, definition)


def framing_slots(definition: dict[str, Any]) -> Iterator[tuple[list[Any], int]]:
    """Find each id that the post-processor puts around a text, as its list and its place there."""
    processor = definition["post_processor"] or {}
    for step in processor.get("processors", [processor]):
        for special in step.get("special_tokens", {}).values():
            for at in range(len(special["ids"])):
                yield special["ids"], at
        for role in ("cls", "sep"):
            if role in step:
                yield step[role], 1


def adding(
    base: HfTokenizer, new: Mapping[str, Sequence[str]], scores: Mapping[str, float]
) -> HfTokenizer:
    """Append tokens, each given with the two that it joins, or with none if it is a character.

    A Unigram model takes the `scores`, of old tokens as well as new ones.
    """
    definition = base.definition()
    model = definition["model"]
    # The library numbers an added token that is not in the vocabulary from the vocabulary's end,
    # so the new tokens would move it.
    added = {token["content"]: token["id"] for token in definition["added_tokens"]}
    if model["type"] == "Unigram":
        pieces = model["vocab"]
        lowest = min(score for _, score in pieces)
        pieces += [(text, lowest) for text, id in added.items() if id >= len(pieces)]
        pieces += [(text, lowest) for text in new]
        model["vocab"] = [(text, scores.get(text, score)) for text, score in pieces]
    else:
        model["vocab"] |= added
        first_id = max(model["vocab"].values()) + 1
        model["vocab"] |= {text: id for id, text in enumerate(new, first_id)}
        model["merges"] += [parts for parts in new.values() if parts]
    return HfTokenizer.from_definition(base.name, definition)


def starting_with(base: HfTokenizer, bos: str) -> HfTokenizer:
    """Have the library put the BOS before each text."""
    backend = tokenizers.Tokenizer.from_str(json.dumps(base.definition()))
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        single=[bos, "$A"],
        pair=[bos, "$A", f"{bos}:1", "$B:1"],
        special_tokens=[(bos, base.special_tokens[bos])],
    )
    return HfTokenizer(base.name, backend)
