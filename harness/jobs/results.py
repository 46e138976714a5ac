"""What all results share. Field names are the JSON's."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from harness.corpus.document import Skipped

SCHEMA_VERSION = 1
_NUMBER_LIST = re.compile(r"\[\n[-\d.e,\s]+\]")
# json leaves these raw; a terminal would obey some, and a surrogate cannot be written at all.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def json_text(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False)
    text = _NUMBER_LIST.sub(lambda numbers: "".join(numbers[0].split()), text)
    return _UNSAFE.sub(lambda character: f"\\u{ord(character[0]):04x}", text) + "\n"


@dataclass(frozen=True, kw_only=True)
class Result:
    schema: int = SCHEMA_VERSION
    kind: str = ""

    @property
    def exit_code(self) -> int:
        return 0

    def to_dict(self) -> dict[str, Any]:
        content: dict[str, Any] = json.loads(self.to_json())
        return content

    def to_json(self) -> str:
        return json_text(asdict(self))

    def render(self, format: str = "table", details: bool = False) -> str:
        """As table, markdown, json, csv, latex or html."""
        from harness.render.formats import render

        return render(self, format, details)

    def save(self, folder: str | os.PathLike[str], force: bool = False) -> list[Path]:
        """Write report.md, report.json, report.html and the charts."""
        from harness.render.folder import write_report

        return write_report(self, Path(folder), force)

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        from harness.render.formats import notebook_html

        return notebook_html(self)


@dataclass(frozen=True)
class CorpusSummary:
    name: str
    hash: str
    documents: Mapping[str, int]
    languages: Mapping[str, int]
    guessed_languages: tuple[str, ...]
    unit: str | None
    skipped: tuple[Skipped, ...]
    bad_records: int
    credits: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class CorpusResult(Result):
    """A result measured on a corpus, with what it takes to repeat it."""

    signature: str
    command: str
    settings: Mapping[str, Any]
    versions: Mapping[str, str]
    corpus: CorpusSummary
    notes: tuple[str, ...]
    complete: bool
    """False if something that the user named could not be had or run."""

    @property
    def exit_code(self) -> int:
        return 0 if self.complete else 3
