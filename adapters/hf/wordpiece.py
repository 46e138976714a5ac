"""A WordPiece model in BERT's one file, `vocab.txt`."""

from pathlib import Path
from typing import Any

import tokenizers

from harness.errors import InputError

from ..common import optional_json, read_file
from ..model_config import names_tokenizer_class

FILE_NAME = "vocab.txt"


def wordpiece_file(path: Path) -> Path | None:
    """Return the vocab.txt that was named, or that of a folder with nothing better to load."""
    if not path.is_dir():
        return path if path.name == FILE_NAME and path.is_file() else None
    if (path / "tokenizer.json").exists() or not (path / FILE_NAME).is_file():
        return None
    return None if names_tokenizer_class(path) else path / FILE_NAME


def read_wordpiece(path: Path) -> Any:
    """Build a `tokenizers.Tokenizer` with BERT's pipeline, and the settings beside the file."""
    config = optional_json(path.with_name("tokenizer_config.json"))
    try:
        text = read_file(path).decode("utf-8-sig").removesuffix("\n")
        vocabulary = {line.rstrip(): id for id, line in enumerate(text.split("\n"))}
        if "[UNK]" not in vocabulary:
            raise ValueError("it has no [UNK]")
        # A model that lowers the case of its text learns no word with a capital.
        is_cased = any(token.isalpha() and token != token.lower() for token in vocabulary)
        bert = tokenizers.BertWordPieceTokenizer(
            vocabulary,
            lowercase=config.get("do_lower_case", not is_cased),
            strip_accents=config.get("strip_accents"),
            handle_chinese_chars=config.get("tokenize_chinese_chars", True),
        )
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not a WordPiece vocabulary like BERT's ({error}). Copy the model's "
            "tokenizer.json beside it."
        ) from error
    return tokenizers.Tokenizer.from_str(bert.to_str())
