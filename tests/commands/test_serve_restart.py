"""The page of `serve` while its server is stopped, suspended or started anew."""

import signal
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.outside import encoding
from tools.browser import open_page, serving

pytestmark = pytest.mark.slow

R50K, CL100K, O200K = (f"tiktoken:{name}_base" for name in ("r50k", "cl100k", "o200k"))
RESTART_MS = 60_000


@pytest.fixture
def page(browser):
    for spec in (R50K, CL100K, O200K):
        encoding(spec.removeprefix("tiktoken:"))
    page = browser.new_page()
    faults = []
    page.on("pageerror", faults.append)
    yield page
    page.close()
    assert not faults


def count_of(text):
    return f"{len(encoding('o200k_base').encode(text))} tokens"


def test_both_columns_catch_up_when_the_server_is_back(page):
    texts = ["one two three", "하나 둘 셋 넷"]
    with serving(O200K) as (address, _):
        open_page(page, address)
    for box, text in zip(page.locator("textarea").all(), texts, strict=True):
        box.fill(text)
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator(".panel.stale")).to_have_count(2)
    with serving(O200K, port=urlsplit(address).port):
        expect(page.locator(".panel b")).to_have_text(
            list(map(count_of, texts)), timeout=RESTART_MS
        )
        expect(page.locator("#problem")).to_be_hidden()
        expect(page.locator(".stale")).to_have_count(0)


def test_old_counts_are_dimmed_and_an_overdue_request_is_abandoned(page):
    with serving(O200K) as (address, process):
        open_page(page, address)
        first, second = page.locator(".panel").all()
        process.send_signal(signal.SIGSTOP)
        try:
            page.fill("[name=text]", "one two")
            expect(first).to_have_css("opacity", "0.35")
            expect(page.locator(".ranking").first).to_have_css("opacity", "0.35")
            expect(second).to_have_css("opacity", "1")
            page.wait_for_timeout(1000)
            with page.expect_request(lambda request: "explain" in request.url):
                page.fill("[name=text]", "one two three")
        finally:
            process.send_signal(signal.SIGCONT)
        expect(first.locator("b")).to_have_text(count_of("one two three"))
        expect(first).to_have_css("opacity", "1")


@pytest.mark.parametrize("reloads", [True, False])
def test_new_tokenizers_come_up_on_and_one_that_was_off_stays_off(page, reloads):
    with serving(R50K, O200K) as (address, _):
        open_page(page, address)
        page.get_by_role("button", name="r50k").click()
    page.fill("[name=text]", "one two")
    with serving(R50K, O200K, CL100K, port=urlsplit(address).port):
        if reloads:
            page.reload()
        expect(page.locator("section:visible h2")).to_have_text([O200K, CL100K], timeout=RESTART_MS)
        expect(page.locator("[name=text]")).to_have_value("one two")
