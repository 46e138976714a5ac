"""What a verdict says of trained rows: what each setting is worth, and what is left open."""

from collections.abc import Iterator, Sequence

from harness.base.figures import listed, percent
from harness.measure.loss import loses_text
from harness.output.blocks import Block, Code, Text
from harness.report.effects import Effect, unexplained
from harness.report.recipes import differences, like_for_like, short_value
from harness.report.result import Report
from harness.report.rows import Row

_NOUNS = {"trainer": "library", "pattern": "pattern", "method": "method"}


def effects_sentence(effects: Sequence[Effect], rows: Sequence[Row]) -> str:
    recipes = {row.spec: row.recipe for row in rows}
    clauses = []
    for effect in effects:
        setting = effect.setting
        better = short_value(recipes[effect.better][setting])
        worse = short_value(recipes[effect.worse][setting])
        pair = f"{better} against {worse}, a tie" if effect.tied else f"{better} against {worse}"
        noun = _NOUNS.get(setting, f"setting {setting}")
        clauses.append(f"the {noun} is worth {percent(effect.saving)} ({pair})")
    return f"All else being equal, {listed(clauses)}."


def trained_against_pretrained(trained: Sequence[Row], pretrained: Sequence[Row]) -> Iterator[str]:
    """Relate the best of each table in one sentence."""
    ours = trained[0]
    theirs = pretrained[0]
    if any(loses_text(row.loss) or row.estimate or row.only_counts for row in (ours, theirs)):
        return
    change = ours.ranked_tokens / theirs.ranked_tokens - 1
    amount = f"{percent(abs(change))} {'more' if change > 0 else 'fewer'} tokens"
    yield (
        f"Trained on this corpus, a vocabulary of {ours.vocab_size:,} takes {amount} here than "
        f"{theirs.label} does with {theirs.vocab_size:,}."
    )


def is_twin(row: Row, best: Row) -> bool:
    """Say whether a row only runs the winner's vocabulary in another library."""
    return row.borrows_trainer and not differences(row.recipe, best.recipe)


def unlike_rival(report: Report, rows: Sequence[Row]) -> Row | None:
    """Find a rival whose distance from the winner this run leaves unexplained, if that matters.

    It does if another run can explain it, or if none of the winner's own settings was measured.
    """
    winner = rows[0]
    if not winner.can_win:
        return None
    rivals = unexplained(winner, rows, report.effects)
    if report.like_for_like:
        rivals = [rival for rival in rivals if like_for_like(winner, [rival])]
    elif any(effect.better == winner.spec for effect in report.effects):
        return None
    return rivals[0] if rivals else None


def unlike_recipes(report: Report, rows: Sequence[Row]) -> Iterator[Block]:
    winner = rows[0]
    rival = unlike_rival(report, rows)
    if not rival:
        return
    settings = listed(differences(winner.recipe, rival.recipe))
    caution = f"{winner.label} and {rival.label} differ in more than one setting: {settings}."
    if not report.like_for_like:
        yield Text(f"{caution} These trainers cannot be given the same settings.")
        return
    yield Text(f"{caution} To compare like with like:")
    yield Code(report.like_for_like, shell=True)
