"""What any page takes from its rows. It imports nothing heavy, so `explain` starts fast."""

from collections.abc import Iterable
from typing import Protocol

from harness.output.blocks import Block, Bullets, Value


class MayFail(Protocol):
    @property
    def spec(self) -> str: ...
    @property
    def status(self) -> str: ...
    @property
    def error(self) -> str | None: ...


def failures(rows: Iterable[MayFail]) -> list[Block]:
    items = dict.fromkeys(f"{row.spec}: {row.status}. {row.error}" for row in rows if row.error)
    return [Bullets(list(items))] if items else []


def scalars(row: object) -> dict[str, Value]:
    return {k: v for k, v in vars(row).items() if v is None or isinstance(v, str | int | float)}
