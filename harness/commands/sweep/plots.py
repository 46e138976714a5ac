"""The charts of `sweep`."""

from harness.commands.sweep.result import Series, Sweep
from harness.output.blocks import Block, Line, LineChart


def _name(series: Series, on: str) -> str:
    lossy = any(m and not m.lossless for m in (point.part(on) for point in series.points))
    return f"{series.spec} (lossy)" if lossy else series.spec


def compute_chart(sweep: Sweep, on: str) -> list[Block]:
    """Plot the quantity that the recommendation minimises, for each trainer."""
    lines = []
    for series in (row for row in sweep.tokenizers if row.origin == "trained"):
        found = {p.vocab_size or 0: c / 1e6 for p in series.points if (c := p.compute_per_char)}
        if found:
            lines.append(Line(_name(series, on), list(found), list(found.values())))
    best = sweep.recommended
    star = (best.vocab_size, best.compute_per_char / 1e6) if best else None
    title = f"Compute per character on {on}, by size: lower is cheaper"
    axis = "tokens/char × (body + size × dim), millions"
    return [LineChart("compute", title, axis, lines, star, from_zero=False)] if lines else []


def size_chart(sweep: Sweep, on: str) -> list[Block]:
    """Plot tokens per character at each size that was tried."""
    lines = []
    for series in sweep.tokenizers:
        name = _name(series, on)
        for part in ("train", on) if series.origin == "trained" else (on,):
            found = [(p.vocab_size or 0, m) for p in series.points if (m := p.part(part))]
            if found:
                rates = [figures.tokens_per_char for _, figures in found]
                lines.append(Line(name, [size for size, _ in found], rates, part == "train"))
    best = sweep.recommended_point
    star = (best.vocab_size or 0, m.tokens_per_char) if best and (m := best.part(on)) else None
    title = f"Tokens per character on {on} and train, by size"
    return [LineChart("sizes", title, "tokens per character", lines, star)] if lines else []


def share_chart(sweep: Sweep) -> list[Block]:
    """Plot the embeddings' share of the model."""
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


def curve_chart(sweep: Sweep, on: str) -> list[Block]:
    """Plot tokens per character at every size, for the tokenizers that can count merges."""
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
