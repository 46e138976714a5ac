"""What a vocabulary costs in parameters, and which size is then cheapest to run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.commands.sweep.result import Point, Recommendation, Series
from harness.errors import InputError


@dataclass(frozen=True)
class Budget:
    """The model that a vocabulary is for."""

    dim: int | None
    body_params: int | None
    untied: bool
    max_embedding_share: float | None

    def __post_init__(self) -> None:
        if (self.body_params or self.untied) and not self.dim:
            raise InputError("--body-params and --untied need --dim, the embedding's width.")
        if self.max_embedding_share and not self.body_params:
            raise InputError("--max-embedding-share needs --dim and --body-params.")

    @property
    def rule(self) -> str | None:
        if not (self.dim and self.body_params):
            return None
        share = self.max_embedding_share
        return (
            "The lossless trained tokenizer and size with the least compute per character of "
            f"held-out text: tokens per character × ({self.body_params:,} + size × {self.dim:,})"
            f"{f', with embeddings at most {share * 100:g}% of the model' if share else ''}. "
            "This weighs cost, not model quality."
        )

    def applied(self, point: Point, on: str) -> Point:
        held_out = point.part(on)
        if not (self.dim and point.vocab_size and held_out):
            return point
        matrix = point.vocab_size * self.dim
        point = replace(point, embedding_params=(params := matrix * (2 if self.untied else 1)))
        if not self.body_params:
            return point
        return replace(
            point,
            embedding_share=params / (params + self.body_params),
            # The input embedding is a look-up, so an untied one adds no compute.
            compute_per_char=held_out.tokens_per_char * (self.body_params + matrix),
        )

    def recommend(self, series: Sequence[Series]) -> Recommendation | None:
        choices = [
            Recommendation(row.spec, size, compute, share, _edge(row, size))
            for row in series
            if row.origin == "trained"
            for point in row.points
            if (size := point.vocab_size)
            and (compute := point.compute_per_char)
            and (share := point.embedding_share)
            and share <= (self.max_embedding_share or 1)
            and all(part.lossless for part in (point.train, point.val, point.test) if part)
        ]
        return min(choices, key=lambda choice: choice.compute_per_char, default=None)


def _edge(series: Series, size: int) -> str | None:
    sizes = [point.vocab_size for point in series.points if point.vocab_size]
    if any(point.status == "above maximum" for point in series.points) and size == max(sizes):
        return None
    return "largest" if size == max(sizes) else "smallest" if size == min(sizes) else None
