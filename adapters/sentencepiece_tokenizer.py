"""A SentencePiece model behind the Tokenizer protocol."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import sentencepiece
from sentencepiece import sentencepiece_model_pb2 as schema

from harness.files import write_atomically
from harness.measure.replay import last_split
from harness.run.threads import thread_count
from harness.text import require_unicode, split_at_special

from .common import check_ids

_NORMAL = schema.ModelProto.SentencePiece.NORMAL


class SentencePieceTokenizer:
    def __init__(self, name: str, model: bytes) -> None:
        self.name = name
        self._model = model
        self._processor = sentencepiece.SentencePieceProcessor()
        self._processor.load_from_serialized_proto(model)
        self.vocab_size = int(self._processor.get_piece_size())
        self.unk_id: int | None = self._processor.unk_id()

    def definition(self) -> Any:
        return schema.ModelProto.FromString(self._model)

    @cached_property
    def special_tokens(self) -> dict[str, int]:
        ids = filter(self._processor.is_control, range(self.vocab_size))
        return {self._processor.id_to_piece(id): id for id in ids}

    @cached_property
    def _special_ids(self) -> frozenset[int]:
        return frozenset(self.special_tokens.values())

    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        require_unicode(text)
        special = self.special_tokens if allow_special else {}
        ids: list[int] = []
        for at, piece in enumerate(split_at_special(text, special)):
            ids += [special[piece]] if at % 2 else self._processor.encode(piece)
        return ids

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        texts = list(texts)
        for text in texts:
            require_unicode(text)
        return list(self._processor.encode(texts, num_threads=thread_count())) if texts else []

    def decode(self, ids: Sequence[int]) -> str:
        check_ids(self.name, ids, self.vocab_size)
        if self._special_ids.isdisjoint(ids):
            return str(self._processor.decode(list(ids))) if len(ids) else ""
        # The library would delete them.
        text = ""
        for special, run in groupby(ids, self._special_ids.__contains__):
            if special:
                text += "".join(map(self.token_label, run))
            else:
                # After a stand-in token, a leading space is not taken for the dummy prefix.
                before = [self._processor.unk_id()] * bool(text)
                text += self.decode([*before, *run])[len(self.decode(before)) :]
        return text

    def token_label(self, id: int) -> str:
        check_ids(self.name, [id], self.vocab_size)
        return str(self._processor.id_to_piece(int(id)))

    def token_bytes(self, id: int) -> bytes:
        piece = self.token_label(id)
        if self._processor.is_byte(int(id)):
            return bytes.fromhex(piece[3:5])
        return piece.replace("▁", " ").encode()

    def offsets(self, text: str) -> list[tuple[int, int]]:
        return list(self._processor.encode_as_offset_mapping(text)["offsets"])

    def normalize(self, text: str) -> str:
        return str(self._processor.normalize(text)).replace("▁", " ")

    def _merged(self) -> dict[str, int] | None:
        """A BPE's pieces of several characters, in the order learned, with their ids."""
        definition = self.definition()
        if definition.trainer_spec.model_type != schema.TrainerSpec.BPE:
            return None
        pieces = enumerate(definition.pieces)
        return {p.piece: id for id, p in pieces if p.type == _NORMAL and len(p.piece) > 1}

    def merges(self) -> list[tuple[int, int, int]] | None:
        if (merged := self._merged()) is None:
            return None
        found = []
        for piece, id in merged.items():
            parts = last_split(list(piece), merged)
            left, right = map(self._processor.piece_to_id, parts) if parts else (-1, -1)
            found.append((left, right, id))
        return found

    def size_without_filler(self, texts: Sequence[str]) -> int | None:
        if (merged := self._merged()) is None:
            return None
        used = set[int]().union(*self.encode_batch(texts))
        ranks = (rank for rank, id in enumerate(merged.values(), 1) if id in used)
        return self.vocab_size - len(merged) + max(ranks, default=0)

    def cut(self, vocab_size: int) -> "SentencePieceTokenizer":
        """Single characters come last and must all stay, so the cut is made in the middle."""
        definition = self.definition()
        pieces = definition.pieces
        first = next(id for id, piece in enumerate(pieces) if piece.type == _NORMAL)
        end = len(pieces)
        while end > first and len(pieces[end - 1].piece) == 1:
            end -= 1
        del pieces[max(first, end - (len(pieces) - vocab_size)) : end]
        for rank, piece in enumerate(pieces[first:]):
            piece.score = -float(rank)
        definition.trainer_spec.vocab_size = vocab_size
        return SentencePieceTokenizer(self.name, definition.SerializeToString())

    def keeping_unseen_spaces(self) -> "SentencePieceTokenizer":
        """Trained on text with no space, a model would spell each space as the bytes of ▁."""
        if self._processor.piece_to_id("▁") != self.unk_id:
            return self
        definition = self.definition()
        definition.normalizer_spec.escape_whitespaces = False
        return SentencePieceTokenizer(self.name, definition.SerializeToString())

    def save(self, folder: str | Path) -> None:
        write_atomically(Path(folder, "tokenizer.model"), self._model)
        lines = (f"{piece.piece}\t{piece.score:g}\n" for piece in self.definition().pieces)
        write_atomically(Path(folder, "tokenizer.vocab"), "".join(lines))
