from collections import Counter
from datetime import date

import pytest

from harness.catalog.models import find_model, listed_models
from harness.catalog.prices import Pricing
from harness.catalog.production import production_tokenizers

O200K = "tiktoken:o200k_base"
DAY = date(2026, 12, 1)


def input_price(model):
    return Pricing(DAY, model.listing).dollars(Counter({1000: 1000}))


@pytest.mark.parametrize(
    ("name", "spec", "host", "price"),
    [
        ("gpt-5", O200K, "openai", 1.25),
        ("OpenAI/GPT-5", O200K, "openai", 1.25),
        ("text-embedding-3-small", "tiktoken:cl100k_base", "openai", 0.02),
        ("ft:gpt-4o-mini-2024-07-18:org::id", O200K, "openai", 0.3),
        ("groq/llama-3.3-70b-versatile", "llama-3", "groq", 0.59),
        ("llama-3.3-70b-versatile", "llama-3", "groq", 0.59),
        ("groq/qwen/qwen3-32b", "qwen3", "groq", 0.29),
        ("aws/google.gemma-3-27b-it", "gemma-3", "aws", 0.23),
        ("gemini-2.5-flash", "gemma-3", "google", 0.3),
        ("moonshotai/kimi-k2", "kimi-k2", "moonshotai", 0.57),
        ("claude-sonnet-4-5", None, "anthropic", 3),
    ],
)
def test_a_name_gives_its_tokenizer_host_and_price(name, spec, host, price):
    model = find_model(name)
    assert (model.name, model.spec, model.listing.host) == (name, spec, host)
    assert input_price(model) == pytest.approx(price)


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        ("llama-3", "llama-3"),
        ("qwen/qwen3-32b", "qwen3"),
        ("deepseek-r1-distill-llama-70b", "llama-3"),
        ("ft:gpt-4.1-2025-04-14:org::id", O200K),
    ],
)
def test_a_name_that_settles_no_host_has_no_price(name, spec):
    model = find_model(name)
    assert (model.spec, model.listing) == (spec, None)


@pytest.mark.parametrize(
    "name",
    ["gemini-3.6-flash", "mistral-large", "together/Qwen/Qwen3.5-9B", "groq/llama2-70b-4096"],
)
def test_a_relative_of_a_known_model_gets_no_tokenizer(name):
    assert find_model(name).spec is None


@pytest.mark.parametrize(
    "name",
    ["gpt-5-nonsense", "deepseek-v4-pro-x", "gemini-2.5-pro-x", "groq/gpt-5", "llama-3.3-71b", ""],
)
def test_a_made_up_name_is_unknown(name):
    assert find_model(name) is None


def test_gemini_follows_googles_sdk():
    assert find_model("gemini-3.5-flash").spec == "gemma-4"
    assert "Google's SDK" in find_model("gemini-2.5-pro").remark


def test_a_price_says_whose_it_is():
    assert "reseller" in Pricing(DAY, find_model("gpt-oss-120b").listing).source
    assert "Groq" in Pricing(DAY, find_model("groq/openai/gpt-oss-120b").listing).source


def test_every_name_that_is_listed_can_be_given():
    for name, spec in listed_models().items():
        if spec:
            assert find_model(name).spec == spec, name
    for entry in production_tokenizers().values():
        assert find_model(entry.example).spec == entry.name
        assert input_price(find_model(entry.example)) > 0
