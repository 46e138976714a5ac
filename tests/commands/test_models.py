"""Hosted models, row options and production tokenizers in reports, and `harness models`."""

import json
import re
import shutil
import unicodedata

import pytest

import harness
from harness.errors import InputError
from tests.helpers import one_line, respond, run, run_json, sample, server, write_records
from tests.outside import encoding, hub_path, pretrained

O200K = "tiktoken:o200k_base"


@pytest.fixture
def corpus(tmp_path):
    return write_records(tmp_path / "a.jsonl", sample("ko")[:20])


@pytest.fixture
def tokens():
    return sum(map(len, encoding("o200k_base").encode_ordinary_batch(sample("ko")[:20])))


def cost(corpus, *specs, **options):
    return harness.cost(corpus, specs, parallel="none", price_date="2026-12-01", **options)


@pytest.mark.slow
def test_models_of_several_makers_with_whose_price_and_credits(corpus):
    pretrained("gemma-3"), pretrained("llama-3")
    names = ["OpenAI/gpt-5", "gemini-2.5-flash-lite", "groq/llama-3.3-70b-versatile", "llama-3"]
    report = cost(corpus, models=names)
    rows, page = report.tokenizers, one_line(report.render("markdown"))
    assert [row.model for row in rows] == names
    assert [row.spec for row in rows] == [O200K, "gemma-3", "llama-3", "llama-3"]
    assert [row.price and row.price.whose for row in rows] == ["OpenAI", "Google", "Groq", None]
    assert rows[2].price.total == pytest.approx(rows[2].total.tokens * 0.59e-6)
    for said in ("Groq", "Google's SDK", "llama-3 has no price", "Llama 3 Community License"):
        assert said in page
    starts = ["gemini-2.5-flash-lite is counted", "llama-3 has no price", "No context window"]
    for note, start in zip(report.notes, starts, strict=True):
        assert note.startswith(start)


def test_an_unknown_model_is_a_row_and_the_others_finish(corpus, tokens):
    arguments = ("cost", "--corpus", corpus, "--parallel", "none", "--model", "gpt4o")
    report = run_json(*arguments, "--model", "grok-4.3", "--model", "gpt-4o", expect=3)
    typo, secret, known = report["tokenizers"]
    assert (typo["model"], typo["status"]) == ("gpt4o", "unavailable")
    assert "Did you mean gpt-4o" in typo["error"]
    assert "not public" in secret["error"]
    assert known["total"]["tokens"] == tokens
    assert "Did you mean gpt-4o" in run(*arguments, expect=2).stderr


@pytest.mark.slow
def test_overflow_is_against_the_input_limit(tmp_path):
    encoding("o200k_base")
    path = write_records(tmp_path / "a.jsonl", ["a" + " a" * 271_999, "b" + " a" * 272_000])
    (row,) = cost(path, models="gpt-5").tokenizers
    context = row.context
    assert (context.window, context.input_limit, context.overflow) == (400_000, 272_000, 1)
    assert cost(path, models="gpt-5", context=300_000).tokenizers[0].context.overflow == 0


def test_each_row_has_its_own_options(corpus, tokens):
    specs = (f"{O200K},label=costly,price=4,output_price=9,context=10", O200K)
    report = cost(corpus, *specs, models="gpt-4o,label=ours,price=2", price=1, context=5000)
    rows = report.tokenizers
    assert [row.label for row in rows] == ["ours", "costly", O200K]
    assert [row.price.total for row in rows] == pytest.approx([n * tokens / 1e6 for n in (2, 4, 1)])
    assert [(row.context.window, row.context.overflow) for row in rows[1:]] == [(10, 20), (5000, 0)]
    assert rows[1].price.output_per_million_tokens == 9


def test_compare_takes_them_too_and_other_commands_say_that_they_do_not():
    (row,) = harness.compare("sample", "hf,label=mine,price=2", vocab_size=300).tokenizers
    assert (row.label, row.price.total) == ("mine", pytest.approx(row.total.tokens * 2e-6))
    with pytest.raises(InputError, match="counts no money"):
        harness.probe("sample", "hf,factor=2")


def test_a_label_names_its_row_in_explain():
    page = str(harness.explain("tea", f"{pretrained(O200K).name},label=ours"))
    assert re.search(r"(?m)^ours +1 +0\.333 +0 +exact$", page)
    assert "ours: 1 token" in page.splitlines()


@pytest.mark.parametrize("flag", ["--price", "--context"])
def test_two_values_of_a_flag_for_every_row_are_an_error(corpus, flag):
    encoding("o200k_base")
    arguments = ("cost", "--corpus", corpus, "--parallel", "none", "-t", O200K, flag, 100, flag)
    assert f"{flag[2:]}=200" in run(*arguments, 200, expect=2).stderr
    assert run_json(*arguments, 100)["settings"][flag[2:]] == 100


