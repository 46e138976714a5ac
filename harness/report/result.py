"""What `compare` and `cost` return. The names of the fields are those of the JSON."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import InitVar, asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

from harness.base.figures import listed
from harness.base.text import Aside, counted
from harness.base.version import SCHEMA_VERSION
from harness.corpus.entries import catalog
from harness.errors import HarnessError, InputError
from harness.output.result import data_frame, json_text, page_of
from harness.report.effects import Effect, find_effects
from harness.report.labels import short_names
from harness.report.pricing import priced_row
from harness.report.ranking import MANY_LANGUAGES, Ranking, rank, with_standings
from harness.report.rows import Row, row_of
from harness.study.aligned import ParallelSummary
from harness.study.priced import PricedTokenizer, window_notes
from harness.study.record import CorpusResult
from harness.study.runner import Measurement, Runner
from harness.study.shortlist import shown
from harness.study.study import Study
from harness.study.tokenizers import stopped_short

if TYPE_CHECKING:
    import pandas


Recount = Callable[[], "pandas.DataFrame"]

# Fewer special tokens than this hardly move a count, however they are read.
_RARE_SPECIAL_SHARE = 0.001


@dataclass(frozen=True)
class Timing:
    """How fast one tokenizer trained and encoded, with `--speed`."""

    spec: str
    training_seconds: float | None
    encoding_bytes_per_second: float | None


@dataclass(frozen=True, kw_only=True)
class Report(CorpusResult):
    """The result of `compare` or `cost`: one row for each tokenizer, and which is cheapest."""

    cheapest_lossless: str | None
    rankings: Mapping[str, Ranking]
    """Trained and pretrained tokenizers are ranked apart."""
    stages: Mapping[str, str | None]
    """The text that training, the figures and the premium each used."""
    corpus_chars: int
    """The characters in all the parts of the corpus."""
    parallel: ParallelSummary | None
    tokenizers: tuple[Row, ...]
    like_for_like: str | None = None
    """The command that compares the best trained row with others that differ in one setting."""
    effects: tuple[Effect, ...] = ()
    """What single settings are worth, where the best recipe differs from a rival in several."""
    timings: tuple[Timing, ...] = ()
    recount: InitVar[Recount | None] = None
    """What `per_document` calls. It is no field, and so no part of the JSON."""
    _recount: ClassVar[Any] = None

    def __post_init__(self, recount: Recount | None) -> None:
        object.__setattr__(self, "_recount", recount)

    @property
    def is_about_own_text(self) -> bool:
        """Whether the text is the user's, and none of it a named corpus."""
        return not any(name in catalog() for name in self.settings["corpus"])

    @property
    def is_board(self) -> bool:
        """Whether the text is aligned in many languages, and so ranked by the geometric mean."""
        return any(row.standing for row in self.tokenizers)

    @property
    def reference(self) -> str:
        """The language that premiums are multiples of. It is empty if there are none."""
        return self.parallel.reference if self.parallel else ""

    @property
    def measured_part(self) -> str:
        """What the figures and prices are of, in words."""
        part = self.stages["figures"]
        return "the text" if part == "all" else f"the {part} part"

    def by_origin(self, rows: Sequence[Row]) -> list[list[Row]]:
        """Part the trained rows from the pretrained, since they are ranked apart."""
        return [[row for row in rows if row.origin == origin] for origin in self.rankings]

    def to_pandas(self) -> "pandas.DataFrame":
        """Give the figures with one line for each tokenizer and language. It needs pandas.

        The lines add up to each tokenizer's total. One that did not run has a line with its error.
        """
        return data_frame(
            record
            for record in page_of(self).records
            if record["language"] in self.corpus.languages or record["error"]
        )

    def per_document(self) -> "pandas.DataFrame":
        """Give each document's place, and its tokens and dollars under each row. It needs pandas.

        A report keeps only sums, so this counts the text again. For `texts=` there is one line for
        each string, in order: `line` is its position, and a pandas column's index is kept.
        """
        if self._recount is None:
            raise InputError("Only a report that harness.cost returned can count each document.")
        frame: pandas.DataFrame = self._recount()
        return frame

    def to_json(self) -> str:
        content = asdict(self)
        if not self.timings:
            del content["timings"]
        return json_text(content)

    def _files(self) -> dict[str, str]:
        """Times vary from run to run, so they are saved apart from the report."""
        if not self.timings:
            return super()._files()
        timings = {"schema": SCHEMA_VERSION, "timings": list(map(asdict, self.timings))}
        return {"timings.json": json_text(timings)} | replace(self, timings=())._files()


