"""From the name of a hosted model to its tokenizer, its host and its limits. None is guessed."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from harness.catalog.kinds import working_adapters
from harness.catalog.prices import Listing, hosts, listing_at
from harness.catalog.production import catalogue_data, production_tokenizers

# OpenAI writes ft:BASE:org:suffix:id, and Azure BASE.ft-id.
_FINE_TUNED = re.compile(r"ft:([^:]+)(?::.*)?|(.+)\.ft-.*")


@dataclass(frozen=True)
class HostedModel:
    """What is known about a model's name."""

    name: str
    """As the user typed it."""
    spec: str | None = None
    """Its tokenizer, or None if that is not public or not known here."""
    vocabulary_only: bool = False
    """Whether the tokenizer counts its text, but has another model's special tokens and chats."""
    remark: str | None = None
    listing: Listing | None = None
    """Its price and window, if the name settles who hosts it."""
    offered_as: tuple[str, ...] = ()
    """Names that would settle it."""

    @property
    def input_limit(self) -> int | None:
        """The most tokens of input that it takes, where that is less than its window."""
        if not (self.listing and self.listing.window):
            return None
        limit = catalogue_data()["input_limits"].get(_own_name(self.listing.id))
        return int(limit) if limit and limit < self.listing.window else None

    @property
    def why_no_price(self) -> str:
        """The note for a row that has tokens but no dollars."""
        if self.offered_as:
            return (
                f"{self.name} has no price, since hosts' prices differ. Name a host, as in "
                f"{' or '.join(self.offered_as[:3])}, or give --price."
            )
        return f"No price is known for {self.name}. Give --price, or price= for its row alone."


def find_model(typed: str) -> HostedModel | None:
    """Look up `ID` or `HOST/ID` of genai-prices, a fine-tuned id, or a family's name."""
    lowered = typed.strip().lower()
    host, slash, name = lowered.partition("/")
    at_host = _find(typed, host, name) if slash else None
    return at_host or _find(typed, None, lowered)


def _find(typed: str, host: str | None, name: str) -> HostedModel | None:
    if tuned := _FINE_TUNED.fullmatch(name):
        return _fine_tuned(typed, host or "openai", name, base=tuned[1] or tuned[2])
    exactly = _with_tokenizer(typed, name, is_listed=False)
    listing = listing_at(host, name)
    if listing and (listing.exact or exactly.spec):
        return replace(_with_tokenizer(typed, name, is_listed=True), listing=listing)
    if host:
        return None
    found = [entry for host in hosts() if (entry := listing_at(host, name)) and entry.exact]
    # genai-prices does not imply OpenAI for its embedding and older models.
    found = [entry for entry in found if entry.host == "openai"] or found
    family = production_tokenizers().get(name)
    if family:
        return replace(exactly, offered_as=(family.example,) if family.example else ())
    if not found:
        return exactly if exactly.spec else None
    model = _with_tokenizer(typed, name, is_listed=True)
    if len(found) == 1:
        return replace(model, listing=found[0])
    found.sort(key=lambda entry: entry.host.startswith("huggingface"))
    return replace(model, offered_as=tuple(f"{entry.host}/{name}" for entry in found))


def _fine_tuned(typed: str, host: str, name: str, base: str) -> HostedModel | None:
    """A fine-tuned model has its base's tokenizer, but a price of its own or none."""
    if not (model := _find(typed, host, base)):
        return None
    listing = listing_at(host, name)
    # genai-prices would give ft:gpt-4.1 the price of gpt-4.
    if listing and model.listing and _FINE_TUNED.fullmatch(listing.id):
        return replace(model, listing=replace(listing, window=model.listing.window))
    return replace(model, listing=None)


def _own_name(name: str) -> str:
    """Leave out what a host puts first: `meta-llama/x` and `us.meta.x` both give `x`."""
    return re.sub(f"^{catalogue_data()['host_prefix']}", "", name.lower().rpartition("/")[2])


def _with_tokenizer(typed: str, name: str, is_listed: bool) -> HostedModel:
    """Find a model's tokenizer. Patterns and prefixes count only for a name that is listed."""
    own = _own_name(name) if is_listed else name

    def matches(patterns: Sequence[str]) -> bool:
        suffix = catalogue_data()["host_suffix"]
        return is_listed and any(re.fullmatch(pattern + suffix, own) for pattern in patterns)

    for entry in production_tokenizers().values():
        if own == entry.name or matches(entry.models):
            return HostedModel(typed, entry.spec)
        if matches(entry.same_vocabulary):
            return HostedModel(typed, entry.spec, vocabulary_only=True)
        if own in entry.counted:
            remark = f"is counted with {entry.name}'s tokenizer, as by {entry.counted_by}."
            return HostedModel(typed, entry.spec, vocabulary_only=True, remark=remark)
    for kind, adapter in working_adapters().items():
        if found := adapter.source_for_model(own):
            source, exact = found
            if exact or is_listed:
                return HostedModel(typed, f"{kind}:{source}")
    return HostedModel(typed)


@cache
def listed_models() -> dict[str, str | None]:
    """Return each `HOST/ID` of genai-prices, with the spec of its tokenizer if that is known."""
    return {
        f"{host}/{model.id}": _with_tokenizer(model.id, model.id.lower(), is_listed=True).spec
        for host, provider in hosts().items()
        for model in provider.models
        if not _FINE_TUNED.fullmatch(model.id)
    }


def near_names(typed: str) -> list[str]:
    """Suggest up to three names that resemble this one, and whose tokenizers are known."""
    usable = [name.lower() for name, spec in listed_models().items() if spec]
    if "/" not in typed:
        usable = [name.partition("/")[2] for name in usable]
    names = dict.fromkeys([*usable, *production_tokenizers()])
    return difflib.get_close_matches(typed.lower(), names, n=3, cutoff=0.55)
