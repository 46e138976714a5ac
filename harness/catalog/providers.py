"""How a provider counts and charges one model's requests, from `providers.toml`."""

import re
import tomllib
from functools import cache
from importlib import resources
from typing import Any

from harness.catalog.models import HostedModel

_CONDITIONS = ("tokenizers", "models", "hosts")


@cache
def _rules() -> list[dict[str, Any]]:
    text = (resources.files("harness.corpora") / "providers.toml").read_text(encoding="utf-8")
    return list(tomllib.loads(text)["rules"])


def provider_rules(tokenizer: str | None, model: HostedModel | None) -> dict[str, Any]:
    """Merge the rules that fit a tokenizer's spec, and the model and host that it stands for."""
    id, host = (model.id, model.host) if model else ("", None)
    merged: dict[str, Any] = {}
    for rule in _rules():
        if (
            tokenizer in rule.get("tokenizers", [tokenizer])
            and re.fullmatch(rule.get("models", ".*"), id)
            and host in rule.get("hosts", [host])
        ):
            for key in rule.keys() - _CONDITIONS:
                value, before = rule[key], merged.get(key)
                merged[key] = before | value if type(before) is type(value) is dict else value
    return merged
