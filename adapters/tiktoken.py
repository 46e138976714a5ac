"""tiktoken: its named encodings, rank files, and the local trainer's merges run by it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar, cast

import tiktoken
import tiktoken.model

from harness.errors import InputError, RunError, UnavailableError, did_you_mean
from harness.measure.replay import last_split
from harness.protocol import Adapter, Limits, Options, Tokenizer
from harness.spec import Spec
from harness.text import require_unicode

from .common import files_like, one_file, unknown_id
from .local import LocalAdapter, limits_of, settings_of, train_model
from .openai_encodings import fetch_encoding, named_table
from .rank_file import EXPECTED, RankTable, pattern_text, read_table, table_of, write_table

_TRAINING_PATTERN = "cl100k"


class TiktokenTokenizer:
    unk_id: int | None = None

    def __init__(self, name: str, table: RankTable) -> None:
        self.name = name
        self.table = table
        self.special_tokens = table.special
        # n_vocab would count the unused ids too.
        self.vocab_size = len(table.ranks) + len(set(table.special.values()))

    @cached_property
    def _encoding(self) -> tiktoken.Encoding:
        """Built on first use: a table that is only saved or cut never needs it."""
        table = self.table
        return tiktoken.Encoding(
            self.name,
            pat_str=table.pattern,
            mergeable_ranks=table.ranks,
            special_tokens=table.special,
        )

    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        require_unicode(text)
        try:
            if allow_special:
                return self._encoding.encode(text, allowed_special="all")
            return self._encoding.encode_ordinary(text)
        except (KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException as error:  # A Rust panic is no Exception.
            raise RunError(
                f"tiktoken crashed ({error}), as it does on a run of about a million spaces. "
                "Shorten the run, or use another tokenizer."
            ) from error

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        # The library's batch call is slower than this on short texts.
        return [self.encode(text) for text in texts]

    def decode(self, ids: Sequence[int]) -> str:
        try:
            return self._encoding.decode(ids)
        except (KeyError, OverflowError):
            unknown = min(set(ids).difference(self.token_ids()))
            raise unknown_id(self.name, unknown, self.vocab_size) from None

    def token_bytes(self, id: int) -> bytes:
        try:
            return self._encoding.decode_single_token_bytes(id)
        except (KeyError, OverflowError):
            raise unknown_id(self.name, id, self.vocab_size) from None

    def token_ids(self) -> Iterable[int]:
        return {*self.table.ranks.values(), *self.table.special.values()}

    def pre_tokens(self, text: str) -> list[bytes] | None:
        import regex

        return [match[0].encode() for match in regex.finditer(self.table.pattern, text)]

    def merge_rank(self, left: bytes, right: bytes) -> int | None:
        return self.table.ranks.get(left + right)

    def merges(self) -> list[tuple[int, int, int]] | None:
        ranks = self.table.ranks
        found = []
        for token in sorted((token for token in ranks if len(token) > 1), key=ranks.__getitem__):
            parts = last_split([bytes([byte]) for byte in token], ranks)
            left, right = (ranks[part] for part in parts) if parts else (-1, -1)
            found.append((left, right, ranks[token]))
        return found

    def save(self, folder: str | Path) -> None:
        write_table(self.table, Path(folder))


class TiktokenAdapter(Adapter):
    summary = "the local trainer's merges, run by tiktoken; loads an encoding or a rank file"
    libraries = ("tiktoken",)
    train_options: ClassVar[Options] = {
        name: values for name, values in LocalAdapter.train_options.items() if name != "alphabet"
    }
    load_options: ClassVar[Options] = {"pattern": None}
    precedence = 30

    def names(self) -> Sequence[str]:
        return tiktoken.list_encoding_names()

    def recognises(self, path: Path) -> bool:
        return bool(files_like(path, "tiktoken"))

    def check(self, spec: Spec) -> None:
        if spec.trained:
            settings_of(spec, ())
        elif "pattern" in spec.options:
            pattern_text(spec.options["pattern"])
            if spec.source in self.names():
                raise InputError(f"{spec.source} has its own pattern. Leave pattern= out.")

    def remark(self, spec: Spec) -> str | None:
        if not spec.trained:
            return None
        return (
            "runs the local trainer's merges, learned under the "
            f"{spec.options.get('pattern', _TRAINING_PATTERN)} pattern: tiktoken has no trainer."
        )

    def fetch(self, spec: Spec) -> Spec:
        if self._is_named(spec):
            fetch_encoding(str(spec.source))
        return spec

    def load(self, spec: Spec) -> TiktokenTokenizer:
        source = str(spec.source)
        if self._is_named(spec):
            return TiktokenTokenizer(spec.text, named_table(source))
        path = one_file(source, "tiktoken", EXPECTED)
        table = read_table(path, spec.options.get("pattern"))
        try:
            tiktoken.Encoding(
                "", pat_str=table.pattern, mergeable_ranks={b"a": 0}, special_tokens={}
            )
        except ValueError as error:
            raise InputError(f"{path}: tiktoken refuses the pattern ({error}). Mend it.") from error
        return TiktokenTokenizer(spec.text, table)

    def _is_named(self, spec: Spec) -> bool:
        source = str(spec.source)
        if source in self.names():
            return True
        if Path(source).exists() or "/" in source or source.endswith(".tiktoken"):
            return False
        hint = did_you_mean(source, self.names())
        if encoding := tiktoken.model.MODEL_TO_ENCODING.get(source):
            hint = f" It is a model: use tiktoken:{encoding}, or `harness cost --model {source}`."
        raise UnavailableError(
            f"{source} is neither a file nor one of tiktoken's encodings "
            f"({', '.join(self.names())}).{hint}"
        )

    def source_for_model(self, model: str) -> tuple[str, bool] | None:
        try:
            encoding = tiktoken.encoding_name_for_model(model)
        except KeyError:
            return None
        return encoding, model in tiktoken.model.MODEL_TO_ENCODING

    def limits(self, spec: Spec, texts: Sequence[str], special: Sequence[str]) -> Limits:
        return limits_of(settings_of(spec, special), texts)

    def train(
        self, spec: Spec, texts: Sequence[str], vocab_size: int, special: Sequence[str]
    ) -> TiktokenTokenizer:
        settings = settings_of(spec, special, _TRAINING_PATTERN)
        return TiktokenTokenizer(
            spec.text, table_of(train_model(spec, texts, vocab_size, settings))
        )

    def can_cut(self, spec: Spec) -> bool:
        return True

    def cut(self, trained: Tokenizer, vocab_size: int) -> TiktokenTokenizer:
        table = cast(TiktokenTokenizer, trained).table
        ranks = {token: rank for token, rank in table.ranks.items() if rank < vocab_size}
        return TiktokenTokenizer(trained.name, RankTable(ranks, table.pattern, table.special))
