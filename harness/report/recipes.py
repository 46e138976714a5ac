"""Why trained rows differ: their recipes, and the specs that would compare like with like."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from harness.base.figures import percent
from harness.bpe.methods.method import Method
from harness.catalog.kinds import recipe_of
from harness.catalog.specs import parse_spec
from harness.errors import HarnessError
from harness.measure.metrics import Metrics
from harness.protocol import Spec
from harness.report.rows import Row

Recipe = Mapping[str, str]

_NOTABLE_BREAKS = 0.01

_LONGEST_VALUE = 16
# These are recognised by their values alone.
_UNNAMED = ("trainer", "method", "pattern", "preset")


class NamedRecipe(Protocol):
    """A row of a report or a series of a sweep: its names, and the settings it was made with."""

    @property
    def spec(self) -> str: ...
    @property
    def label(self) -> str: ...
    @property
    def recipe(self) -> Recipe: ...


def differences(recipe: Recipe, other: Recipe) -> list[str]:
    """Name the settings that both recipes have, with different values."""
    return [name for name in recipe if other.get(name, recipe[name]) != recipe[name]]


def short_value(value: str) -> str:
    """Stand in for a setting too long to show, such as a regular expression."""
    return value if len(value) <= _LONGEST_VALUE else "custom"


def _distinctive(row: NamedRecipe, rows: Sequence[NamedRecipe]) -> dict[str, str]:
    """Pick the settings that describe a row: its trainer, its pattern, and what sets it apart."""
    shown = {}
    for name, value in row.recipe.items():
        varies = any(other.recipe.get(name, value) != value for other in rows)
        is_set = f"{name}=" in row.spec.replace("-", "_") or name in ("method", "preset")
        if name in ("trainer", "pattern") or (varies and is_set and value != "bpe"):
            shown[name] = short_value(value)
    # A name such as hf already gives the trainer, and SentencePiece is its own pattern.
    return {name: value for name, value in shown.items() if not row.label.startswith(value)}


def name_with_recipe(row: NamedRecipe, rows: Sequence[NamedRecipe]) -> str:
    """Name a winner with the settings that its name leaves out, since they may be why it won."""
    settings = (f"{name}={value}" for name, value in _distinctive(row, rows).items())
    recipe = ", ".join(setting for setting in settings if setting not in row.label.split(","))
    return f"{row.label} ({recipe})" if recipe else row.label


def recipe_cell(row: Row, rows: Sequence[Row]) -> str:
    if row.origin == "pretrained":
        return row.origin
    settings = _distinctive(row, rows).items()
    return " ".join(value if name in _UNNAMED else f"{name}={value}" for name, value in settings)


def confounded(winner: Row, rows: Sequence[Row]) -> list[Row]:
    """Find the winner's rivals that differ from it in more than one setting."""
    return [row for row in rows if row.can_win and len(differences(winner.recipe, row.recipe)) > 1]


def like_for_like(winner: Row, rivals: Sequence[Row]) -> list[str]:
    """List specs that each differ from the winner in one setting: its trainer, if that can be."""
    variants: dict[str, str] = {}
    for rival in rivals:
        for name in differences(winner.recipe, rival.recipe):
            kind = parse_spec((rival if name == "trainer" else winner).spec).kind
            spec = _spec_for(kind, {**winner.recipe, name: rival.recipe[name]})
            if spec:
                variants[spec] = name
    if not variants:
        return []
    other_trainers = [spec for spec, name in variants.items() if name == "trainer"]
    return [winner.spec, *(other_trainers or variants)]


def _spec_for(kind: str, wanted: Recipe) -> str | None:
    """Write the spec of this kind that has this recipe, if there is one."""
    changed = differences(wanted, recipe_of(Spec(kind, kind)))
    spec = ",".join([kind, *(f"{name}={wanted[name]}" for name in changed)])
    try:
        return None if differences(wanted, recipe_of(parse_spec(spec))) else spec
    except HarnessError:
        return None


def winner_caution(recipe: Recipe, figures: Metrics | None) -> list[str]:
    """Give the caveat for a winner that one of our methods trained, or whose tokens span words."""
    is_ours = recipe.get("trainer") == "local" and Method.from_options(recipe) != Method()
    rate = figures.prompt_break_rate if figures else None
    if not is_ours and (rate or 0) < _NOTABLE_BREAKS:
        return []
    breaks = "This text has no spaces, so the winner's prompt breaks could not be measured."
    if rate is not None:
        breaks = (
            f"At {percent(rate)} of the places between words, the winner gives a prompt ids that "
            "are not a prefix of the whole text's."
        )
    return [f"Fewer tokens is not a better model. {breaks}"]