def report_of(
    runner: Runner,
    measured: Mapping[str, Measurement | HarnessError],
    wanted: Sequence[PricedTokenizer],
    **resolved: Any,
) -> Report:
    """Assemble the report, with one row for each of `wanted`.

    A failed row makes it incomplete only if the user named the rows. `resolved` holds the
    settings whose default was worked out in the run.
    """
    study = runner.study
    settings = study.options.settings()
    if any(priced.model or priced.example for priced in wanted):
        resolved["price_date"] = wanted[0].pricing.when
    elif study.options.command == "cost":
        resolved["price_date"] = None
    rows = _rows(runner, measured, wanted)
    if _is_aligned_in_many_languages(study, rows):
        rows = with_standings(rows)
    ran = {name: found for name, found in measured.items() if isinstance(found, Measurement)}
    rankings = rank(rows, ran, runner.seed)

    notes = _row_notes(wanted, rows, runner.vocab_size)
    notes += _special_notes(shown(rows), settings)
    named = bool(settings["tokenizers"] or settings.get("models"))
    if not named:
        notes.append(Aside("These are the default rows; -t production has more of today's models."))

    parallel = study.aligned.summary
    inputs = [parallel.hash if parallel else None, [row.fingerprint for row in rows]]
    if study.trainer:
        inputs.insert(0, study.trainer.hash)
    trained = any(row.origin == "trained" for row in rows)
    named_row_failed = named and any(row.error for row in rows)
    return Report(
        **study.record(inputs, notes, **resolved),
        complete=not (named_row_failed or study.aligned.missing),
        cheapest_lossless=next((ranking.winner for ranking in rankings.values()), None),
        rankings=rankings,
        stages={
            "training": "train" if trained else None,
            "figures": study.part,
            "premium": parallel.name if parallel else None,
        },
        corpus_chars=study.dataset.chars,
        parallel=parallel,
        tokenizers=tuple(rows),
        effects=find_effects(rows, ran, runner.seed),
    )


def _is_aligned_in_many_languages(study: Study, rows: Sequence[Row]) -> bool:
    aligned = study.aligned.summary
    corpus = study.dataset.summary
    if not aligned or len(aligned.languages) < MANY_LANGUAGES:
        return False
    if any(row.total and row.languages.keys() != set(aligned.languages) for row in rows):
        return False
    # After a split, the premiums may leave out a few of the measured lines.
    return corpus.name == aligned.name or any(row.is_on_aligned_text for row in rows)


def _rows(
    runner: Runner,
    measured: Mapping[str, Measurement | HarnessError],
    wanted: Sequence[PricedTokenizer],
) -> list[Row]:
    """Make a row for each of `wanted`. Models that share a tokenizer share its figures."""
    figures = {
        handle.name: row_of(handle.spec, measured[handle.name], runner.seed, runner.vocab_size)
        for handle in runner.study.handles
    }
    is_cost = runner.study.options.command == "cost"
    rows = []
    for priced in wanted:
        name = priced.handle.name
        rows.append(priced_row(figures[name], measured[name], priced, always_lengths=is_cost))
    return rows


def _row_notes(wanted: Sequence[PricedTokenizer], rows: Sequence[Row], size: int) -> list[str]:
    notes = [note for priced in wanted for note in priced.notes]
    notes += window_notes(shown(wanted))
    for row in rows:
        if row.requested_size and row.vocab_size and row.vocab_size < size:
            notes.append(stopped_short(row.spec, size, row.vocab_size))
    return notes


def _special_notes(rows: Sequence[Row], settings: Mapping[str, Any]) -> Iterable[str]:
    """Say where the text holds special tokens, once for all the rows that found the same."""
    by_finding: dict[str, list[Row]] = {}
    for row in rows:
        found = Counter(row.special_texts)
        if found:
            most_common = ", ".join(f"{text} ×{n:,}" for text, n in found.most_common(3))
            finding = f"{counted(found.total(), 'special token')} ({most_common})"
            by_finding.setdefault(finding, []).append(row)
    if settings.get("allow_special"):
        how = "Each was counted as one token."
    else:
        how = "Such text is counted as characters, unless you give cost --allow-special."
    for finding, alike in by_finding.items():
        whose = listed(list(short_names(row.label for row in alike).values()))
        note = f"The text holds {finding} of {whose}. {how}"
        are_rare = sum(alike[0].special_texts.values()) < alike[0].tokens * _RARE_SPECIAL_SHARE
        yield Aside(note) if are_rare else note
