"""The table of input formats. To add one, write its module in `formats/` and list it here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InputFormat:
    """One kind of file that a corpus can be read from."""

    label: str
    """Its name in messages."""
    planner: str
    """`module:function` in `formats/`. It is imported on first use, so `--help` stays quick.

    The function takes a `Reading` and the `FileHead`, and returns the file's `FilePart`s, or an
    empty list if the file has no record.
    """
    extensions: tuple[str, ...] = ()
    magic: bytes | None = None
    """For a binary format: a pattern that matches the start of its files."""


INPUT_FORMATS = {
    "text": InputFormat("plain text", "plain_text:plan_text"),
    "jsonl": InputFormat(
        "JSON Lines", "json.lines:plan_json_lines", (".jsonl", ".ndjson", ".jsonlines", ".ldjson")
    ),
    "json": InputFormat("JSON", "json.lines:plan_json", (".json",)),
    "csv": InputFormat("CSV", "csv.reader:plan_csv", (".csv",)),
    "tsv": InputFormat("TSV", "csv.reader:plan_tsv", (".tsv", ".tab")),
    "parquet": InputFormat(
        "Parquet", "parquet:plan_parquet", (".parquet", ".pq"), rb"PAR1(?:\x15|[^\0]*+\0)"
    ),
    "arrow": InputFormat("Arrow", "arrow:plan_arrow", (".arrow", ".feather"), rb"ARROW1\0"),
}
"""By the name that `--input-format` takes."""


@dataclass(frozen=True)
class DocumentKind:
    """A kind of file whose text a library extracts. That text is then read as plain text."""

    magic: bytes
    """A pattern that matches the start of its files."""
    media_type: str = ""
    library: str = "xberg"
    has_sheets: bool = False


# A zip, or the older compound file, in which Office also keeps an encrypted document.
_PACKAGE = rb"PK\x03\x04|\xd0\xcf\x11\xe0"
_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
HTML_EXTENSIONS = (".html", ".htm", ".xhtml")
DOCUMENT_KINDS = {
    # xberg's own PDF reader can drop the spaces of Korean, and put lines out of order.
    ".pdf": DocumentKind(rb"\s*%PDF-\d", library="pypdfium2"),
    ".docx": DocumentKind(_PACKAGE, f"{_OFFICE}.wordprocessingml.document"),
    ".pptx": DocumentKind(_PACKAGE, f"{_OFFICE}.presentationml.presentation"),
    ".xlsx": DocumentKind(_PACKAGE, f"{_OFFICE}.spreadsheetml.sheet", has_sheets=True),
    ".odt": DocumentKind(_PACKAGE, f"{_OPEN_DOCUMENT}.text"),
    ".ods": DocumentKind(_PACKAGE, f"{_OPEN_DOCUMENT}.spreadsheet", has_sheets=True),
    # Its RTF reader splits a word where the formatting changes, and drops emoji.
    ".rtf": DocumentKind(rb"\{\\rtf1", library="striprtf"),
    ".epub": DocumentKind(_PACKAGE, "application/epub+zip"),
    ".hwp": DocumentKind(_PACKAGE, library="python-hwpx"),
    ".hwpx": DocumentKind(_PACKAGE, library="python-hwpx"),
    ".html": DocumentKind(rb"(?i)\W*(?:doctype )?html[ >]", library="html-text"),
}
"""By extension."""
# Shows, templates and files with macros hold their text as the usual kind does.
_VARIANTS = {
    ".docx": (".docm", ".dotx", ".dotm"),
    ".pptx": (".ppsx", ".pptm", ".ppsm", ".potx", ".potm"),
    ".xlsx": (".xlsm", ".xltx", ".xltm"),
    ".odt": (".ott",),
    ".ods": (".ots",),
}
DOCUMENT_KINDS |= {name: DOCUMENT_KINDS[usual] for usual in _VARIANTS for name in _VARIANTS[usual]}