def test_a_stand_in_is_scaled_and_marked_and_never_wins(corpus, tokens):
    nearest_kept = f"{O200K},model=claude-sonnet-4-5,factor=0.3"
    report = cost(corpus, nearest_kept, f"{O200K},model=gpt-5.4")
    estimate, real = report.tokenizers
    assert (estimate.estimate, estimate.factor, real.estimate) == (True, 0.3, False)
    assert estimate.total.tokens == round(0.3 * tokens)
    assert estimate.price.total == pytest.approx(0.3 * tokens * 3e-6)
    assert estimate.price.total < real.price.total
    assert estimate.context.longest == round(0.3 * real.context.longest)
    assert (report.cheapest_lossless, report.rankings["pretrained"].tied) == (real.spec, ())
    assert "claude-sonnet-4-5 is an estimate" in one_line(str(report))
    unscaled = cost(corpus, f"{O200K},model=claude-sonnet-4-5")
    assert (unscaled.tokenizers[0].estimate, unscaled.cheapest_lossless) == (True, None)


def test_a_folder_or_hub_model_brings_its_window(corpus, tmp_path):
    folder, hub = tmp_path / "model", "HuggingFaceTB/SmolLM2-135M-Instruct"
    pretrained(hub)
    harness.train("hf", ["abab"], 257).save(folder)
    (folder / "config.json").write_text(json.dumps({"max_position_embeddings": 64}))
    rows = cost(corpus, folder, f"{folder},context=7", models=hub).tokenizers
    assert [row.context.window for row in rows] == [8192, 64, 7]
    (folder / "config.json").write_text("{")
    assert any("has no window" in note for note in cost(corpus, folder).notes)


@pytest.mark.slow
def test_a_change_of_unicode_form_is_told_from_real_loss(tmp_path):
    t5 = pretrained("hf:google-t5/t5-small").name
    path = write_records(tmp_path / "a.jsonl", [unicodedata.normalize("NFD", "회의실 예약")])
    report = cost(path, pretrained("qwen3").name, t5)
    assert [(row.lossless, row.loss.equivalent) for row in report.tokenizers] == [
        (False, True),
        (False, False),
    ]
    page = one_line(report.render("markdown"))
    assert "With qwen3, the only change is to an equivalent Unicode form" in page
    assert f"Lossy, so not ranked: {t5} (" in one_line(cost(path, t5).render("markdown"))


def test_aligned_text_is_priced_by_language():
    encode = encoding("o200k_base").encode_ordinary_batch
    report = harness.cost("sample", O200K, price=2, languages="en,ko")
    expected = {tag: sum(map(len, encode(sample(tag)))) * 2e-6 for tag in ("en", "ko")}
    assert report.tokenizers[0].price.languages == pytest.approx(expected)
    assert "Price of the same sentences" in report.render("markdown", details=True)


def test_the_default_rows_point_to_production(corpus):
    assert sum("-t production" in note for note in cost(corpus).notes) == 1


def test_the_listing_downloads_nothing_and_says_what_is_cached(tmp_path):
    empty = dict.fromkeys(("HARNESS_CACHE", "HARNESS_MIRROR", "TIKTOKEN_CACHE_DIR"), str(tmp_path))
    listing = run_json("models", env=empty)
    assert [one["cached"] for one in listing["tokenizers"]] == [False] * 11 + [True] * 2
    assert not list(tmp_path.iterdir())
    gpt5 = listing["models"][0]
    assert (gpt5["input_price"], gpt5["output_price"], gpt5["input_limit"]) == (1.25, 10, 272_000)
    pretrained("llama-4")
    found = harness.models("Llama-4")
    assert [(one.name, one.maker, one.cached) for one in found.tokenizers] == [
        ("llama-4", "Meta", True)
    ]
    assert {one.tokenizer for one in harness.models("grok").models} == {None}
    with pytest.raises(InputError, match="Did you mean qwen3"):
        harness.models("qwem3")


def test_a_listed_model_keeps_its_prices_and_limit_on_one_line():
    lines = run("models", "qwen").stdout.splitlines()
    (line,) = (line for line in lines if line.startswith("groq/qwen/qwen3-32b "))
    assert line.count("$") == 2
    assert line.endswith("131,072")
    assert max(map(len, lines)) <= 80


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["hf", "transformers"])
def test_an_embedding_models_window_is_its_own_less_its_bos_and_eos(kind):
    spec = f"{kind}:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    pretrained(spec)
    texts = [" ".join(["the"] * words) for words in (126, 127)]
    (row,) = harness.cost(texts=texts, tokenizers=spec, parallel="none").tokenizers
    assert (row.context.window, row.context.input_limit) == (128, 126)
    assert [one.tokens for one in row.context.overflowing] == [127]


@pytest.mark.parametrize(
    ("embedding", "limits"),
    [({"max_seq_length": 64}, (64, 63)), ({}, (256, 255)), (None, (512, 511))],
)
def test_a_folder_gives_its_window_less_the_tokens_that_it_adds(tmp_path, embedding, limits):
    shutil.copy(hub_path("google-t5/t5-small"), tmp_path)  # It adds an EOS, and no BOS.
    (tmp_path / "config.json").write_text('{"max_position_embeddings": 512}')
    (tmp_path / "tokenizer_config.json").write_text('{"model_max_length": 256}')
    if embedding is not None:
        (tmp_path / "sentence_bert_config.json").write_text(json.dumps(embedding))
    (row,) = harness.cost(texts=["a"], tokenizers=tmp_path, parallel="none").tokenizers
    assert (row.context.window, row.context.input_limit) == limits


