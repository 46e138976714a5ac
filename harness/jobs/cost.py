"""What all of a corpus costs under tokenizers that already exist."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Unpack

from harness.corpus.gather import gather
from harness.errors import HarnessError, InputError
from harness.jobs.aligned import choose_lines, find_parallel
from harness.jobs.candidates import DEFAULT_PRETRAINED, candidates, require_loaded, versions
from harness.jobs.dataset import whole_corpus
from harness.jobs.measuring import Measured, Measuring
from harness.jobs.options import DEFAULT_SEED, Names, Options, as_list, comma_list
from harness.jobs.ranking import rank
from harness.jobs.record import record
from harness.jobs.report import Context, Price, Report, Row
from harness.jobs.workbench import workbench
from harness.measure.metrics import median, percentile
from harness.measure.price import MILLION, Tariff, resolve_model


def cost(
    corpus: Names = "sample",
    tokenizers: Names | None = None,
    *,
    models: str | Iterable[str] | None = None,
    price: float | None = None,
    context: int | None = None,
    price_date: str | None = None,
    parallel: Names | None = None,
    languages: str | Iterable[str] | None = None,
    reference: str = "en",
    seed: int = DEFAULT_SEED,
    **options: Unpack[Options],
) -> Report:
    if price is not None and not 0 < price <= MILLION:
        raise InputError(f"--price cannot be {price}. Give dollars a million tokens, such as 2.5.")
    if context is not None and context < 1:
        raise InputError(f"--context cannot be {context}. Give the window in tokens.")
    corpus, named, parallel = as_list(corpus) or ["sample"], as_list(tokenizers), as_list(parallel)
    models, languages, day = as_list(models), comma_list(languages), _day(price_date)
    wanted = [resolve_model(model, price, context, day) for model in models]
    flat = Tariff(flat_price=price, window=context)
    wanted += [(spec, flat) for spec in (named if named or models else DEFAULT_PRETRAINED)]
    # Models that share a tokenizer are counted once.
    chosen = candidates([spec for spec, _ in wanted])
    require_loaded(chosen, "cost")
    with workbench(options) as bench:
        bench.connect(versions(chosen))
        dataset = whole_corpus(bench, gather(corpus, languages, bench.scratch), len(chosen))
        source = find_parallel(bench, parallel, corpus, languages, reference)
        aligned = choose_lines(source, dataset, "all", seen=())
        measured = Measuring(bench, dataset, "all", aligned, seed).rows(chosen)
    by_spec = {one.row.spec: one for one in measured}
    rows = tuple(_priced(by_spec[spec], tariff) for spec, tariff in dict.fromkeys(wanted))
    settings = {
        "corpus": corpus,
        "tokenizers": named,
        "models": models,
        "price": price,
        "context": context,
        "price_date": day.isoformat() if models else None,
        "parallel": parallel,
        "languages": languages,
        "reference": reference,
        "seed": seed,
        **bench.reading,
    }
    inputs = [aligned.summary and aligned.summary.hash, [row.fingerprint for row in rows]]
    cheapest, rankings = rank(measured, seed)
    return Report(
        **record("cost", settings, dataset, chosen, aligned.notes, inputs),
        complete=not ((named or models) and any(row.error for row in rows))
        and not (parallel and isinstance(source, HarnessError)),
        cheapest_lossless=cheapest,
        rankings=rankings,
        stages={
            "training": None,
            "figures": "all",
            "premium": aligned.summary.name if aligned.summary else None,
        },
        parallel=aligned.summary,
        tokenizers=rows,
    )


def _day(written: str | None) -> date:
    try:
        return date.fromisoformat(written) if written else datetime.now(UTC).date()
    except ValueError:
        raise InputError(f"--price-date cannot be {written!r}. Write it as 2026-01-31.") from None


def _priced(measured: Measured, tariff: Tariff) -> Row:
    row, total = replace(measured.row, model=tariff.model), measured.total
    if total is None or measured.languages is None:
        return row
    price = None
    if (dollars := tariff.dollars(total.lengths)) is not None:
        tokens = total.sums["tokens"]
        price = Price(
            total=dollars,
            per_million_tokens=round(dollars * MILLION / tokens, 9) if tokens else None,
            per_million_chars={
                tag: (tariff.dollars(tally.lengths) or 0.0) * MILLION / tally.sums["chars"]
                for tag, tally in measured.languages.items()
            },
            source=tariff.source,
        )
    window = tariff.window
    context = Context(
        median=median(total.lengths),
        p95=percentile(total.lengths, 95),
        longest=max(total.lengths),
        window=window,
        overflow=window and sum(n for length, n in total.lengths.items() if length > window),
        overflowing=tuple(one for one in total.longest if window and one.tokens > window),
        chars_that_fit={
            tag: window * tally.sums["chars"] // tally.sums["tokens"]
            for tag, tally in measured.languages.items()
            if window and tally.sums["tokens"]
        },
    )
    return replace(row, price=price, context=context)
