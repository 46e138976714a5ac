"""The rows of a run that counts money: each a tokenizer, with what it is charged and can take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from harness.base.download import in_background
from harness.catalog.kinds import adapter, expand_group, names_files, split_options
from harness.catalog.models import HostedModel, find_model, near_names
from harness.catalog.prices import Tariff
from harness.catalog.production import entry_of
from harness.catalog.row_options import read_row_options
from harness.errors import HarnessError, InputError, UnavailableError
from harness.protocol import ReadsConfig, RowOptions, Spec
from harness.study.candidates import Candidate, candidate, unavailable
from harness.study.priced_request import PricedRequest


@dataclass(frozen=True)
class Offer:
    """One row: a tokenizer, and perhaps the hosted model that it is counted for."""

    candidate: Candidate
    tariff: Tariff
    label: str
    model: HostedModel | None = None
    factor: float = 1
    estimate: bool = False
    """Whether the tokenizer only stands in for the model's. Such a row never wins."""
    notes: tuple[str, ...] = ()


def offers(request: PricedRequest, defaults: Sequence[str] = ()) -> list[Offer]:
    """Resolve the request's models and specs, or else `defaults`, and start their downloads.

    A model that is unknown is an offer whose candidate says why. If all are, that is an InputError.
    """
    flat = request.flat_tariff()
    if not (request.models or request.tokenizers):
        return [offer_of(candidate(spec), flat) for spec in defaults]
    shared: dict[str, Candidate] = {}
    found = [_offer_of_model(typed, flat, shared) for typed in dict.fromkeys(request.models)]
    unknown = [one.candidate for one in found if not one.candidate.spec.kind]
    if len(unknown) == len(found) and not request.tokenizers:
        raise InputError(" ".join(str(one.fetching.exception()) for one in unknown))
    for spec in dict.fromkeys(expand_group(request.tokenizers)):
        found.append(offer_of(shared.get(spec) or candidate(spec), flat))
    reading = [in_background(partial(_with_window, one)) for one in with_distinct_labels(found)]
    return [future.result() for future in reading]


def with_distinct_labels(found: Sequence[Offer]) -> list[Offer]:
    """Add the tokenizer to a label that an earlier row has."""
    named: dict[str, Offer] = {}
    for one in found:
        label = one.label
        while label in named:
            label = f"{label} ({split_options(one.candidate.spec.text)[0]})"
        named[label] = replace(one, label=label)
    return list(named.values())


def offer_of(chosen: Candidate, flat: Tariff) -> Offer:
    """Apply a spec's row options, `model=` included."""
    spec, row = chosen.spec, chosen.spec.row
    model = find_model(row.model) if row.model else None
    if row.model and not model:
        chosen = unavailable(spec.text, _unknown(row.model))
        return Offer(chosen, flat, row.label or row.model, HostedModel(row.model))
    offer = _offer(chosen, flat, row, model)
    if row.factor is None and (not model or _is_own_tokenizer(spec, model)):
        return offer
    note = (
        f"{offer.label} is an estimate, so it never wins: it is the count of "
        f"{split_options(spec.text)[0]}, times your factor of {row.factor or 1:g}."
    )
    return replace(offer, factor=row.factor or 1, estimate=True, notes=(note, *offer.notes))


def _is_own_tokenizer(spec: Spec, model: HostedModel) -> bool:
    entry, source = entry_of(spec), str(spec.source).lower()
    by_hub_name = "/" in source and f"/{model.name.lower()}".endswith(f"/{source}")
    return by_hub_name or model.spec == (entry.spec if entry else f"{spec.kind}:{spec.source}")


def _offer(chosen: Candidate, flat: Tariff, row: RowOptions, model: HostedModel | None) -> Offer:
    tariff = replace(flat, window=row.context or flat.window, output_price=row.output_price)
    if row.price is not None:
        tariff = replace(tariff, input_price=row.price, given_by="price=")
    if not model:
        return Offer(chosen, tariff, row.label or chosen.spec.text)
    if listing := model.listing:
        if not tariff.window:
            tariff = replace(tariff, window=listing.window, input_limit=model.input_limit)
        # A free tier, or a model that is charged by the minute, has no price for tokens.
        if listing.quote(flat.day, 1000).input_price:
            tariff = replace(tariff, listing=listing)
    notes = [f"{model.name} {model.remark}"] if model.remark else []
    if tariff.input_price is None and not tariff.listing:
        notes.append(model.why_no_price)
    return Offer(chosen, tariff, row.label or model.name, model, notes=tuple(notes))


def _offer_of_model(typed: str, flat: Tariff, shared: dict[str, Candidate]) -> Offer:
    """Models that have one tokenizer share its candidate, so that the text is counted once."""
    name, written = split_options(typed)
    for refused in written.keys() - {"label", "price", "output_price", "context"}:
        raise InputError(
            f"--model {typed}: a model has no option {refused}. It takes label, price, "
            "output_price and context. A stand-in is a spec: -t SPEC,model=NAME,factor=1.2."
        )
    row, model = read_row_options(typed, written), find_model(name)
    if model and model.spec:
        if model.spec not in shared:
            shared[model.spec] = candidate(model.spec)
        return _offer(shared[model.spec], flat, row, model)
    error = _not_public(name) if model else _unknown(name)
    if names_files(name) and not (model and model.listing and model.listing.name != name.lower()):
        chosen = candidate(name)
        if not (failure := chosen.fetching.exception()):
            return _offer(chosen, flat, row, replace(model or HostedModel(name), spec=name))
        error = UnavailableError(f"{error} Tried as a folder or a hub name: {failure}")
    return Offer(unavailable(name, error), flat, row.label or name, HostedModel(name))


def _unknown(name: str) -> UnavailableError:
    near = near_names(name)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    return UnavailableError(
        f"The model {name} is unknown.{hint} `harness models` lists the known ones. For any "
        "other, pass -t SPEC with --price DOLLARS_A_MILLION_TOKENS and --context TOKENS."
    )


def _not_public(name: str) -> UnavailableError:
    return UnavailableError(
        f"The tokenizer of {name} is not public, or is not known here, and none is guessed. If "
        "you have it, pass -t SPEC with --price and --context. For an estimate, measure a factor "
        f"on your own text and name a stand-in: -t tiktoken:o200k_base,model={name},factor=F."
    )


def _with_window(offer: Offer) -> Offer:
    """Take the window from the model's own config, where nothing else gave one."""
    spec = offer.candidate.spec
    if offer.tariff.window or offer.estimate or not spec.kind or spec.trained or entry_of(spec):
        return offer
    reader = adapter(spec.kind)
    if not isinstance(reader, ReadsConfig) or offer.candidate.fetching.exception():
        return offer
    try:
        config = reader.model_config(spec)
    except HarnessError as error:
        note = f"{offer.label} has no window, as its config could not be read: {error}"
        return replace(offer, notes=(*offer.notes, note))
    window, framing = config.window, config.framing_tokens
    limit = max(window - framing, 1) if window and framing else None
    return replace(offer, tariff=replace(offer.tariff, window=window, input_limit=limit))
