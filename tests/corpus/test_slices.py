from itertools import pairwise

from harness.corpus.document import Document, MemoryShard, ReadLog
from harness.corpus.slices import slices


def test_slices_give_every_document_in_order_and_keep_conversations_whole():
    documents = [
        Document(f"{line} " * 500, "en", "a", line, conversation=("a", line // 7, 0))
        for line in range(400)
    ]
    parts = [list(part.documents(ReadLog())) for part in slices(MemoryShard.of(documents))]
    filled = [part for part in parts if part]
    assert len(filled) > 5
    assert [document for part in parts for document in part] == documents
    assert all(a[-1].conversation != b[0].conversation for a, b in pairwise(filled))
