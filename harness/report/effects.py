"""What one setting of a recipe is worth, from two trained rows that differ in nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from harness.report.ranking import are_tied, by_tokens
from harness.report.recipes import confounded, differences
from harness.report.rows import Row
from harness.study.runner import Measurement


@dataclass(frozen=True)
class Effect:
    """The share of tokens that the row `better` saves over `worse`, by one setting."""

    setting: str
    better: str
    worse: str
    saving: float
    tied: bool
    """Whether this text cannot tell the two apart."""


def find_effects(
    rows: Sequence[Row], measured: Mapping[str, Measurement], seed: int
) -> tuple[Effect, ...]:
    """Measure each setting alone, where the best recipe differs from a rival in several."""
    recipes = sorted((row for row in rows if row.recipe and row.can_win), key=by_tokens)
    if not (recipes and confounded(recipes[0], recipes)):
        return ()
    effects: dict[str, Effect] = {}
    for better, worse in combinations(recipes, 2):
        settings = differences(better.recipe, worse.recipe)
        if len(settings) == 1 and settings[0] not in effects:
            saving = 1 - better.ranked_tokens / worse.ranked_tokens
            tied = are_tied(worse, better, measured, seed)
            effects[settings[0]] = Effect(settings[0], better.spec, worse.spec, saving, tied)
    return tuple(effects.values())


def unexplained(winner: Row, rows: Sequence[Row], effects: Sequence[Effect]) -> list[Row]:
    """Find the rivals that differ from the winner in several settings, not all measured alone."""
    recipes = {row.spec: row.recipe for row in rows}
    compared = {
        effect.setting: {recipes[spec][effect.setting] for spec in (effect.better, effect.worse)}
        for effect in effects
    }

    def is_explained(rival: Row) -> bool:
        return all(
            compared.get(setting) == {winner.recipe[setting], rival.recipe[setting]}
            for setting in differences(winner.recipe, rival.recipe)
        )

    return [rival for rival in confounded(winner, rows) if not is_explained(rival)]
