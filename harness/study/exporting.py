"""Exports in other libraries' formats, each checked in the real library before it is kept."""

from collections.abc import Sequence
from itertools import islice
from typing import cast

from harness.base.files import scratch_folder
from harness.catalog.kinds import adapter
from harness.corpus.document import Document, ReadLog
from harness.corpus.named import named_documents
from harness.errors import RunError
from harness.protocol import Exports, HasSpecial, Spec
from harness.study.dataset import Dataset
from harness.study.roles import Roles, check_roles, write_roles
from harness.workers.cache import Files, read_folder
from harness.workers.handle import Handle

_MOST_CHECKED_DOCUMENTS = 5000
# Where patterns and regex engines tend to disagree.
_AWKWARD_TEXT = "I'LL pay 1234567 won't  \n\n  x \r\n\ty/z.\n/ é e\u0301 猫 😀 \u3000 "


def held_out(dataset: Dataset) -> list[Document]:
    """Choose the texts that exports are checked on: val, or else the sample."""
    val = (d for shard in dataset.parts.get("val", ()) for d in shard.documents(ReadLog()))
    documents = list(islice(val, _MOST_CHECKED_DOCUMENTS)) or named_documents("sample")
    return [*documents, Document(_AWKWARD_TEXT, "und", "the built-in awkward text")]


def checked_export(
    handle: Handle, format: str, documents: Sequence[Document], roles: Roles | None = None
) -> Files:
    """Export a tokenizer, and return the files. `roles` go into the `hf` format.

    Raises:
        RunError: A library gives other ids for one of the documents, or a role does not work.
    """
    trained, texts = handle.open(), [document.text for document in documents]
    expected, roles = trained.encode_batch(texts), roles if format == "hf" else None
    with scratch_folder(handle.scratch) as folder:
        kinds = cast(Exports, adapter(handle.spec.kind)).export(trained, format, folder)
        if roles:
            write_roles(roles, folder)
        for kind in kinds:
            loaded = adapter(kind).load(Spec(kind, kind, str(folder)))
            for document, ours, theirs in zip(
                documents, expected, loaded.encode_batch(texts), strict=True
            ):
                if ours != theirs:
                    implying = ", and give no roles such as --eos" if roles else ""
                    raise RunError(
                        f"The {format} export gives other ids in {kind} for {document.path}, line "
                        f"{document.line}, so nothing was saved. Leave {format} out of "
                        f"--export{implying}."
                    )
        if roles:
            check_roles(roles, cast(HasSpecial, trained), folder)
        return read_folder(folder)
