"""The tables below a report's first one."""

from collections.abc import Callable, Iterator, Sequence

from harness.jobs.report import Report, Row
from harness.measure.audit import HANGUL_SYLLABLES
from harness.measure.metrics import Metrics
from harness.render.blocks import UNDER, Block, Heading, Table, Text, Tokens
from harness.render.figures import decimal, interval, percent, whole
from harness.render.pages.common import language_label
from harness.render.pages.premium import MOST_AS_COLUMNS, premium_spread

MOST_LANGUAGES_LISTED = 6


def _scopes(report: Report, row: Row) -> Iterator[tuple[str, str | None, Metrics]]:
    """A row's total, then its languages, indented under it."""
    if row.total:
        yield row.spec, None, row.total
    if 1 < len(row.languages) <= MOST_LANGUAGES_LISTED:
        for tag, metrics in row.languages.items():
            yield UNDER + language_label(report, tag), tag, metrics


def _by_scope(
    report: Report,
    rows: Sequence[Row],
    title: str,
    columns: Sequence[str],
    cells: Callable[[Row, str | None, Metrics], Sequence[str]],
) -> Table:
    lines = [[name, *cells(row, tag, m)] for row in rows for name, tag, m in _scopes(report, row)]
    return Table(title, ["tokenizer", *columns], lines, nested=len(lines) > len(rows))


def figure_tables(report: Report, rows: Sequence[Row]) -> list[Block]:
    def cells(row: Row, tag: str | None, metrics: Metrics) -> list[str]:
        first = whole(metrics.tokens)
        if row.train:
            first = decimal(row.train.languages.get(tag) if tag else row.train.tokens_per_char)
        return [
            first,
            decimal(metrics.tokens_per_char),
            decimal(metrics.bytes_per_token, 2),
            percent(metrics.unk_rate),
            percent(metrics.roundtrip_rate),
            whole(metrics.lost_chars),
            percent(metrics.fragment_rate),
        ]

    part = report.stages["figures"]
    rates = ["tokens", "tok/char"] if part == "all" else ["train tok/char", f"{part} tok/char"]
    columns = [*rates, "bytes/token", "unk rate", "round-trip", "lost chars", "frag. rate"]
    tags = list(rows[0].languages)
    title = (
        f"In {language_label(report, tags[0])}" if len(tags) == 1 else "In total and by language"
    )
    if len(tags) > MOST_LANGUAGES_LISTED:
        title = f"In total over {len(tags)} languages (--format csv gives each)"
    return [_by_scope(report, rows, title, columns, cells)]


def detail_blocks(report: Report, rows: Sequence[Row]) -> list[Block]:
    def cells(row: Row, tag: str | None, metrics: Metrics) -> list[str]:
        return [
            interval(metrics.tokens_per_char_low, metrics.tokens_per_char_high),
            decimal(metrics.fertility, 2),
            percent(metrics.whole_word_rate),
            percent(metrics.vocabulary_use),
            decimal(metrics.renyi_efficiency),
        ]

    if not rows:
        return []
    columns = [
        "tokens/char 95%",
        "fertility",
        "whole words",
        "vocab. use",
        "Rényi eff.",
    ]
    blocks: list[Block] = [Heading("Details")]
    for origin in ("trained", "pretrained"):
        if group := [row for row in rows if row.origin == origin]:
            title = f"Words and vocabulary use, {origin} tokenizers"
            blocks.append(_by_scope(report, group, title, columns, cells))
    # With many languages it stands above the table of premiums instead.
    spread = premium_spread(rows) if len(rows[0].premium) - 1 <= MOST_AS_COLUMNS else []
    return [*blocks, *spread, *_audit(rows), *_examples(rows)]


def _audit(rows: Sequence[Row]) -> list[Block]:
    audits = [(row, row.audit) for row in rows if row.audit]
    scripts = list(audits[0][1].tokens_by_script)
    return [
        Table(
            "Characters that are one token",
            ["tokenizer", "size", f"Hangul syllables (of {HANGUL_SYLLABLES:,})", "Han characters"],
            [
                [
                    row.spec,
                    whole(row.vocab_size),
                    whole(a.hangul_syllables),
                    whole(a.han_characters),
                ]
                for row, a in audits
            ],
        ),
        Table(
            "The vocabulary's tokens by script",
            ["tokenizer", *scripts],
            [[row.spec, *map(whole, audit.tokens_by_script.values())] for row, audit in audits],
        ),
    ]


def _examples(rows: Sequence[Row]) -> list[Block]:
    return [
        Heading("One sentence, cut by each tokenizer"),
        Text("From the model-written sample. ×3 marks characters that take three tokens."),
        *(Tokens(tag, [(row.spec, row.example[tag]) for row in rows]) for tag in rows[0].example),
    ]


def timing_blocks(report: Report) -> list[Block]:
    rows = [
        [
            timing.spec,
            decimal(timing.training_seconds, 2),
            decimal(timing.encoding_bytes_per_second and timing.encoding_bytes_per_second / 1e6, 1),
        ]
        for timing in report.timings
    ]
    columns = ["tokenizer", "training seconds", "encoding MB/s"]
    return [
        Heading("Speed"),
        Table("Each timed once, alone, on this machine", columns, rows),
    ] * bool(rows)