@pytest.mark.slow
def test_a_models_id_serves_wherever_a_spec_does(corpus, tokens):
    ids = encoding("o200k_base").encode("hello world")
    assert harness.load("gpt-5-mini").encode("hello world") == ids
    assert run("encode", "-t", "gpt-5", "hello world").stdout.split() == list(map(str, ids))
    explained = run_json("explain", "hello world", "--model", "openai/gpt-5", "-t", "gpt-4o")
    assert [(row["spec"], row["ids"]) for row in explained["tokenizers"]] == [
        ("openai/gpt-5", ids),
        ("gpt-4o", ids),
    ]
    plain, own = cost(corpus, "gpt-5", "gpt-5,label=ours,price=2").tokenizers
    assert (plain.model, plain.context.input_limit, plain.estimate) == ("gpt-5", 272_000, False)
    assert (own.label, own.price.total) == ("ours", pytest.approx(tokens * 2e-6))
    assert plain.price.total == pytest.approx(tokens * 1.25e-6)
    assert harness.diff("gpt-5", O200K).only_a == 0
    assert harness.bpb(corpus, "gpt-5", losses=[2]).tokenizers[0].tokens == tokens


def test_a_model_that_only_shares_a_vocabulary_says_so_where_ids_matter():
    pretrained("deepseek-v4")
    assert "special tokens may differ" in run("encode", "-t", "deepseek-r1", "tea").stderr


def test_a_path_and_then_the_hub_come_before_a_models_id(tmp_path, monkeypatch):
    encoding("o200k_base")
    monkeypatch.chdir(tmp_path)
    harness.train("hf", ["abab"], 257).save("gpt-5")
    assert harness.load("gpt-5").vocab_size == 257
    assert harness.explain("tea", models="gpt-5").tokenizers[0].tokens == 1
    asked = []
    with server(lambda handler, done: (asked.append(handler.path), respond(handler, 404))) as hub:
        env = {"HF_ENDPOINT": hub, "HF_HUB_CACHE": str(tmp_path / "hub")}
        specs = ("-t", "openai/gpt-5", "-t", "Qwen/Qwen3-32B", "-t", "openai/gpt-5,revision=v1")
        result = run_json("explain", "tea", *specs, env=env, expect=3)
    assert any("openai/gpt-5" in path for path in asked)
    assert [row["tokens"] for row in result["tokenizers"]] == [1, None, None]
    assert "taken as a hosted model" in result["notes"][0]


@pytest.mark.slow
def test_compare_takes_models_and_its_baseline_keeps_their_tokenizers(tmp_path):
    encoding("o200k_base")
    arguments = (
        "compare",
        "-t",
        "hf",
        "--vocab-size",
        300,
        "--model",
        "gpt-5",
        "--model",
        "gpt-4o",
    )
    report = run_json(*arguments, "--out", tmp_path)
    first, second, trained = report["tokenizers"]
    assert (first["label"], second["label"], trained["origin"]) == ("gpt-5", "gpt-4o", "trained")
    assert second["price"]["total"] == pytest.approx(first["total"]["tokens"] * 2.5e-6)
    assert f"--model gpt-4o --price-date {report['settings']['price_date']}" in report["command"]
    assert harness.check_baseline(tmp_path / "report.json").passed


def test_the_day_decides_which_model_a_spec_is_routed_to(corpus):
    pretrained("gemma-3"), pretrained("gemma-4")
    for day, name in (("2026-11-30", "gemma-3"), ("2026-12-01", "gemma-4")):
        report = harness.cost(corpus, "gemini-2.5-flash", parallel="none", price_date=day)
        assert report.tokenizer_credits[0].startswith(name)
        assert sum("has routed it" in note for note in report.notes) == (name == "gemma-4")


@pytest.mark.slow
def test_a_model_with_no_window_is_said_to_have_none(corpus):
    encoding("o200k_base"), pretrained("mistral-nemo")
    models = ["gpt-5", "mistral/mistral-nemo"]
    assert "No context window is known for mistral/mistral-nemo," in one_line(
        str(cost(corpus, models=models))
    )
    page = one_line(str(harness.bill(corpus, models=models)))
    assert "Every request fits gpt-5." in page
    assert "No context window is known for mistral/mistral-nemo" in page
    assert cost(corpus, models=models, context=1000).notes == ()


@pytest.mark.parametrize(("command", "code"), [("cost", 2), ("compare", 2), ("explain tea", 3)])
def test_after_a_familys_word_come_ids_that_have_a_price(command, code):
    done = run(*command.split(), "--model", "qwen", expect=code)
    assert "Did you mean groq/qwen/qwen3-32b" in one_line(done.stdout + done.stderr)
