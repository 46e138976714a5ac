"""The page of `encode --corpus`."""

from harness.base.figures import whole
from harness.base.text import counted
from harness.commands.encode.result import EncodedCorpus
from harness.corpus.split import PARTS
from harness.output.blocks import Block, Page, Table, Text
from harness.output.result import page_of
from harness.study import ending


@page_of.register
def encode_page(result: EncodedCorpus) -> Page:
    """Say what was written, part by part."""
    rows = [
        [
            part,
            whole(len(files)),
            whole(sum(file.documents for file in files)),
            whole(sum(file.tokens for file in files)),
        ]
        for part in PARTS
        if (files := [file for file in result.files if file.part == part])
    ]
    tokens = counted(sum(file.tokens for file in result.files), "token")
    end = f"{result.eos} (id {result.eos_id})" if result.eos else "No token"
    body: list[Block] = [
        Text(f"Wrote {tokens} in {result.folder}, as little-endian {result.dtype}.", True),
        Text(f"{end} ends each document. shards.json lists the files."),
        Table("", ["part", "files", "documents", "tokens"], rows),
    ]
    records = [ending.scalars(file) for file in result.files]
    return Page(f"{result.corpus.name}, encoded", body, (), ending.ending(result), records)
