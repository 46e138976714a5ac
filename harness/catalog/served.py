"""Whose price applies to a logged call, from the names and addresses that its record gives."""

import re
from functools import lru_cache

from harness.catalog.models import model_as_named
from harness.catalog.prices import Listing, hosts

_BEDROCK = re.compile(r"arn:aws:bedrock|([a-z-]+\.)?[a-z]+\.[a-z][\w.-]*:\d$")


@lru_cache(maxsize=4096)
def listing_served(models: tuple[str, ...], named_hosts: tuple[str, ...]) -> Listing | None:
    """Find the first of a model's names at the first known host, or else at its maker."""
    host = next(filter(None, map(host_named, named_hosts)), None)
    for name in models:
        # LiteLLM puts the host before the model, and Google a path.
        prefix, _, rest = name.partition("/")
        own_host = host_named(prefix) if rest else None
        short = re.sub("^(.*/)?models/", "", name)
        forms = [f"{host}/{short}"] if host else [short]
        forms += [f"{own_host}/{rest}"] if own_host and host in (None, own_host) else []
        forms += [f"aws/{name.rpartition('/')[2]}"] if not host and _BEDROCK.match(name) else []
        for model in filter(None, map(model_as_named, forms)):
            if model.listing and host in (None, model.listing.host):
                return model.listing
    return None


def host_named(name: str) -> str | None:
    """Return genai-prices' id for a host's address, or for a name such as `vertex_ai`."""
    from genai_prices.data_snapshot import find_provider_by_id

    name = name.strip().lower()
    address = name if "://" in name else f"https://{name}"
    for id, provider in hosts().items():
        if re.match(provider.api_pattern, address):
            return id
    # A gateway's address may hold any word.
    is_word = re.fullmatch(r"(\w+\.)?[\w -]+", name)
    provider = find_provider_by_id(list(hosts().values()), name) if is_word else None
    return provider.id if provider else None
