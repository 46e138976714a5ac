"""A SentencePiece model behind the Tokenizer protocol."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import filterfalse, groupby
from pathlib import Path
from typing import Any

import sentencepiece
from sentencepiece import sentencepiece_model_pb2 as schema

from harness.abilities import Engine
from harness.base.files import write_atomically
from harness.base.text import require_unicode, split_at_special
from harness.base.threads import thread_count
from harness.bpe.replay import last_split
from harness.errors import InputError
from harness.protocol import BaseTokenizer

from ..common import check_ids, checked_batch, unknown_id

_NORMAL = schema.ModelProto.SentencePiece.NORMAL
_CONTROL = schema.ModelProto.SentencePiece.CONTROL
_IRREPLACEABLE = (schema.ModelProto.SentencePiece.UNKNOWN, schema.ModelProto.SentencePiece.BYTE)


class SentencePieceTokenizer(BaseTokenizer):
    """Runs a SentencePiece model, given as the bytes of its `.model` file."""

    def __init__(self, name: str, model: bytes) -> None:
        self.name = name
        self._model = model
        self._processor = sentencepiece.SentencePieceProcessor()
        self._processor.load_from_serialized_proto(model)
        self.vocab_size = int(self._processor.get_piece_size())
        self.unk_id = self._processor.unk_id()
        self._ordinary_ids: set[int] = set()

    def definition(self) -> Any:
        """Return a copy of the model as a protobuf message."""
        return schema.ModelProto.FromString(self._model)

    @cached_property
    def special_tokens(self) -> Mapping[str, int]:  # type: ignore[override]
        pieces = enumerate(self.definition().pieces)
        return {piece.piece: id for id, piece in pieces if piece.type == _CONTROL}

    def _all_ordinary(self, ids: Sequence[int]) -> bool:
        """Check the ids, and tell whether none is special. Each id is looked up only once."""
        if not self._ordinary_ids.issuperset(ids):
            check_ids(self.name, ids, self.vocab_size)
            new = map(int, set(ids) - self._ordinary_ids)
            self._ordinary_ids.update(filterfalse(self._processor.is_control, new))
        return self._ordinary_ids.issuperset(ids)

    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        require_unicode(text)
        special = self.special_tokens if allow_special else {}
        ids: list[int] = []
        for at, piece in enumerate(split_at_special(text, special)):
            is_special = at % 2 == 1
            if is_special:
                ids.append(special[piece])
            else:
                ids += self._processor.encode(piece)
        return ids

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        texts = checked_batch(texts)
        return list(self._processor.encode(texts, num_threads=thread_count())) if texts else []

    def engine(self) -> Engine | None:
        from ..engines import engine_for_pieces

        return engine_for_pieces(self._model, self.definition)

    def decode(self, ids: Sequence[int]) -> str:
        if self._all_ordinary(ids):
            return str(self._processor.decode(list(ids))) if len(ids) else ""
        # The library decodes special tokens to nothing, so they are spelled out here.
        text = ""
        for ordinary, run in groupby(ids, self._ordinary_ids.__contains__):
            if not ordinary:
                text += "".join(map(self.token_label, run))
            else:
                # The library strips a space at the start. A token put before the run prevents that.
                before = [self._processor.unk_id()] if text else []
                decoded = self.decode([*before, *run])
                text += decoded[len(self.decode(before)) :]
        return text

    def token_label(self, id: int) -> str:
        if not 0 <= id < self.vocab_size:
            raise unknown_id(self.name, id, self.vocab_size)
        return str(self._processor.id_to_piece(int(id)))

    def token_bytes(self, id: int) -> bytes:
        piece = self.token_label(id)
        if piece.startswith("<0x") and self._processor.is_byte(int(id)):
            return bytes.fromhex(piece[3:5])
        return piece.replace("▁", " ").encode()

    def offsets(self, text: str) -> list[tuple[int, int]]:
        return list(self._processor.encode_as_offset_mapping(text)["offsets"])

    def normalize(self, text: str) -> str:
        return str(self._processor.normalize(text)).replace("▁", " ")

    def pipeline(self) -> Mapping[str, str]:
        rules = self.definition().normalizer_spec
        steps = [rules.name] if rules.precompiled_charsmap else []
        if rules.remove_extra_whitespaces:
            steps.append("remove_extra_whitespaces")
        if rules.add_dummy_prefix:
            steps.append("add_dummy_prefix")
        return {"pattern": "none", "normalize": ", then ".join(steps) or "none"}

    def _merged_pieces(self) -> dict[str, int] | None:
        """A BPE's pieces of several characters, in the order learned, with their ids."""
        definition = self.definition()
        if definition.trainer_spec.model_type != schema.TrainerSpec.BPE:
            return None
        return {
            piece.piece: id
            for id, piece in enumerate(definition.pieces)
            if piece.type == _NORMAL and len(piece.piece) > 1
        }

    def merges(self) -> list[tuple[int, int, int]] | None:
        merged = self._merged_pieces()
        if merged is None:
            return None
        found = []
        for piece, id in merged.items():
            parts = last_split(list(piece), merged)
            left, right = map(self._processor.piece_to_id, parts) if parts else (-1, -1)
            found.append((left, right, id))
        return found

    def size_without_filler(self, texts: Sequence[str]) -> int | None:
        merged = self._merged_pieces()
        if merged is None:
            return None
        used = set[int]().union(*self.encode_batch(texts))
        ranks = (rank for rank, id in enumerate(merged.values(), 1) if id in used)
        return self.vocab_size - len(merged) + max(ranks, default=0)

    def shrink(self, vocab_size: int) -> "SentencePieceTokenizer":
        """Shrink a BPE model by dropping the merges that were learned last.

        The single characters come after the merges and must all stay, so the middle is removed.
        """
        definition = self.definition()
        pieces = definition.pieces
        first = next(id for id, piece in enumerate(pieces) if piece.type == _NORMAL)
        end = len(pieces)
        while end > first and len(pieces[end - 1].piece) == 1:
            end -= 1
        excess = len(pieces) - vocab_size
        del pieces[max(first, end - excess) : end]
        for rank, piece in enumerate(pieces[first:]):
            piece.score = -float(rank)
        definition.trainer_spec.vocab_size = vocab_size
        return SentencePieceTokenizer(self.name, definition.SerializeToString())

    def with_added(self, added: Mapping[int, Mapping[str, Any]]) -> "SentencePieceTokenizer":
        """Return a model that has a config's tokens too. One with a piece's id takes its place."""
        definition = self.definition()
        pieces = definition.pieces
        ids = {piece.piece: id for id, piece in enumerate(pieces)}
        spellings = {id: token["content"].replace(" ", "▁") for id, token in added.items()}
        missing = {id: spelling for id, spelling in spellings.items() if spelling not in ids}
        if len(set(missing.values())) < len(missing):
            raise InputError("the configs add one token under two ids. Remove one.")
        # Models such as XLM-R number all pieces in their own way, so their ids mean nothing here.
        if not missing or any(ids.get(spelling, id) != id for id, spelling in spellings.items()):
            return self
        for id, spelling in missing.items():
            if id == len(pieces):
                pieces.add()
            if not spelling or not 0 <= id < len(pieces) or pieces[id].type in _IRREPLACEABLE:
                raise InputError(
                    f"the configs give the added token {spelling!r} the id {id}, which does not "
                    f"fit a model of {self.vocab_size:,} tokens. Use the files of one model."
                )
            piece = pieces[id]
            piece.piece = spelling
            piece.type = piece.CONTROL if added[id].get("special") else piece.USER_DEFINED
        return SentencePieceTokenizer(self.name, definition.SerializeToString())

    def with_spaces_kept(self) -> "SentencePieceTokenizer":
        """Return a model whose spaces survive decoding, even if its training text had none.

        Such a model has no piece `▁`, so it would encode a space as the three bytes of `▁`.
        """
        if self._processor.piece_to_id("▁") != self.unk_id:
            return self
        definition = self.definition()
        definition.normalizer_spec.escape_whitespaces = False
        return SentencePieceTokenizer(self.name, definition.SerializeToString())

    def save(self, folder: str | Path) -> None:
        write_atomically(Path(folder, "tokenizer.model"), self._model)
        lines = (f"{piece.piece}\t{piece.score:g}\n" for piece in self.definition().pieces)
        write_atomically(Path(folder, "tokenizer.vocab"), "".join(lines))
