"""What the user says about their files."""

import codecs
from dataclasses import dataclass

from harness.errors import InputError, did_you_mean

UNITS = ("file", "paragraph", "line")
NORMAL_FORMS = ("nfc", "nfd", "nfkc", "nfkd")
INPUT_FORMATS = ("text", "jsonl", "json", "csv", "tsv", "parquet")
USUAL_ENCODINGS = ("utf-8", "utf-16", "cp949", "gb18030", "big5", "shift_jis", "cp1252")


@dataclass(frozen=True)
class Source:
    path: str
    """A file, a folder, a glob, or "-" for standard input."""
    language: str | None = None


@dataclass(frozen=True)
class ReadOptions:
    unit: str = "file"
    """What one document of a text file is."""
    field: str | None = None
    """Where the text is in a record: a name, or a dotted path."""
    encoding: str | None = None
    keep_newlines: bool = False
    normalize: str | None = None
    skip_bad: bool = False
    input_format: str | None = None
    """Overrides both the extension and the look of the content."""

    def __post_init__(self) -> None:
        self._settle("unit", UNITS)
        if self.normalize is not None:
            self._settle("normalize", NORMAL_FORMS)
        if self.input_format is not None:
            self._settle("input_format", INPUT_FORMATS)
        if self.field is not None and not self.field.strip():
            raise InputError("--field is empty. Name the field that holds the text.")
        if self.encoding is not None:
            _check_encoding(self.encoding)

    def _settle(self, option: str, choices: tuple[str, ...]) -> None:
        """Check one option, and keep it in lower case."""
        given = str(getattr(self, option))
        if given.lower() not in choices:
            raise InputError(
                f"--{option.replace('_', '-')} cannot be {given!r}. "
                f"Choose from {', '.join(choices)}.{did_you_mean(given, choices)}"
            )
        object.__setattr__(self, option, given.lower())


def _check_encoding(name: str) -> None:
    try:
        # Encoding a string also refuses codecs that are not for text, such as base64.
        "a".encode(name, "replace")
        codecs.getincrementaldecoder(name)
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding {name!r} is not a known text encoding. Usual ones are "
            f"{', '.join(USUAL_ENCODINGS)}.{did_you_mean(name, USUAL_ENCODINGS)}"
        ) from None
