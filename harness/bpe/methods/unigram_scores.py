"""The scores that make a Unigram model use the pieces that an extension adds."""

from collections.abc import Collection, Mapping, Sequence

from harness.bpe.methods.scripts import is_letter_of

_SCORE_STEP = 2**-8
_BONUS = 16 * _SCORE_STEP


def unigram_scores(
    old: Mapping[str, float], new: Mapping[str, Sequence[str]], scripts: Collection[str]
) -> dict[str, float]:
    """Score a Unigram model's new pieces, each given with its parts, and the old ones of `scripts`.

    A new piece scores a little more than its parts together. Each old piece that goes on with a
    word loses as much, so another tokenization wins only by having fewer tokens. Scores are rounded
    so that sums are exact: SentencePiece adds in float32, and would break ties in its own way.

    >>> old = {"▁": -1.002, "▁가": -3.0, "나": -5.001}
    >>> unigram_scores(old, {"▁가나": ("▁가", "나")}, ["Hang"])
    {'▁가': -3.0, '나': -5.0625, '▁가나': -8.0}
    """
    # A lone ▁ keeps its score, so the pieces that start with one must stay clear of that.
    space = old.get("▁", 0)
    is_near = abs(space - _rounded(space)) < _SCORE_STEP / 4
    shift = _SCORE_STEP / 2 if is_near else 0

    def on_its_step(piece: str, score: float) -> float:
        return _rounded(score - shift) + shift if piece.startswith("▁") else _rounded(score)

    lowest = min(old.values())
    scores = {}
    for piece, score in old.items():
        if any(is_letter_of(character, scripts) for character in piece):
            penalty = 0 if piece.startswith("▁") else _BONUS
            scores[piece] = on_its_step(piece, score - penalty)
    for piece, parts in new.items():
        total = sum(scores[part] if part in scores else old[part] for part in parts)
        scores[piece] = on_its_step(piece, total + _BONUS if parts else lowest)
    return scores


def _rounded(score: float) -> float:
    return round(score / _SCORE_STEP) * _SCORE_STEP
