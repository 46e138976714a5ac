"""A tokenizer that only counts, Claude's or someone's own, in every command."""

import json
import re
from collections import Counter

import ctok
import jsonschema
import pytest

import harness
from harness.errors import InputError
from harness.testing import check_tokenizer
from tests.helpers import one_line, run, run_json, sample, write_records
from tests.outside import encoding, pretrained
from tests.test_docs import ROOT

UNKNOWN = [
    "unk_tokens",
    "unk_rate",
    "roundtrip_rate",
    "lost_chars",
    "fragment_rate",
    "whole_word_rate",
    "prompt_break_rate",
    "vocabulary_use",
    "renyi_efficiency",
    "renyi_efficiency_seen",
]


def claude(texts, version="3.0", frame=7):
    return sum(ctok.token_count(text, version) - frame for text in texts)


class Words(harness.TokenCounter):
    name = "words"

    def __init__(self):
        self.asked = Counter()

    def count(self, text):
        self.asked[text] += 1
        return len(text.split())


class Unrelated:
    name = "unrelated"

    def count(self, text):
        return len(text.split())


@pytest.fixture
def corpus(tmp_path):
    return write_records(tmp_path / "a.jsonl", sample("ko")[:20])


def cost(corpus, *models, **options):
    return harness.cost(corpus, models=models, parallel="none", price_date="2026-12-01", **options)


@pytest.mark.slow
def test_counts_and_premiums_are_there_and_the_rest_is_blank():
    report = harness.cost("sample", "claude-3", languages="en,ko", context=40)
    jsonschema.validate(
        report.to_dict(), json.loads((ROOT / "docs/report.schema.json").read_text())
    )
    (row,) = report.tokenizers
    english, korean = claude(sample("en")), claude(sample("ko"))
    assert (row.languages["ko"].tokens, row.total.tokens) == (korean, english + korean)
    premium = row.premium["ko"]
    assert premium.low < premium.ratio == korean / english < premium.high
    lengths = [claude([text]) for text in (*sample("en"), *sample("ko"))]
    assert row.context.overflow == sum(length > 40 for length in lengths) > 0
    blank = [row.lossless, row.vocab_size, row.audit, row.loss, premium.lossless]
    assert blank + [getattr(row.total, name) for name in UNKNOWN] == [None] * 15
    assert report.cheapest_lossless is None
    for format in ("markdown", "html", "latex", "csv"):
        page = report.render(format)
        assert f"{korean / english:.2f}" in page or format == "csv"
    assert (row.loss, premium.lossy) == (None, False)
    page = one_line(report.render("markdown", details=True))
    assert "No tokenizer is known to be lossless" in page
    assert page.count("It is unofficial") == 1
    assert "one possible tokenization" in page
    assert f"| - | - | {korean / english:.2f}× |" in page


def test_claude_is_ranked_by_price_but_not_called_lossless(corpus):
    encoding("o200k_base")
    report = cost(corpus, "gpt-5", "claude-3-haiku", "claude-opus-5")
    _, haiku, opus = report.tokenizers
    assert haiku.price.total == pytest.approx(claude(sample("ko")[:20]) * 0.25e-6)
    assert opus.price.total == pytest.approx(claude(sample("ko")[:20], "4.7", 11) * 5e-6)
    verdict = one_line(str(report).partition("\n\n")[0])
    assert verdict.startswith("The cheapest model on ")
    assert "is claude-3-haiku" in verdict
    assert (report.cheapest_lossless, opus.estimate) == ("tiktoken:o200k_base", False)
    assert "ctok" in report.versions
    assert sum("ctok" in credit for credit in report.tokenizer_credits) == 2


def test_a_model_newer_than_ctok_knows_is_an_estimate(corpus):
    report = cost(corpus, "claude-opus-5", "claude-haiku-5-5")
    known, newer = report.tokenizers
    assert (newer.estimate, newer.total.tokens) == (True, known.total.tokens)
    page = one_line(str(report))
    assert "is claude-opus-5:" in page
    assert "claude-haiku-5-5 would be cheaper, at $" in page
    assert "claude-haiku-5-5 costs about $" in one_line(str(cost(corpus, "claude-haiku-5-5")))


@pytest.mark.slow
def test_compare_and_its_baseline(tmp_path):
    report = harness.compare("sample", ["hf", "claude-4.7"], vocab_size=300, languages="ko")
    assert (report.cheapest_lossless, report.rankings["pretrained"].winner) == ("hf", None)
    assert report.tokenizers[1].train.tokens > report.tokenizers[1].total.tokens
    report.save(tmp_path)
    assert harness.check_baseline(tmp_path / "report.json").moved == ()


