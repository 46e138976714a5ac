"""The page of `sweep`."""

from collections.abc import Iterator

from harness.jobs.sweep_results import Point, Series, Sweep
from harness.measure.metrics import Metrics
from harness.render.blocks import (
    UNDER,
    Block,
    Bullets,
    Heading,
    Line,
    LineChart,
    Page,
    Table,
    Text,
    Value,
    Words,
)
from harness.render.figures import BLANK, decimal, interval, percent, whole
from harness.render.pages import common

_READING = [
    "gap: how many more tokens a character of held-out text takes than one of train. A wide gap "
    "means that the vocabulary fits the train text too closely.",
    "unseen: the share of the vocabulary that never appears in the held-out text.",
    "compute: tokens per character × (body + size × dim), in millions.",
]


def sweep_page(sweep: Sweep) -> Page:
    on = sweep.settings["on"]
    stages = f"The split has {common.split_sizes(sweep)}. Training used train; {on} is held out."
    body = [*_answer(sweep, on), Text(stages), *_size_chart(sweep, on)]
    for series in sweep.tokenizers:
        body.append(Heading(series.spec + (" (pretrained)" if series.origin != "trained" else "")))
        body += common.failures([series]) or _tables(sweep, series, on)
    body += [*_share_chart(sweep), *_curve_charts(sweep, on)]
    reading = common.how_to_read(["tokens/char", "roundtrip"])
    return Page(
        title=f"Vocabulary sizes on {sweep.corpus.name}",
        body=body,
        details=[*_intervals(sweep, on), *reading, Bullets(_READING)],
        ending=common.ending(
            sweep, common.interval_note(p.part(on) for s in sweep.tokenizers for p in s.points)
        ),
        records=[record for series in sweep.tokenizers for record in _records(series)],
    )


def _answer(sweep: Sweep, on: str) -> Iterator[Block]:
    if best := sweep.recommended:
        share = percent(best.embedding_share)
        yield Text(
            f"Recommended: {best.spec} at size {best.vocab_size:,}, whose embeddings are {share} "
            "of the model.",
            strong=True,
        )
        if best.edge:
            yield Text(
                f"That is the {best.edge} size that it was tried at, at the edge of the range: "
                "one beyond may do better."
            )
    elif sweep.rule:
        yield Text(
            "No recommendation: no lossless tokenizer that was tried fits. Try other "
            "--vocab-sizes, or a larger --max-embedding-share.",
            strong=True,
        )
    else:
        lossless = [
            (figures.tokens_per_char, series.spec, point.vocab_size)
            for series in sweep.tokenizers
            for point in series.points
            if (figures := point.part(on)) and figures.lossless
        ]
        answer = "No lossless tokenizer could be measured at these sizes."
        if lossless:
            rate, spec, size = min(lossless, key=lambda found: found[0])
            answer = f"Fewest tokens with nothing lost: {spec} at size {size:,}, "
            answer += f"{decimal(rate)} a character."
        yield Text(answer, strong=True)
        yield Text("Larger vocabularies cost parameters: --dim and --body-params weigh the two.")
    if sweep.rule:
        yield Text(f"The rule: {sweep.rule}")


def _size(point: Point) -> str:
    if point.vocab_size in (None, point.requested):
        return whole(point.requested)
    return f"{point.vocab_size:,} of {point.requested:,}"


def _rates(train: Metrics | None, held_out: Metrics | None) -> list[str]:
    return [
        *(decimal(part.tokens_per_char) if part else BLANK for part in (train, held_out)),
        *(decimal(part.bytes_per_token, 2) if part else BLANK for part in (train, held_out)),
    ]


def _tables(sweep: Sweep, series: Series, on: str) -> list[Block]:
    rows, budget = [], []
    for point in series.points:
        held_out = point.part(on)
        remark = "" if point.status == "ok" else point.status
        remark = "lossy" if held_out and not held_out.lossless else remark
        shares = [percent(point.gap), percent(point.unseen_share)]
        rows.append([_size(point), *_rates(point.train, held_out), *shares, remark])
        for tag, parts in point.languages.items() if len(point.languages) > 1 else ():
            name = UNDER + common.language_label(sweep, tag)
            rows.append([name, *_rates(parts.get("train"), parts.get(on)), "", "", ""])
        if point.embedding_params:
            compute = decimal(point.compute_per_char and point.compute_per_char / 1e6, 2)
            budget.append(
                [
                    _size(point),
                    whole(point.embedding_params),
                    percent(point.embedding_share),
                    compute,
                ]
            )
    rates = [f"{part} {rate}" for rate in ("tok/char", "bytes/token") for part in ("train", on)]
    columns = ["size", *rates, "gap", "unseen", Words("note")]
    shown = len(columns) - (not any(row[-1] for row in rows))
    nested = len(rows) > len(series.points)
    blocks: list[Block] = [Table("", columns[:shown], [row[:shown] for row in rows], nested=nested)]
    if notes := list(dict.fromkeys(point.note for point in series.points if point.note)):
        blocks.append(Bullets(notes))
    if budget:
        blocks.append(
            Table(
                "",
                ["size", "embedding parameters", "share of model", "compute/char (millions)"],
                budget,
            )
        )
    return blocks


