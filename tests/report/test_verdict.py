"""The first screen of a report: what it says, and that it fits."""

import re
import shlex

import pytest
import wcwidth

import harness
from tests.helpers import one_line, run_json, sample, write_lines
from tests.outside import corpus_texts, encoding, pretrained

DEFAULTS = ["tiktoken:o200k_base", "qwen3", "deepseek-v4", "gemma-3"]


def fits_a_screen(result):
    lines = str(result).splitlines()
    return len(lines) <= 45 and max(map(wcwidth.wcswidth, lines)) <= 80


def verdict(result):
    return one_line(str(result).partition("\n\n")[0])


@pytest.fixture(scope="module")
def chinese():
    corpus_texts("zh_wiki")
    corpus_texts("ntrex", "ko")
    for spec in DEFAULTS:
        pretrained(spec)
    return harness.compare("zh_wiki")


@pytest.mark.slow
def test_the_default_comparison_settles_the_recipe_on_one_screen(chinese):
    assert fits_a_screen(chinese)
    assert [row.spec for row in chinese.tokenizers if row.origin == "pretrained"] == DEFAULTS
    assert (chinese.cheapest_lossless, chinese.like_for_like) == ("local,pattern=cl100k", None)
    said = verdict(chinese)
    assert said.startswith("The recipe to use on zh_wiki is local,pattern=cl100k")
    assert "the pattern is worth 3.4% (cl100k against gpt2)" in said
    assert "the library is worth <0.1% (hf against local, a tie)" in said
    tokens = {row.spec: row.total.tokens for row in chinese.tokenizers}
    saved = 1 - tokens["tiktoken"] / tokens["deepseek-v4"]
    page = one_line(str(chinese))
    assert f"16,000 takes {saved:.1%} fewer tokens here than deepseek-v4 does with 129,280" in page
    assert "1,446,137 characters in 3,104 documents" in page


@pytest.mark.slow
def test_only_notes_that_change_a_decision_are_on_the_screen(chinese):
    notes = [line for line in str(chinese).splitlines() if line.startswith("- ")]
    assert notes == ["- Lossy, so not ranked: sentencepiece,preset=library (7,747 characters)."]
    assert all(note in one_line(chinese.render(details=True)) for note in chinese.notes)
    assert len(chinese.notes) == 4


@pytest.mark.parametrize(
    ("trained_on", "shown"), [(["ko"], []), (["ko", "zh-Hans"], []), (["en", "ko"], ["ko"])]
)
def test_a_trained_row_has_premiums_only_for_what_it_learned(trained_on, shown):
    texts = {tag: [f"{n} {line[::-1]}" for n, line in enumerate(sample(tag))] for tag in trained_on}
    report = harness.compare(texts=texts, tokenizers="local", vocab_size=400)
    for page in (str(report), report.render(details=True)):
        headers = re.findall(r"(?m)^Premium.*\n(?:.*\n)??tokenizer +(?:en tokens)?(.*)", page)
        assert {tag for header in headers for tag in header.split()} == set(shown)
    assert list(report.tokenizers[0].premium) == ["en", "zh-Hans", "zh-Hant", "ko"]


def test_each_language_has_its_tokens_per_character():
    report = harness.compare("sample", "local", vocab_size=600, parallel="none")
    (row,) = report.tokenizers
    rates = [figures.tokens / figures.chars for figures in (row.total, *row.languages.values())]
    assert len(rates) == 5
    assert " ".join(f"{rate:.3f}" for rate in rates) in one_line(str(report))


def test_settings_that_were_measured_alone_need_no_other_run():
    specs = ["hf", "tiktoken,pattern=none", "local", "local,pattern=none"]
    texts = sample("en")
    options = {"texts": texts, "vocab_size": 900, "parallel": "none"}
    report = harness.compare(tokenizers=specs, **options)
    tokens = {row.spec: row.total.tokens for row in report.tokenizers}
    worth = {effect.setting: effect.saving for effect in report.effects}
    for setting, pair in {"pattern": specs[2:], "trainer": ("hf", "local")}.items():
        fewer, more = sorted(tokens[spec] for spec in pair)
        assert worth[setting] == 1 - fewer / more
    assert report.like_for_like is None
    assert harness.compare(tokenizers=specs[:2], **options).like_for_like


