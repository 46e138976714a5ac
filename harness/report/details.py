"""The tables of a report that do not fit its first screen."""

from collections.abc import Callable, Iterator, Sequence

from harness.base.figures import decimal, format_count, interval
from harness.measure.audit import HANGUL_SYLLABLES
from harness.measure.metrics import METRICS, Metrics, labels
from harness.output.blocks import UNDER, Block, Heading, Table, Text, Tokens
from harness.output.token_text import marks_legend
from harness.report.columns import MOST_LANGUAGES
from harness.report.ending import language_label
from harness.report.languages import premium_spread
from harness.report.ranking import MANY_LANGUAGES
from harness.report.result import Report
from harness.report.rows import Row

_FIRST = (
    "tokens_per_char",
    "bytes_per_token",
    "unk_rate",
    "roundtrip_rate",
    "lost_chars",
    "fragment_rate",
)
_OTHERS = [name for name, metric in METRICS.items() if metric.label and name not in _FIRST]


def _scopes(report: Report, row: Row) -> Iterator[tuple[str, str | None, Metrics]]:
    """A row's total, then its languages, indented under it."""
    if row.total:
        yield row.label, None, row.total
    if 1 < len(row.languages) <= MOST_LANGUAGES:
        for tag, metrics in row.languages.items():
            yield UNDER + language_label(report, tag), tag, metrics


def _by_scope(
    report: Report,
    rows: Sequence[Row],
    title: str,
    columns: Sequence[str],
    cells: Callable[[Row, str | None, Metrics], Sequence[str]],
) -> Table:
    lines = []
    for row in rows:
        for name, tag, metrics in _scopes(report, row):
            lines.append([name, *cells(row, tag, metrics)])
    table = Table(title, ["tokenizer", *columns], lines, nested=len(lines) > len(rows))
    return table.without_blank_columns()


def figure_tables(report: Report, rows: Sequence[Row]) -> list[Block]:
    def cells(row: Row, tag: str | None, metrics: Metrics) -> list[str]:
        first = format_count(metrics.tokens)
        if row.train:
            first = decimal(row.train.languages.get(tag) if tag else row.train.tokens_per_char)
        return [first, *metrics.shown(*_FIRST)]

    part = report.stages["figures"]
    rates = ["tokens", "tok/char"] if part == "all" else ["train tok/char", f"{part} tok/char"]
    columns = [*rates, *labels(*_FIRST[1:])]
    tags = list(rows[0].languages)
    if len(tags) == 1:
        title = f"In {language_label(report, tags[0])}"
    elif len(tags) <= MOST_LANGUAGES:
        title = "In total and by language"
    else:
        title = f"In total over {len(tags)} languages (--format csv gives each)"
    return [_by_scope(report, rows, title, columns, cells)]


def detail_blocks(report: Report, rows: Sequence[Row]) -> list[Block]:
    def cells(row: Row, tag: str | None, metrics: Metrics) -> list[str]:
        spread = interval(metrics.tokens_per_char_low, metrics.tokens_per_char_high)
        return [spread, *metrics.shown(*_OTHERS)]

    if not rows:
        return []
    columns = ["tokens/char 95%", *labels(*_OTHERS)]
    blocks: list[Block] = [Heading("Details")]
    for origin in ("trained", "pretrained"):
        group = [row for row in rows if row.origin == origin]
        if group:
            title = f"Words and vocabulary use, {origin} tokenizers"
            blocks.append(_by_scope(report, group, title, columns, cells))
    # With many languages it stands above the table of premiums instead.
    if all(len(row.premium) < MANY_LANGUAGES for row in rows):
        blocks += premium_spread(rows)
    return blocks + _audit(rows)


def _audit(rows: Sequence[Row]) -> list[Block]:
    rows = [row for row in rows if row.audit]
    if not rows:
        return []
    audits = {row.label: row.audit for row in rows if row.audit}
    hangul = f"Hangul syllables (of {HANGUL_SYLLABLES:,})"
    characters = Table.of(
        "Characters that are one token",
        rows,
        {
            "tokenizer": lambda row: row.label,
            "size": lambda row: format_count(row.vocab_size),
            hangul: lambda row: format_count(audits[row.label].hangul_syllables),
            "Han characters": lambda row: format_count(audits[row.label].han_characters),
        },
    )
    scripts = Table(
        "The vocabulary's tokens by script",
        ["tokenizer", *audits[rows[0].label].tokens_by_script],
        [[name, *map(format_count, a.tokens_by_script.values())] for name, a in audits.items()],
    )
    return [characters, scripts]


def example_blocks(rows: Sequence[Row]) -> list[Block]:
    """Show one short text under every tokenizer: the user's own, or else one of the sample."""
    by_name = {}
    for row in rows:
        by_language = row.excerpt or row.example
        if any(by_language.values()):
            name = f"{row.label} (one possible tokenization)" if row.only_counts else row.label
            by_name[name] = by_language
    if not by_name:
        return []
    source = "The start of your text" if rows[0].excerpt else "From the model-written sample"
    blocks: list[Block] = [
        Heading("One text, as each tokenizer splits it"),
        Text(f"{source}. ×3 marks characters that take three tokens."),
    ]
    for tag in rows[0].excerpt or rows[0].example:
        blocks.append(Tokens(tag, [(name, pieces[tag]) for name, pieces in by_name.items()]))
    shown = (piece for own in by_name.values() for pieces in own.values() for piece in pieces)
    legend = marks_legend(shown)
    return [*blocks, Text(" ".join(legend))] if legend else blocks


def timing_blocks(report: Report) -> list[Block]:
    def megabytes(rate: float | None) -> str:
        return decimal(None if rate is None else rate / 1e6, 1)

    table = Table.of(
        "Each timed once, alone, on this machine",
        report.timings,
        {
            "tokenizer": lambda timing: timing.spec,
            "training seconds": lambda timing: decimal(timing.training_seconds, 2),
            "encoding MB/s": lambda timing: megabytes(timing.encoding_bytes_per_second),
        },
    )
    return [Heading("Speed"), table] if report.timings else []
