"""The rows of a run that counts money: each a tokenizer, with what it is charged and can take."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from harness.base.figures import listed
from harness.base.threads import in_background
from harness.catalog.kinds import adapter
from harness.catalog.models import HostedModel, find_model, model_key, unknown_model
from harness.catalog.patterns import is_pattern, models_matching
from harness.catalog.prices import Pricing
from harness.catalog.production import entry_of
from harness.catalog.row_options import read_row_options
from harness.catalog.served import day_of_prices
from harness.catalog.specs import split_options
from harness.errors import HarnessError, InputError
from harness.protocol import RowOptions, Spec
from harness.study.hosted import MODEL_OPTIONS, Handles, resolve_model
from harness.study.option_groups import PricedOptions
from harness.study.tokenizers import expanded, row_name
from harness.workers.handle import Handle


@dataclass(frozen=True)
class PricedTokenizer:
    """One row: a tokenizer, and perhaps the hosted model that it is counted for."""

    handle: Handle
    pricing: Pricing
    label: str
    model: HostedModel | None = None
    factor: float = 1
    estimate: bool = False
    """Whether the tokenizer is not known to be the model's own. Such a row never wins."""
    notes: tuple[str, ...] = ()
    reasoning: int | None = None
    typed: str = ""
    """What followed `--model`, if that gave it."""
    matched_as: str = ""
    """If a pattern gave it: its `model_key`, which the model has at every host."""
    rank: int | None = None
    """Its place by price among such rows, once they have been counted."""
    example: str | None = None
    """The model whose price it borrows, as a production tokenizer has none of its own."""


def priced_tokenizers(
    options: PricedOptions,
    defaults: Sequence[str] = (),
    own_windows: bool = True,
    logged: Collection[str] = (),
) -> list[PricedTokenizer]:
    """Resolve the options' models and specs, or else `defaults`, and start their downloads.

    With `own_windows`, a row that has no window takes the one in its model's config. A model that
    has no tokenizer is a row whose handle says why. If all are, that is an InputError, unless a
    log's usage can stand in: `logged` names its models. A pattern's rows come last, for
    `shortlist` to rank.
    """
    common = options.common_pricing()
    if not (options.models or options.tokenizers):
        return [_of_spec(Handle.of(spec), common) for spec in defaults]
    shared: Handles = {}
    patterns = [typed for typed in options.models if is_pattern(_without_options(typed))]
    names = (typed for typed in dict.fromkeys(options.models) if typed not in patterns)
    found = [_of_model(typed, common, shared) for typed in names]
    matched = [priced for typed in patterns for priced in _of_pattern(typed, common, shared)]
    if not (any(_can_run(priced, logged) for priced in found) or matched or options.tokenizers):
        raise InputError(" ".join(str(priced.handle.download_error()) for priced in found))
    for given in expanded(options.tokenizers):
        found.append(_of_spec(shared.get(given) or Handle.of(given, common.day), common))
    found = _with_distinct_labels(found)
    if own_windows:
        reading = [in_background(partial(_with_window, priced)) for priced in found]
        found = [future.result() for future in reading]
    by_label: dict[str, PricedTokenizer] = {}
    for priced in (*found, *matched):
        by_label.setdefault(priced.label, priced)
    return list(by_label.values())


def priced_by_name(typed: str, day: date) -> PricedTokenizer:
    """Resolve one name as `--model` does or, if it is no model's, as `-t` does."""
    name, written = split_options(typed)
    if written.keys() <= MODEL_OPTIONS and find_model(name, day):
        return _with_window(_of_model(typed, Pricing(day), {}))
    return _with_window(_of_spec(Handle.of(typed, day), Pricing(day)))


def _without_options(typed: str) -> str:
    name, _ = split_options(typed)
    return name


def _can_run(priced: PricedTokenizer, logged: Collection[str]) -> bool:
    if priced.handle.spec.kind:
        return True
    if priced.model and priced.model.name.lower() in logged:
        return True
    return bool(logged and priced.pricing.listing)


def with_example_price(priced: PricedTokenizer) -> PricedTokenizer:
    """Price a production tokenizer as its example model, unless the row has a model or a price."""
    entry = entry_of(priced.handle.spec)
    pricing = priced.pricing
    if priced.model or pricing.has_price or not (entry and entry.example):
        return priced
    model = find_model(entry.example, pricing.day)
    if not model:
        return priced
    pricing = _with_listed_price(pricing, model)
    return replace(priced, pricing=pricing, example=entry.example) if pricing.has_price else priced


def with_example_prices(
    wanted: Sequence[PricedTokenizer], options: PricedOptions
) -> list[PricedTokenizer]:
    """Do so for the rows that `production` or the defaults gave, which the user did not name."""
    named = set(map(row_name, options.tokenizers))
    return [
        priced if priced.handle.name in named else with_example_price(priced) for priced in wanted
    ]


def one_for_each_tokenizer(wanted: Sequence[PricedTokenizer]) -> list[PricedTokenizer]:
    """Of the rows that share a tokenizer, keep only the last."""
    return list({priced.handle.name: priced for priced in wanted}.values())


def distinct_handles(wanted: Sequence[PricedTokenizer]) -> list[Handle]:
    """List each tokenizer once, so that models which share one are counted once."""
    return [priced.handle for priced in one_for_each_tokenizer(wanted)]