def test_of_two_rows_with_one_vocabulary_the_one_with_a_trainer_wins():
    specs = ["tiktoken", "local,pattern=cl100k"]
    report = harness.compare("sample", specs, vocab_size=600, parallel="none")
    assert report.rankings["trained"].tied == ("tiktoken",)
    assert report.cheapest_lossless == "local,pattern=cl100k"


def test_the_like_for_like_command_changes_one_setting_at_a_time():
    specs = ["local,pattern=o200k,digits=1", "local"]
    report = harness.compare("sample", specs, vocab_size=600, parallel="none")
    again = run_json(*shlex.split(report.like_for_like)[1:])
    winner, *others = (row["recipe"] for row in again["tokenizers"])
    assert [sum(one[name] != winner[name] for name in winner) for one in others] == [1, 1]


def test_rows_that_differ_in_one_setting_need_no_caution():
    report = harness.compare("sample", ["local", "hf"], vocab_size=600, parallel="none")
    assert report.like_for_like is None
    # The corpus comes straight after the verdict, with no caution between them.
    assert str(report).split("\n\n")[1].startswith("The corpus has")


def test_without_intervals_their_column_is_left_out():
    report = harness.compare("sample", ["local"], vocab_size=600, parallel="none")
    assert report.tokenizers[0].total.tokens_per_char_low is None
    page = one_line(report.render(details=True))
    assert "Words and vocabulary use, trained tokenizers tokenizer fertility whole" in page
    assert "Too few documents for an interval" in page


def test_the_verdict_gives_the_margin_and_where_another_row_is_cheaper():
    texts = {"en": sample("en"), "ko": sample("ko")[:20]}
    english, korean = (
        harness.train(spec, texts[tag], 600) for spec, tag in (("local", "en"), ("hf", "ko"))
    )
    count = {
        (one.name, tag): sum(len(one.encode(text)) for text in texts[tag])
        for one in (english, korean)
        for tag in texts
    }
    said = verdict(harness.cost(texts=texts, tokenizers=[english, korean], parallel="none"))
    margin = 1 - (count["local", "en"] + count["local", "ko"]) / (
        count["hf", "en"] + count["hf", "ko"]
    )
    assert f"{margin:.1%} fewer than hf" in said
    saved = 1 - count["hf", "ko"] / count["local", "ko"]
    assert f"In Korean, hf takes {saved:.1%} fewer tokens." in said


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    encoding("o200k_base")
    folder = tmp_path_factory.mktemp("a-folder-with-a-long-name")
    for tag in ("en", "ko", "zh-Hans"):
        write_lines(folder / f"{tag}.txt", sample(tag)[:30])
    saved = folder.parent / "a-tokenizer"
    harness.train("local", sample(), 300).save(saved)
    models = ["gpt-5", "gpt-5-mini", "gpt-4o", "gpt-4o-mini", "gpt-4.1", "gpt-4"]
    return harness.cost(
        folder, saved, models=models, context=1000, price_date="2026-12-25", excerpts=True
    )


def test_with_models_the_verdict_names_models_and_dollars(priced):
    # $0.15 against $0.25 a million, with one tokenizer.
    assert "is gpt-4o-mini: $" in verdict(priced)
    assert "40.0% less than gpt-5-mini" in verdict(priced)
    for row in priced.tokenizers[:6]:
        assert row.label == row.model
        assert row.spec not in str(priced)
    assert "o200k" in priced.tokenizers[0].spec


def test_seven_rows_fit_a_screen_with_no_long_path(priced):
    assert fits_a_screen(priced)
    assert "…/a-tokenizer" in str(priced)
    assert priced.corpus.name not in str(priced)


def test_the_page_leads_with_the_users_own_text(priced):
    html = priced.render("html")
    marks = ["<table", "Tokens in", "The price of", "against the window", sample("ko")[0][:1]]
    places = [html.index(mark) for mark in [*marks, "What the same sentences cost"]]
    assert places == sorted(places)
    excerpt = priced.tokenizers[0].excerpt["ko"]
    assert "\n".join(sample("ko"))[:60] == "".join(piece.text for piece in excerpt)


@pytest.mark.slow
def test_a_cheaper_model_that_changes_the_text_is_named():
    pretrained("gemma-3")
    # SentencePiece decodes U+2581 as a space.
    texts, models = ["a bar chart: \u2581"], ["gpt-5", "gemini-2.5-flash"]
    said = verdict(harness.cost(texts=texts, models=models, price_date="2026-12-25"))
    assert "is gpt-5" in said
    assert "gemini-2.5-flash would be cheaper, but loses 1 character." in said
