"""How held-out text is tokenized before and after a change of vocabulary."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.corpus.document import ReadLog, Shard
from harness.corpus.survey import batches
from harness.protocol import BaseTokenizer
from harness.study.study import Study
from harness.workers.handle import Handle


@dataclass(frozen=True)
class TokenChange:
    """The tokens that one language's held-out text takes, before and after."""

    text: str
    """The part of the corpus, or the name of the aligned text."""
    language: str
    before: int
    after: int
    documents: int
    same_documents: int
    """How many documents have the same tokens as before, under whatever ids."""
    unks_before: int
    unks_after: int


def token_changes(study: Study, before: Handle, after: Handle) -> Iterator[TokenChange]:
    """Compare two tokenizers on the held-out part and on the aligned text, by language."""
    texts = {f"{study.dataset.summary.name}, {study.part}": study.dataset.parts[study.part]}
    aligned = study.aligned.summary
    if aligned:
        texts[f"{aligned.name} (aligned)"] = study.aligned.shards
    for name, shards in texts.items():
        sums = defaultdict[str, Counter[str]](Counter)
        for found in study.executor.map(_compare, shards, before, after):
            for language, figures in found.items():
                sums[language].update(figures)
        for language in sorted(sums):
            yield TokenChange(name, language, **sums[language])


def _compare(before: Handle, after: Handle, shard: Shard) -> dict[str, Counter[str]]:
    old = before.open(beside=after)
    new = after.open(beside=before)
    sums = defaultdict[str, Counter[str]](Counter)
    for batch in batches(shard.documents(ReadLog())):
        texts = [document.text for document in batch]
        encoded = zip(batch, old.encode_batch(texts), new.encode_batch(texts), strict=True)
        for document, old_ids, new_ids in encoded:
            sums[document.language].update(
                before=len(old_ids),
                after=len(new_ids),
                documents=1,
                same_documents=int(_tokens(old, old_ids) == _tokens(new, new_ids)),
                unks_before=sum(id == old.unk_id for id in old_ids),
                unks_after=sum(id == new.unk_id for id in new_ids),
            )
    return dict(sums)


def _tokens(tokenizer: BaseTokenizer, ids: Sequence[int]) -> list[bytes]:
    return list(map(tokenizer.token_bytes, ids))
