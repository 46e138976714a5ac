"""Try several vocabulary sizes, and recommend one."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

from harness.base.option import amount, comma_list, option
from harness.commands.report.recipes import winner_caution
from harness.commands.sweep.budget import Budget
from harness.commands.sweep.result import Sweep
from harness.commands.sweep.sizes import REFINEMENTS, neighbours, usual_sizes
from harness.commands.sweep.sweeping import Sweeping
from harness.corpus.training_text import check_request
from harness.errors import InputError
from harness.study.candidates import (
    DEFAULT_TRAINERS,
    candidates,
)
from harness.study.option_groups import (
    HeldOutRequest,
)
from harness.study.request import job
from harness.study.study import TrainingStudy


def _sizes(given: Any) -> list[int]:
    """Take one size or several, as numbers or as they are typed: `384,512,16k`."""
    items = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    typed = comma_list([item for item in items if isinstance(item, str)])
    if any(
        len(b) == 3 and b.isdecimal() and (b[0] == "0" or (len(a) < 3 and a.isdecimal()))
        for a, b in pairwise(typed)
    ):
        raise InputError("Commas separate --vocab-sizes, so write 16000 or 16k, not 16,000.")
    numbers = (operator.index(item) for item in items if not isinstance(item, str))
    sizes = sorted({*numbers, *map(amount, typed)})
    check_request(min(sizes, default=None), ())
    return sizes


@dataclass(frozen=True, kw_only=True)
class SweepRequest(Budget, HeldOutRequest):
    command = "sweep"
    always_recorded = (
        "vocab_sizes dim body_params untied max_embedding_share "
        "special languages seed on max_train_bytes"
    )

    vocab_sizes: list[int] = option(
        (),
        "The sizes to try. Default: the usual ones that the trainers can reach, then more around "
        "the best.",
        "N,N",
        flags=("--vocab-size", "--vocab-sizes"),
        many=True,
        commas=True,
        convert=_sizes,
    )


@job(SweepRequest)
def sweep(request: SweepRequest) -> Sweep:
    """Measure each trainer at several vocabulary sizes, and recommend one.

    A larger vocabulary needs fewer tokens but more parameters. Given `dim` and `body_params`,
    the size with the least compute per character is recommended. That weighs cost, not quality.

        result = harness.sweep("ko_wiki", "local", dim=768, body_params=59_000_000)
        print(result.recommended.vocab_size)

    Returns:
        A `Sweep` with one series of points for each tokenizer.
    """
    chosen = candidates(request.tokenizers or DEFAULT_TRAINERS)
    with TrainingStudy.open(request, chosen) as study:
        bench, sweeping = study.bench, Sweeping(study, request, request.seed, request.on)
        text_bytes = study.dataset.size(*sweeping.parts)
        bench.start_workers(text_bytes * (len(request.vocab_sizes) or 8), len(chosen))
        reach = range(0) if request.vocab_sizes else sweeping.reach(chosen)
        sizes = request.vocab_sizes or usual_sizes(reach)
        points = sum(len(sizes) if one.spec.trained else 1 for one in chosen)
        with bench.showing("Measuring", text_bytes * points):
            series = bench.each_row(partial(sweeping.series, sizes), chosen)
        for _ in range(REFINEMENTS if reach and request.rule else 0):
            best = request.recommend(series)
            added = neighbours(best.vocab_size if best else sizes[0], sizes, reach)
            with bench.showing("Refining", text_bytes * len(added) * len(chosen)):
                series = bench.each_row(
                    partial(sweeping.refined, added), zip(chosen, series, strict=True)
                )
            sizes = sorted([*sizes, *added])
    result = Sweep(
        **study.record([study.trainer.hash, *sorted(sweeping.fingerprints)], vocab_sizes=sizes),
        complete=not (request.tokenizers and any(one.error for one in series))
        and any(point.vocab_size for one in series for point in one.points),
        recommended=request.recommend(series),
        rule=request.rule,
        tokenizers=tuple(series),
    )
    winner, point = result.recommended_series, result.recommended_point
    if not (winner and point):
        return result
    caution = winner_caution(winner.recipe, point.part(request.on))
    return replace(result, notes=(*result.notes, *caution))