def window_notes(wanted: Sequence[PricedTokenizer]) -> list[str]:
    """Name the models whose context window is not known."""
    labels = [
        priced.label
        for priced in wanted
        if priced.model and priced.handle.spec.kind and not priced.pricing.limit
    ]
    note = (
        f"No context window is known for {listed(labels)}, so what fits was not checked. "
        "To give a model one, add ,context=TOKENS to it."
    )
    return [note] if labels else []


def _with_distinct_labels(found: Sequence[PricedTokenizer]) -> list[PricedTokenizer]:
    """Add the tokenizer to a label that an earlier row has."""
    named: dict[str, PricedTokenizer] = {}
    for priced in found:
        label = priced.label
        while label in named:
            label = f"{label} ({_without_options(priced.handle.name)})"
        named[label] = replace(priced, label=label)
    return list(named.values())


def _of_spec(handle: Handle, common: Pricing) -> PricedTokenizer:
    """Apply a spec's row options, and the model that `model=` or the spec itself names."""
    spec = handle.spec
    row = spec.row
    model_name = row.model or spec.model
    model = find_model(model_name, common.day) if model_name else None
    if row.model and not model:
        handle = Handle.unavailable(spec.text, unknown_model(row.model))
        return PricedTokenizer(handle, common, row.label or row.model, HostedModel(row.model))
    priced = _priced(handle, common, row, model)
    if row.factor is None and (not model or _is_own_tokenizer(spec, model)):
        return priced
    note = (
        f"{priced.label} is an estimate, so it never wins: it is the count of "
        f"{_without_options(spec.text)}, times your factor of {row.factor or 1:g}."
    )
    return replace(priced, factor=row.factor or 1, estimate=True, notes=(note, *priced.notes))


def _is_own_tokenizer(spec: Spec, model: HostedModel) -> bool:
    entry = entry_of(spec)
    source = str(spec.source).lower()
    by_hub_name = "/" in source and f"/{model.name.lower()}".endswith(f"/{source}")
    return by_hub_name or model.spec == (entry.spec if entry else f"{spec.kind}:{spec.source}")


def _priced(
    handle: Handle, common: Pricing, row: RowOptions, model: HostedModel | None
) -> PricedTokenizer:
    pricing = replace(common, window=row.context or common.window, output_price=row.output_price)
    if row.price is not None:
        pricing = replace(pricing, input_price=row.price, given_by="price=")
    if not model:
        return PricedTokenizer(
            handle, pricing, row.label or handle.spec.text, reasoning=row.reasoning
        )
    if model.listing and not pricing.window:
        pricing = replace(pricing, window=model.listing.window, input_limit=model.input_limit)
    pricing = _with_listed_price(pricing, model)
    notes = list(model.notes)
    if pricing.input_price is None and not pricing.listing:
        notes.append(model.why_no_price)
    label = row.label or model.name
    return PricedTokenizer(
        handle,
        pricing,
        label,
        model,
        estimate=model.assumed,
        notes=tuple(notes),
        reasoning=row.reasoning,
    )


def _with_listed_price(pricing: Pricing, model: HostedModel) -> Pricing:
    listing = model.listing
    if not (listing and listing.has_price(pricing.day)):
        return pricing
    listed_on = day_of_prices(listing, (model.name,), pricing.day)
    return replace(pricing, listing=listing, listed_on=listed_on)


def _of_model(typed: str, common: Pricing, shared: Handles) -> PricedTokenizer:
    model, handle = resolve_model(typed, common.day, shared)
    _, written = split_options(typed)
    row = read_row_options(typed, written)
    priced = replace(_priced(handle, common, row, model), typed=typed)
    return priced if handle.spec.kind else replace(priced, notes=())


def _of_pattern(typed: str, common: Pricing, shared: Handles) -> list[PricedTokenizer]:
    """Give a row for each model that matches, at each host."""
    pattern, written = split_options(typed)
    if written:
        raise InputError(f"--model {typed}: a pattern takes no options. Name one model for those.")
    names = models_matching(pattern, common.day)
    if not names:
        raise InputError(
            f"No priced chat model whose tokenizer is known matches {pattern}. Give a host as in "
            "'openai/*', a name as in 'claude-*', or all. `harness models WORD` searches the names."
        )
    rows = [replace(_of_model(name, common, shared), matched_as=model_key(name)) for name in names]
    return _with_other_hosts_windows(rows)


def _with_other_hosts_windows(rows: Sequence[PricedTokenizer]) -> list[PricedTokenizer]:
    """A host that lists no window is taken to have the smallest that the model has elsewhere."""
    smallest: dict[str, int] = {}
    for priced in rows:
        window = priced.pricing.window
        if window:
            smallest[priced.matched_as] = min(window, smallest.get(priced.matched_as, window))
    filled = []
    for priced in rows:
        window = priced.pricing.window or smallest.get(priced.matched_as)
        filled.append(replace(priced, pricing=replace(priced.pricing, window=window)))
    return filled


def _with_window(priced: PricedTokenizer) -> PricedTokenizer:
    """Take the window from the model's own config, where nothing else gave one."""
    spec = priced.handle.spec
    if priced.pricing.window or priced.estimate or not spec.kind or spec.trained or entry_of(spec):
        return priced
    if priced.handle.download_error():
        return priced
    try:
        config = adapter(spec.kind).model_config(spec)
    except HarnessError as error:
        note = f"{priced.label} has no window, as its config could not be read: {error}"
        return replace(priced, notes=(*priced.notes, note))
    window = config.window
    framing = config.framing_tokens
    limit = max(window - framing, 1) if window and framing else None
    return replace(priced, pricing=replace(priced.pricing, window=window, input_limit=limit))
