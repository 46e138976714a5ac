"""Whether llama.cpp will give the ids of a tokenizer that is saved, and under which name."""

from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name

from harness.corpus.document import Document
from harness.workers.handle import Handle

_SENTENCEPIECE = "default"


@dataclass(frozen=True)
class LlamaCpp:
    """What llama.cpp's rules made of the held-out texts."""

    pre: str | None
    """The pre-tokenizer that gave the same ids, or None if none did."""
    normalizes: bool
    """Whether the tokenizer normalises text, which llama.cpp does not."""

    @property
    def advice(self) -> str:
        """What was found, and what to do."""
        if self.pre is None:
            return (
                "No llama.cpp pre-tokenizer that is known here gives the same ids on the held-out "
                "texts. To run a model there, train a plain BPE with a named pattern."
            )
        advice = "llama.cpp gives the same ids on the held-out texts"
        if self.pre != _SENTENCEPIECE:
            advice += (
                f" with the pre-tokenizer {self.pre}. Set that name in its converter, which "
                "otherwise refuses the tokenizer or may choose another"
            )
        caveat = " It does not normalise text, so do that first." if self.normalizes else ""
        return f"{advice}.{caveat}"


def tried_as_gguf(handle: Handle, documents: Sequence[Document]) -> LlamaCpp:
    """Encode the documents as llama.cpp would, under each of its pre-tokenizers."""
    tokenizer = handle.open()
    texts = [document.text for document in documents]
    llama_cpp_pre = resolve_name("harness.adapters.gguf.conversion:llama_cpp_pre")
    pre = llama_cpp_pre(tokenizer, texts)
    return LlamaCpp(pre, tokenizer.pipeline().get("normalize", "none") != "none")