def _intervals(sweep: Sweep, on: str) -> list[Block]:
    rows = [
        [
            series.spec,
            _size(point),
            interval(figures.tokens_per_char_low, figures.tokens_per_char_high),
            percent(figures.roundtrip_rate),
            percent(figures.fragment_rate),
            decimal(figures.fertility, 2),
            decimal(figures.renyi_efficiency),
        ]
        for series in sweep.tokenizers
        for point in series.points
        if (figures := point.part(on))
    ]
    columns = [
        "tokenizer",
        "size",
        "tokens/char 95%",
        "round-trip",
        "frag. rate",
        "fertility",
        "Rényi eff.",
    ]
    return [Heading("Details"), Table(f"On {on}", columns, rows, keys=2)] if rows else []


def _recommended_point(sweep: Sweep) -> Point | None:
    best = sweep.recommended
    points = (
        p for series in sweep.tokenizers if best and series.spec == best.spec for p in series.points
    )
    return next((point for point in points if best and point.vocab_size == best.vocab_size), None)


def _size_chart(sweep: Sweep, on: str) -> list[Block]:
    lines = []
    for series in sweep.tokenizers:
        lossy = any(m and not m.lossless for m in (point.part(on) for point in series.points))
        name = series.spec + " (lossy)" * lossy
        for part in ("train", on) if series.origin == "trained" else (on,):
            found = [(p.vocab_size or 0, m) for p in series.points if (m := p.part(part))]
            if found:
                rates = [figures.tokens_per_char for _, figures in found]
                lines.append(Line(name, [size for size, _ in found], rates, part == "train"))
    best = _recommended_point(sweep)
    star = (best.vocab_size or 0, m.tokens_per_char) if best and (m := best.part(on)) else None
    title = f"Tokens per character on {on} and train, by size"
    return [LineChart("sizes", title, "tokens per character", lines, star)] if lines else []


def _share_chart(sweep: Sweep) -> list[Block]:
    shares = {
        point.vocab_size: point.embedding_share * 100
        for series in sweep.tokenizers
        for point in series.points
        if point.vocab_size and point.embedding_share
    }
    if not shares:
        return []
    sizes, best, limit = sorted(shares), sweep.recommended, sweep.settings["max_embedding_share"]
    line = Line("any tokenizer", sizes, [shares[size] for size in sizes])
    star = (best.vocab_size, shares[best.vocab_size]) if best else None
    title = "The embeddings' share of the model"
    return [
        LineChart("embedding", title, "% of all parameters", [line], star, limit and limit * 100)
    ]


def _curve_charts(sweep: Sweep, on: str) -> list[Block]:
    lines = [
        Line(
            series.spec,
            range(curve.first_size, curve.first_size + len(curve.tokens[part])),
            [tokens / figures.chars for tokens in curve.tokens[part]],
            dashed=part == "train",
            marked=False,
        )
        for series in sweep.tokenizers
        for part in ("train", on)
        if (curve := series.curve) and (figures := series.points[-1].part(part))
    ]
    title = f"Tokens per character on {on} and train, at every size"
    return [LineChart("curve", title, "tokens per character", lines)] if lines else []


def _records(series: Series) -> Iterator[dict[str, Value]]:
    named: dict[str, Value] = {"spec": series.spec, "error": series.error}
    if not series.points:
        yield named
    for point in series.points:
        own = named | {
            k: v for k, v in common.scalars(point).items() if k not in ("train", "val", "test")
        }
        if not point.train:
            yield own
        for part in ("train", "val", "test"):
            if point.part(part):
                yield {**own, "part": part, "language": None, **common.flat(point.part(part))}
            for tag, parts in point.languages.items():
                if part in parts:
                    yield {**own, "part": part, "language": tag, **common.flat(parts[part])}