def test_explain_shows_one_possible_tokenization():
    encoding("o200k_base")
    arguments = ("explain", "회의실 예약", "-t", "claude-3", "-t", "gpt-5")
    counted, encoded = run_json(*arguments)["tokenizers"]
    assert (counted["tokens"], encoded["tokens"]) == (claude(["회의실 예약"]), 3)
    assert [counted[name] for name in ("unk_tokens", "lossless", "decoded")] == [None] * 3
    page = run(*arguments).stdout
    assert f"claude-3: {counted['tokens']} tokens" in page
    assert "one possible tokenization" in page
    assert re.search(r"(?m)^claude-3 +\d+ +[\d.]+ +- +-$", page)


def test_bill_counts_the_text_and_caches_nothing_so_short():
    texts = ["Be brief.", "회의실 예약", "Done.", "And lunch?", "At noon."]
    roles = ["system", "user", "assistant", "user", "assistant"]
    chat = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=True)]
    bill = harness.bill(conversations=[chat], models="claude-sonnet-4-5", prompt_cache=True)
    (row,) = bill.tokenizers
    assert row.input_tokens - row.parts["framing"] == claude(texts[:2]) + claude(texts[:4])
    assert (row.cached_tokens, row.lossless, row.exact) == (0, None, False)


@pytest.mark.parametrize(
    "command",
    [
        "encode -t claude-3 tea",
        "encode -t claude-3 --corpus sample --out OUT",
        "decode -t claude-3 1",
        "extend -t claude-opus-5 --add 10 --out OUT",
        "trim -t claude-opus-5 --out OUT",
        "diff claude-3 claude-4.7",
    ],
)
def test_what_needs_ids_is_refused_with_the_reason(command, tmp_path):
    done = run(*(tmp_path / "out" if word == "OUT" else word for word in command.split()), expect=2)
    assert "only counts tokens" in done.stderr
    assert (done.stdout, (tmp_path / "out").exists()) == ("", False)


@pytest.mark.parametrize("own", [Words, Unrelated])
def test_anyones_counter_works_alike(own):
    check_tokenizer(own())
    texts = ["tea for two", "회의실 예약"]
    report = harness.cost(texts=texts, tokenizers=own(), parallel="none")
    assert (report.tokenizers[0].total.tokens, report.tokenizers[0].lossless) == (5, None)
    assert "No tokenizer is known to be lossless" in one_line(str(report))
    assert list(report.per_document()[own.name]) == [3, 2]
    explained = harness.explain(texts[0], own())
    assert explained.tokenizers[0].tokens == 3
    assert re.search(r" 3 +0\.273 +- +-$", str(explained), re.MULTILINE)
    assert not re.search(r"\b0 token", str(explained) + report.render("markdown"))
    with pytest.raises(InputError, match="only counts"):
        harness.diff(own(), own())


def test_fewer_tokens_do_not_make_a_counter_the_lossless_winner():
    name = pretrained("tiktoken:o200k_base").name
    report = harness.cost(texts=["회의실 예약"], tokenizers=[Words(), name], parallel="none")
    assert report.cheapest_lossless == name
    assert "words would be cheaper, with a loss that cannot be known" in one_line(str(report))


def test_each_distinct_text_is_counted_once():
    counter = Words()
    report = harness.cost(texts=["a b", "c"] * 500, tokenizers=counter, parallel="none")
    assert (report.tokenizers[0].total.tokens, counter.asked["c"]) == (1500, 1)


@pytest.mark.slow
def test_workers_share_one_file_and_split_no_conversation(tmp_path):
    texts = sample()
    chats = [texts[at : at + 8] for at in range(0, len(texts), 8)]
    records = [{"messages": [{"role": "user", "content": t} for t in chat]} for chat in chats]
    path, table = write_records(tmp_path / "a.jsonl", records), tmp_path / "each.csv"
    (row,) = harness.cost(path, "claude-3", parallel="none", jobs=2, per_document=table).tokenizers
    lengths = sorted(map(claude, chats))
    assert (row.total.tokens, row.context.longest) == (sum(lengths), lengths[-1])
    assert row.context.median == lengths[len(lengths) // 2]
    written = [int(line.rpartition(",")[2]) for line in table.read_text().splitlines()[1:]]
    assert written == [claude([text]) for text in texts]
