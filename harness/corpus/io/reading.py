"""What all readers share: checking and normalising text, and keeping the log."""

import unicodedata
from typing import Literal, cast

from harness.base import limits
from harness.base.json_values import BadRecordError
from harness.corpus.document import ReadLog
from harness.corpus.io.encoded_text import SHORTEST_TEXT, is_much_encoded
from harness.corpus.io.encoding import FileEncoding
from harness.corpus.io.find import InputFile
from harness.corpus.io.language import guess_language
from harness.corpus.io.read_options import ReadOptions
from harness.corpus.io.stream import ENTIRE_FILE, ByteRange, TextStream
from harness.errors import InputError

NEWLINES_NOTE = "CRLF and CR line ends were read as LF; --keep-newlines keeps them"
NUL_NOTE = (
    "Warning: the text holds NUL characters, which are counted. They often mean that a part of "
    "the file is in UTF-16; if so, save all of it in one encoding"
)
ENCODED_NOTE = (
    "Warning: much of a text is base64 or quoted-printable, such as a picture or a mail's body. "
    "It is counted as it is, at far more tokens than prose; decode or remove it if no model is "
    "sent it"
)
EMPTY_NOTE = "Empty texts are not counted as documents"
BAD_RECORDS_NOTE = "Bad records were skipped"
SKIP_BAD_HINT = " --skip-bad goes on without such records, and counts them."

_NormalForm = Literal["NFC", "NFD", "NFKC", "NFKD"]


class NoTextFoundError(InputError):
    """A file of records in which the text cannot be found. It may be no corpus at all."""

    def __init__(self, name: str, cause: str, advice: str, line: int = 0) -> None:
        super().__init__(name, cause, advice, line)
        self.advice = advice
        if line:
            self._place = f"{name},"
            self.cause = f"line {line}: {cause}"
        else:
            self._place = f"{name}:"
            self.cause = cause

    def __str__(self) -> str:
        return f"{self._place} {self.cause}.{self.advice}"


class NoRecordsError(NoTextFoundError):
    """JSON that is not a set of records with text, such as settings or a package's manifest."""


class Reading:
    """One pass over one file, or over a span of it."""

    def __init__(
        self, file: InputFile, options: ReadOptions, log: ReadLog, span: ByteRange = ENTIRE_FILE
    ) -> None:
        self.file = file
        self.options = options
        self.log = log
        self.span = span
        self.counts_in = "line"
        self._form = cast(_NormalForm, options.normalize.upper()) if options.normalize else None
        self._noted: set[str] = set()

    def unlogged(self) -> "Reading":
        """Return a copy that logs nothing, for a look ahead at what the real pass will note."""
        return Reading(self.file, self.options, ReadLog(), self.span)

    def stream(self, encoding: FileEncoding, of_records: bool = False) -> TextStream:
        """Open the text. In a file `of_records`, `--skip-bad` also covers undecodable bytes."""
        return TextStream(
            self.file,
            encoding,
            self.span,
            keep_newlines=self.options.keep_newlines,
            mark_bad_bytes=of_records and self.options.skip_bad,
            advice=SKIP_BAD_HINT if of_records and not self.options.skip_bad else "",
        )

    def check_and_normalize(self, text: str, utf8: bytes | None = None) -> str:
        """Check `text`, and return it as it is measured: normalised, if the user asked for that.

        If it was decoded from `utf8`, those bytes are quicker to search.
        """
        if ("\0" in text) if utf8 is None else (0 in utf8):
            self.note(NUL_NOTE)
        if len(text) > limits.WORD_BYTES // 4:
            _check_words(text)
        if len(text) > SHORTEST_TEXT and ENCODED_NOTE not in self._noted and is_much_encoded(text):
            self.note(ENCODED_NOTE)
        if utf8 is None:
            _check_surrogates(text)
        if self._form:
            normal = unicodedata.normalize(self._form, text)
            if normal != text:
                self.note(f"--normalize {self.options.normalize} changed the text")
            text = normal
        self.log.passages += self.log.sampler.passages(text, self.file.name)
        return text

    def passes_as_it_is(self, block: str) -> bool:
        """Check many texts at once. If not, each of them has to be checked by itself."""
        try:
            return not self._form and self.check_and_normalize(block) is block
        except BadRecordError:
            return False

    def language(self, text: str, stated: str | None = None) -> tuple[str, bool]:
        """Return the language, and whether it is a guess."""
        known = self.file.language or stated
        return (known, False) if known else (guess_language(text), True)

    def note(self, message: str) -> None:
        """Add a note about this file to the log, once."""
        if message in self._noted:
            return
        self._noted.add(message)
        if self.span.is_entire_file:
            self.log.note(message, self.file.name)
        else:
            # A span cannot know whether another has said it too, so it names the file but
            # counts nothing, and words its note differently to keep the other totals right.
            self.log.note(f"{message}. Seen in a large file", self.file.name, count=0)

    def note_at(self, message: str, line: int) -> None:
        """Add a note about one record to the log, which counts such notes."""
        self.log.note(message, f"{self.file.name}:{line}")

    def refusal(self, line: int, cause: object, advice: str = "") -> InputError:
        """Return an error that names the file, the place, the cause and what to do."""
        return InputError(f"{self.file.name}, {self.counts_in} {line}: {cause}.{advice}")

    def reason_to_leave_out(self, error: InputError) -> str:
        """One stray file does not end the count of a folder. Any other error is raised again."""
        if self.file.named or not self.options.as_whole_files:
            raise error
        return str(error).removeprefix(self.file.name).lstrip(",: ").removeprefix("is ")

    def bad_record(self, line: int, cause: object, last_line: int = 0) -> None:
        """Stop at a record that cannot be read or, with `--skip-bad`, count it."""
        if not self.options.skip_bad:
            raise self.refusal(line, cause, SKIP_BAD_HINT) from None
        self.log.bad_records += 1
        lines = f"{line}-{last_line}" if last_line > line else line
        self.log.note(BAD_RECORDS_NOTE, f"{self.file.name}:{lines}")


def _check_surrogates(text: str) -> None:
    try:
        if not text.isascii():
            text.encode("utf-16-le")  # This is the quickest encoding that refuses them.
    except UnicodeEncodeError as error:
        raise BadRecordError(
            f"the text holds a lone surrogate (U+{ord(text[error.start]):04X}), "
            "which is half of a character and cannot be tokenized"
        ) from None


def _check_words(text: str) -> None:
    from harness.base.characters import long_runs

    for start, end in long_runs(text, limits.WORD_BYTES // 4):
        if len(text[start:end].encode(errors="replace")) > limits.WORD_BYTES:
            limit = limits.in_megabytes(limits.WORD_BYTES)
            raise BadRecordError(f"the text has one unbroken word of more than {limit}, the limit")
