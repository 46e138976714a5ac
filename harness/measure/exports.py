"""Checking that a tokenizer which was written to a folder is still the same tokenizer."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from harness.catalog.kinds import load_spec
from harness.corpus.document import Document
from harness.protocol import BaseTokenizer, Spec


def first_difference(
    ours: BaseTokenizer, folder: Path, kinds: Iterable[str], documents: Sequence[Document]
) -> str | None:
    """Load the folder as each kind, and say what the first that differs from `ours` gives."""
    texts = [document.text for document in documents]
    expected = ours.encode_batch(texts)
    special = {id: ours.token_bytes(id) for id in ours.special_tokens.values()}
    for kind in kinds:
        theirs = load_spec(Spec(kind, kind, str(folder)))
        found = theirs.encode_batch(texts)
        for document, our_ids, their_ids in zip(documents, expected, found, strict=True):
            if our_ids != their_ids:
                return f"other ids in {kind} for {document.path}, line {document.line}"
        if theirs.vocab_size != ours.vocab_size:
            return f"{theirs.vocab_size:,} tokens in {kind}, and not {ours.vocab_size:,}"
        if {id: theirs.token_bytes(id) for id in special} != special:
            return f"other special tokens in {kind}"
        if ours.framing() and theirs.framing() not in (None, ours.framing()):
            return f"other tokens around each text in {kind}"
    return None
