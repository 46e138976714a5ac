"""What `compare` and `cost` return. The names of the fields are those of the JSON."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from harness.base.figures import listed
from harness.base.text import counted
from harness.base.version import SCHEMA_VERSION
from harness.errors import InputError
from harness.output.result import data_frame, json_text, page_of
from harness.study.aligned import ParallelSummary
from harness.study.corpus_result import CorpusResult
from harness.study.labels import short_names
from harness.study.ranking import Ranking
from harness.study.rows import Row
from harness.study.study import Study

if TYPE_CHECKING:
    import pandas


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
    parallel: ParallelSummary | None
    tokenizers: tuple[Row, ...]
    like_for_like: str | None = None
    """The command that compares the best trained row with others that differ in one setting."""
    timings: tuple[Timing, ...] = ()

    def to_pandas(self) -> "pandas.DataFrame":
        """Give the figures with one line for each tokenizer and language. It needs pandas.

        The lines add up to each tokenizer's total. One that did not run has a line with its error.
        """
        records, languages = page_of(self).records, self.corpus.languages
        return data_frame(r for r in records if r["language"] in languages or r["error"])

    def per_document(self) -> "pandas.DataFrame":
        """Give each document's place, and its tokens under each row. It needs pandas.

        A report keeps only sums, so this counts the text again. For `texts=` there is one line for
        each string, in order, and `line` is its position.
        """
        if "_recount" not in vars(self):
            raise InputError("Only a report that harness.cost returned can count each document.")
        return data_frame(vars(self)["_recount"]())

    def recounted_by(self, recount: Callable[[], Iterable[Mapping[str, Any]]]) -> Self:
        """Keep what `per_document` calls. It is no field, and so no part of the JSON."""
        vars(self)["_recount"] = recount
        return self

    def to_json(self) -> str:
        return json_text({k: v for k, v in asdict(self).items() if v or k != "timings"})

    def _files(self) -> dict[str, str]:
        """Times vary from run to run, so they are saved apart from the report."""
        if not self.timings:
            return super()._files()
        timings = {"schema": SCHEMA_VERSION, "timings": list(map(asdict, self.timings))}
        return {"timings.json": json_text(timings)} | replace(self, timings=())._files()


def report_of(
    study: Study,
    rows: Sequence[Row],
    rankings: Mapping[str, Ranking],
    named: bool,
    notes: Iterable[str] = (),
    **resolved: Any,
) -> Report:
    """Assemble the report. A failed row makes it incomplete only if the user `named` the rows."""
    parallel = study.aligned.summary
    inputs = [parallel and parallel.hash, [row.fingerprint for row in rows]]
    notes = [*notes, *_special_notes(rows, study.request.settings())]
    if not named:
        notes.append("These are the default rows; -t production compares those of today's models.")
    trained = any(row.origin == "trained" for row in rows)
    return Report(
        **study.record(
            [study.trainer.hash, *inputs] if study.trainer else inputs, notes, **resolved
        ),
        complete=not (named and any(row.error for row in rows)) and not study.aligned.missing,
        cheapest_lossless=next((ranking.winner for ranking in rankings.values()), None),
        rankings=rankings,
        stages={
            "training": "train" if trained else None,
            "figures": study.part,
            "premium": parallel.name if parallel else None,
        },
        parallel=parallel,
        tokenizers=tuple(rows),
    )


def _special_notes(rows: Sequence[Row], settings: Mapping[str, Any]) -> Iterable[str]:
    """Say where the text holds special tokens, once for all the rows that found the same."""
    by_finding: dict[str, list[str]] = {}
    for row in rows:
        if found := Counter(row.special_texts):
            commonest = ", ".join(f"{text} ×{n:,}" for text, n in found.most_common(3))
            finding = f"{counted(found.total(), 'special token')} ({commonest})"
            by_finding.setdefault(finding, []).append(row.label)
    how = "Such text is counted as characters, unless you give cost --allow-special."
    how = "Each was counted as one token." if settings.get("allow_special") else how
    for finding, names in by_finding.items():
        whose = listed(list(short_names(names).values()))
        yield f"The text holds {finding} of {whose}. {how}"
