"""The Markdown page to paste, its LaTeX table, and the dollars of production tokenizers."""

from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

import harness
from tests.helpers import one_line, sample
from tests.outside import corpus_texts, encoding, pretrained

O200K = "tiktoken:o200k_base"


def tables(markdown):
    """Each table as a list of rows, the header first."""
    found = []
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    for before, token in pairwise(tokens):
        if token.type == "table_open":
            found.append([])
        elif token.type == "tr_open":
            found[-1].append([])
        elif before.type in ("th_open", "td_open"):
            found[-1][-1].append("".join(child.content for child in token.children))
    return found


@pytest.fixture(scope="module")
def production():
    corpus_texts("ntrex", "ko")
    for name in (
        "llama-3",
        "llama-4",
        "qwen3",
        "deepseek-v4",
        "gemma-3",
        "mistral-nemo",
        "kimi-k2",
    ):
        pretrained(name)
    return harness.cost("ntrex", "production", price_date="2026-12-01")


@pytest.mark.slow
def test_the_page_has_the_answer_one_table_the_credits_and_the_command(production):
    page = production.render("markdown")
    assert len(page.splitlines()) <= 60
    ((header, *rows),) = tables(page)
    cells = dict(zip(header, next(row for row in rows if row[0] == O200K), strict=True))
    # 51,860 and 79,259 tokens, at $1.25 a million.
    assert (cells["en"], cells["ko"]) == ("51,860 ($0.0648)", "1.53× ($0.0991)")
    assert cells["priced as"] == "openai/gpt-5"
    assert len(rows) == 8
    assert "In peak hours, deepseek-v4 costs 2 times its off-peak price." in page
    assert "Federmann et al. 2022" in page
    assert "qwen3 by Alibaba, Apache-2.0" in page
    assert page.endswith(f"```sh\n{production.command}\n```\n")


@pytest.mark.slow
def test_example_prices_decide_no_winner(production):
    by_price = sorted(production.tokenizers, key=lambda row: row.price.total)
    assert by_price[-1].price.example == "openai/gpt-5"
    english = harness.cost("ntrex", "production", languages="en", price_date="2026-12-01")
    assert str(english).startswith(f"The cheapest lossless tokenizer on ntrex is {O200K}: 51,860")


@pytest.mark.slow
def test_the_default_rows_have_example_prices_and_a_given_price_wins(production):
    texts = sample("ko")[:5]
    examples = [row.price.example for row in harness.cost(texts=texts).tokenizers]
    assert examples[0] == "openai/gpt-5"
    assert all(examples)
    own = harness.cost(texts=texts, price=2).tokenizers
    assert {(row.price.example, row.price.per_million_tokens) for row in own} == {(None, 2)}


@pytest.fixture(scope="module")
def own_text():
    encoding("o200k_base")
    texts = {"en": sample("en")[:9], "ko": sample("ko")[20:25]}
    return texts, harness.cost(texts=texts, tokenizers=O200K, price=1_000_000)


def test_text_that_is_not_aligned_has_tokens_and_dollars_in_each_language(own_text):
    texts, report = own_text
    encode = encoding("o200k_base").encode_ordinary_batch
    ((header, row),) = tables(report.render("markdown"))
    cells = dict(zip(header, row, strict=True))
    for tag, lines in texts.items():
        tokens = sum(map(len, encode(lines)))
        assert cells[tag] == f"{tokens} (${tokens}.00)"


def test_details_and_a_saved_folder_give_everything(own_text, tmp_path):
    _, report = own_text
    report.save(tmp_path)
    saved = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert tables(saved) == tables(report.render("markdown", details=True))
    assert len(tables(saved)) > 5
    assert report.signature in saved


def test_latex_gives_the_main_table_alone(own_text):
    _, report = own_text
    latex = report.render("latex")
    rules = [line for line in latex.splitlines() if line.endswith("rule")]
    assert rules == [r"\toprule", r"\midrule", r"\bottomrule"]
    assert "tokenizer & all & en & ko" in latex
    assert report.render("latex", details=True).count(r"\toprule") > 5


def test_a_comparison_has_trained_and_pretrained_rows_in_its_one_table():
    encoding("o200k_base")
    report = harness.compare("sample", ["sentencepiece,preset=library", "local", O200K])
    page = report.render("markdown")
    ((header, *rows),) = tables(page)
    assert [row[0] for row in rows] == ["local", "sentencepiece,preset=library", O200K]
    assert (rows[0][1], rows[2][1]) == ("gpt2", "pretrained")
    assert {"size", "ko", "roundtrip", "ko premium"} <= set(header)
    assert "Lossy, so not ranked: sentencepiece,preset=library" in one_line(page)


def test_models_are_listed_from_the_cheapest():
    encoding("o200k_base")
    report = harness.cost(texts=["tea"], models=["gpt-5", "gpt-5-mini"], price_date="2026-12-01")
    ((_, *rows),) = tables(report.render("markdown"))
    assert [row[0] for row in rows] == ["gpt-5-mini", "gpt-5"]
