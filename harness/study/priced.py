"""The rows of a run that counts money: each a tokenizer, with what it is charged and can take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from harness.base.figures import listed
from harness.base.threads import in_background
from harness.catalog.kinds import adapter
from harness.catalog.models import HostedModel, find_model, unknown_model
from harness.catalog.prices import Pricing
from harness.catalog.production import entry_of
from harness.catalog.row_options import read_row_options
from harness.catalog.specs import names_files, split_options
from harness.errors import HarnessError, InputError, UnavailableError
from harness.protocol import RowOptions, Spec
from harness.study.option_groups import PricedOptions
from harness.study.tokenizers import expanded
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


def priced_tokenizers(
    options: PricedOptions, defaults: Sequence[str] = (), own_windows: bool = True
) -> list[PricedTokenizer]:
    """Resolve the options' models and specs, or else `defaults`, and start their downloads.

    With `own_windows`, a row that has no window takes the one in its model's config. A model that
    is unknown is a row whose handle says why. If all are, that is an InputError.
    """
    common = options.common_pricing()
    if not (options.models or options.tokenizers):
        return [_of_spec(Handle.of(spec), common) for spec in defaults]
    shared: dict[str | Handle, Handle] = {}
    found = [_of_model(typed, common, shared) for typed in dict.fromkeys(options.models)]
    unknown = [priced.handle for priced in found if not priced.handle.spec.kind]
    if len(unknown) == len(found) and not options.tokenizers:
        raise InputError(" ".join(str(handle.download_error()) for handle in unknown))
    for given in expanded(options.tokenizers):
        found.append(_of_spec(shared.get(given) or Handle.of(given, common.day), common))
    found = _with_distinct_labels(found)
    if not own_windows:
        return found
    reading = [in_background(partial(_with_window, priced)) for priced in found]
    return [future.result() for future in reading]


def distinct_handles(wanted: Sequence[PricedTokenizer]) -> list[Handle]:
    """List each tokenizer once, so that models which share one are counted once."""
    return list({priced.handle.name: priced.handle for priced in wanted}.values())


def window_notes(wanted: Sequence[PricedTokenizer]) -> list[str]:
    """Name the models whose context window is not known."""
    labels = [p.label for p in wanted if p.model and p.handle.spec.kind and not p.pricing.limit]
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
            label = f"{label} ({split_options(priced.handle.name)[0]})"
        named[label] = replace(priced, label=label)
    return list(named.values())


def _of_spec(handle: Handle, common: Pricing) -> PricedTokenizer:
    """Apply a spec's row options, and the model that `model=` or the spec itself names."""
    spec, row = handle.spec, handle.spec.row
    model = find_model(named, common.day) if (named := row.model or spec.model) else None
    if row.model and not model:
        handle = Handle.unavailable(spec.text, unknown_model(row.model))
        return PricedTokenizer(handle, common, row.label or row.model, HostedModel(row.model))
    priced = _priced(handle, common, row, model)
    if row.factor is None and (not model or _is_own_tokenizer(spec, model)):
        return priced
    note = (
        f"{priced.label} is an estimate, so it never wins: it is the count of "
        f"{split_options(spec.text)[0]}, times your factor of {row.factor or 1:g}."
    )
    return replace(priced, factor=row.factor or 1, estimate=True, notes=(note, *priced.notes))


def _is_own_tokenizer(spec: Spec, model: HostedModel) -> bool:
    entry, source = entry_of(spec), str(spec.source).lower()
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
    if listing := model.listing:
        if not pricing.window:
            pricing = replace(pricing, window=listing.window, input_limit=model.input_limit)
        if listing.has_price(common.day):
            pricing = replace(pricing, listing=listing)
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
        notes=(*notes,),
        reasoning=row.reasoning,
    )


def _of_model(typed: str, common: Pricing, shared: dict[str | Handle, Handle]) -> PricedTokenizer:
    """Models that have one tokenizer share its handle, so that the text is counted once."""
    name, written = split_options(typed)
    if refused := sorted(
        written.keys() - {"label", "price", "output_price", "context", "reasoning"}
    ):
        raise InputError(
            f"--model {typed}: a model has no option {refused[0]}. It takes label, price, "
            "output_price, context and reasoning. For an estimate, give a spec: "
            "-t SPEC,model=NAME,factor=1.2."
        )
    row, model = read_row_options(typed, written), find_model(name, common.day)
    if model and model.spec:
        if model.spec not in shared:
            shared[model.spec] = Handle.of(model.spec)
        return _priced(shared[model.spec], common, row, model)
    error = model.not_public() if model else unknown_model(name)
    if names_files(name) and not (model and model.listing and model.listing.name != name.lower()):
        handle = Handle.of(name)
        if not (failure := handle.download_error()):
            return _priced(handle, common, row, replace(model or HostedModel(name), spec=name))
        error = UnavailableError(f"{error} Tried as a folder or a hub name: {failure}")
    return PricedTokenizer(
        Handle.unavailable(name, error), common, row.label or name, HostedModel(name)
    )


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
    window, framing = config.window, config.framing_tokens
    limit = max(window - framing, 1) if window and framing else None
    return replace(priced, pricing=replace(priced.pricing, window=window, input_limit=limit))
