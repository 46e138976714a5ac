"""From what follows `--model` to the hosted model and its tokenizer."""

from dataclasses import replace
from datetime import date

from harness.catalog.models import HostedModel, find_model, unknown_model
from harness.catalog.patterns import is_pattern
from harness.catalog.specs import names_files, split_options
from harness.errors import InputError, UnavailableError
from harness.workers.handle import Handle

Handles = dict[str | Handle, Handle]
"""The handles that a run has started so far, by spec."""

MODEL_OPTIONS = {"label", "price", "output_price", "context", "reasoning"}


def resolve_model(typed: str, day: date, shared: Handles) -> tuple[HostedModel, Handle]:
    """Find a model, and start to download its tokenizer. If it has none, the handle says why.

    Models that have one tokenizer share its handle, so that a text is counted once.
    """
    name, written = split_options(typed)
    refused = sorted(written.keys() - MODEL_OPTIONS)
    if refused:
        raise InputError(
            f"--model {typed}: a model has no option {refused[0]}. It takes label, price, "
            "output_price, context and reasoning. For an estimate, give a spec: "
            "-t SPEC,model=NAME,factor=1.2."
        )
    model = find_model(name, day)
    error = model.not_public() if model else unknown_model(name)
    names_a_host = model and model.listing and model.listing.name != name.lower()
    is_known = model and model.spec and not model.assumed
    if names_files(name) and not (names_a_host or is_known):
        handle = Handle.of(name)
        failure = handle.download_error()
        if not failure:
            return _with_own_files(name, model), handle
        error = UnavailableError(f"{error} Tried as a folder or a hub name: {failure}")
    if not (model and model.spec):
        return model or HostedModel(name), Handle.unavailable(name, error)
    if model.spec not in shared:
        shared[model.spec] = Handle.of(model.spec)
    return model, shared[model.spec]


def refuse_patterns(models: list[str], command: str) -> None:
    """Refuse `--model all` and the like, in a command that does not rank models."""
    patterns = [typed for typed in models if is_pattern(typed)]
    if patterns:
        raise InputError(
            f"--model {patterns[0]} ranks models by price, which `harness {command}` does not. "
            "Use `harness cost`, or -t production for the tokenizers of today's models."
        )


def _with_own_files(name: str, model: HostedModel | None) -> HostedModel:
    """A folder or a hub name has its own tokenizer, so none is assumed."""
    if not model:
        return HostedModel(name, name)
    notes = tuple(note for note in model.notes if note != model.assumption)
    return replace(model, spec=name, vocabulary_only=False, assumption="", notes=notes)
