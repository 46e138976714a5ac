"""What all readers share: checking and normalising text, and keeping the log."""

import unicodedata
from typing import Literal, cast

from harness.corpus.document import ReadLog
from harness.corpus.read.decomposed import high_bytes, is_decomposed, may_be_decomposed
from harness.corpus.read.encoding import Encoding
from harness.corpus.read.find import FoundFile
from harness.corpus.read.language import guess_language
from harness.corpus.read.options import ReadOptions
from harness.corpus.read.stream import WHOLE, Span, TextStream
from harness.errors import InputError

NEWLINES_NOTE = "CRLF and CR line ends were read as LF; --keep-newlines keeps them"
DECOMPOSED_NOTE = (
    "Warning: decomposed text (Hangul as separate jamo, or accents apart from their letters) "
    "is counted as it is, and can cost ten times the tokens; --normalize nfc composes it"
)
EMPTY_NOTE = "Empty texts are not counted as documents"
BAD_RECORDS_NOTE = "Bad records were skipped"
SKIP_BAD_HINT = " --skip-bad goes on without such records, and counts them."

_NormalForm = Literal["NFC", "NFD", "NFKC", "NFKD"]


class BadRecordError(Exception):
    """A record that cannot be read. The message is a clause; its reader knows the place."""


class Reading:
    """One pass over one file, or over a span of it."""

    def __init__(
        self, file: FoundFile, options: ReadOptions, log: ReadLog, span: Span = WHOLE
    ) -> None:
        self.file, self.options, self.log, self.span = file, options, log, span
        self.counts_in = "line"
        self._form = cast(_NormalForm | None, options.normalize and options.normalize.upper())
        self._noted: set[str] = set()

    def unlogged(self) -> "Reading":
        """For a look ahead, whose findings the real pass will make again."""
        return Reading(self.file, self.options, ReadLog(), self.span)

    def stream(self, encoding: Encoding, of_records: bool = False) -> TextStream:
        return TextStream(
            self.file,
            encoding,
            self.span,
            keep_newlines=self.options.keep_newlines,
            mark_bad_bytes=of_records and self.options.skip_bad,
            way_out=SKIP_BAD_HINT if of_records and not self.options.skip_bad else "",
        )

    def finished(self, text: str) -> str:
        """`text` as it is measured."""
        if text.isascii():
            return text
        try:
            blocks = high_bytes(text)
        except UnicodeEncodeError as error:
            raise BadRecordError(
                f"the text holds a lone surrogate (U+{ord(text[error.start]):04X}), "
                "which is half of a character and cannot be tokenized"
            ) from None
        if self._form:
            normal = unicodedata.normalize(self._form, text)
            if normal != text:
                self.note(f"--normalize {self.options.normalize} changed the text")
            return normal
        if (
            may_be_decomposed(text, blocks)
            and DECOMPOSED_NOTE not in self._noted
            and is_decomposed(text)
        ):
            self.note(DECOMPOSED_NOTE)
        return text

    def language(self, text: str, stated: str | None = None) -> tuple[str, bool]:
        """The language, and whether it is a guess."""
        known = self.file.language or stated
        return (known, False) if known else (guess_language(text), True)

    def note(self, message: str) -> None:
        """Say something of this file, once."""
        if message in self._noted:
            return
        self._noted.add(message)
        if self.span.is_whole:
            self.log.note(message, self.file.name)
        else:
            # A span cannot know whether another has said it too, so it names the file but
            # counts nothing, under a wording of its own that spoils no other total.
            self.log.note(f"{message}. Seen in a large file", self.file.name, count=0)

    def note_at(self, message: str, line: int) -> None:
        """Say something of one record, and count it."""
        self.log.note(message, f"{self.file.name}:{line}")

    def refusal(self, line: int, cause: object, way_out: str = "") -> InputError:
        return InputError(f"{self.file.name}, {self.counts_in} {line}: {cause}.{way_out}")

    def bad_record(self, line: int, cause: object, last_line: int = 0) -> None:
        if not self.options.skip_bad:
            raise self.refusal(line, cause, SKIP_BAD_HINT) from None
        self.log.bad_records += 1
        lines = f"{line}-{last_line}" if last_line > line else line
        self.log.note(BAD_RECORDS_NOTE, f"{self.file.name}:{lines}")
