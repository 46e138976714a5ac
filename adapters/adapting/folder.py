"""Writing the files of a changed tokenizer, and checking them in the real libraries."""

import json
from collections.abc import Sequence

from harness.base.files import scratch_folder, write_atomically
from harness.corpus.document import Document
from harness.errors import RunError
from harness.measure.exports import first_difference
from harness.protocol import Spec

from ..common import read_json
from ..hf.editing import starting_with
from ..model_config import tokens_named_in
from ..sentencepiece.tokenizer import SentencePieceTokenizer
from .configs import JSON_KINDS, TOKENIZER_CONFIG, Configs
from .editable import Editable


def checked_files(
    base: Spec, result: Editable, configs: Configs, checks: Sequence[Document]
) -> dict[str, bytes]:
    """Write the tokenizer with its configs, and load it in each library. Return the files.

    Raises:
        RunError: A library gives other ids for one of the documents in `checks`.
    """
    as_hf = result.as_hf
    config = configs[TOKENIZER_CONFIG]
    bos = tokens_named_in(config).get("bos_token", "")
    if base.kind not in JSON_KINDS and config["add_bos_token"] and bos in as_hf.special_tokens:
        as_hf = starting_with(as_hf, bos)
    kinds = list(JSON_KINDS)
    with scratch_folder() as folder:
        if isinstance(result.tokenizer, SentencePieceTokenizer):
            result.tokenizer.save(folder)
            kinds.append("sentencepiece")
        as_hf.save(folder)
        config = read_json(folder / TOKENIZER_CONFIG) | config
        if "vocab_size" in config:
            config["vocab_size"] = as_hf.vocab_size
        for name, content in (configs | {TOKENIZER_CONFIG: config}).items():
            write_atomically(folder / name, json.dumps(content, indent=2) + "\n")
        difference = first_difference(as_hf, folder, kinds, checks)
        if difference:
            advice = " Give -t the model's tokenizer.json." if "sentencepiece" in kinds else ""
            raise RunError(f"The new tokenizer gives {difference}, so nothing was saved.{advice}")
        return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}
