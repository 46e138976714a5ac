"""The page of `serve`, in a real browser."""

import json

import pytest
from playwright.sync_api import expect

import harness
from tests.helpers import sample
from tests.outside import encoding, pretrained
from tools.browser import open_page, serving

pytestmark = pytest.mark.slow

SPECS = ["tiktoken:cl100k_base", "tiktoken:o200k_base", "HuggingFaceTB/SmolLM2-135M-Instruct"]


@pytest.fixture(scope="module")
def address():
    for spec in SPECS:
        pretrained(spec)
    with serving(*SPECS, "./absent/") as (address, _):
        yield address


@pytest.fixture
def page(browser, address):
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda asked: asked.url.startswith(address) or faults.append(asked.url))
    yield open_page(page, address)
    page.close()
    assert not faults


def panel(page, row, side=0):
    return page.locator("section").nth(row).locator(".panel").nth(side)


def address_of(page):
    # Playwright learns of a new `page.url` from an event, which may come after the next line.
    return page.evaluate("location.href")


def count_of(text, name="o200k_base"):
    return f"{len(encoding(name).encode(text)):,} tokens"


def test_typing_gives_counts_multiples_reasons_and_premiums(page):
    expect(page.locator("[name=second]")).to_have_value(sample("ko")[0])
    page.fill("[name=text]", "book tea")
    page.fill("[name=second]", "예약 tea")
    expect(panel(page, 0, 1).locator(".figures")).to_contain_text("5 tokens 2.50× the fewest")
    expect(panel(page, 1, 1).locator(".figures")).to_have_text(
        "2 tokens the fewest $0.0025 for 1,000 requests"
    )
    expect(panel(page, 0, 1).locator(".why")).to_have_text(
        "It spells 2 of the 2 Hangul syllables in bytes."
    )
    expect(page.locator(".premium").first).to_have_text("premium 2.50×")
    expect(page.locator("section").last).to_contain_text("does not exist")
    in_bytes, whole = (panel(page, row, 1).locator(".tokens > span").first for row in (0, 1))
    assert in_bytes.bounding_box()["width"] > whole.bounding_box()["width"]
    assert "36092" not in page.inner_text("body")
    in_bytes.hover()
    expect(page.locator("#token-facts")).to_contain_text("id 36092")
    expect(page.locator("#token-facts")).to_contain_text("3 bytes: EC 98 88")
    expect(panel(page, 1, 1).locator(".marked")).to_have_text(["예약"])
    expect(panel(page, 1).locator(".marked")).to_have_count(0)


def test_lost_text_is_marked_and_never_the_fewest(page):
    page.fill("[name=text]", "a\x04\x04\x04b")
    expect(panel(page, 2).locator("del")).to_have_text(["<U+0004>" * 3])
    expect(panel(page, 2).locator(".multiple")).to_have_text("loses text")
    expect(panel(page, 1).locator(".multiple")).to_have_text("the fewest")


def test_text_stays_text_through_edits_a_reload_and_a_link(page, browser, address):
    text = '"><img src=x onerror=alert(1)>&amp;#t=%2+\n둘'
    page.fill("[name=text]", text[:9] + text[12:])
    page.locator("[name=text]").evaluate("box => box.setSelectionRange(9, 9)")
    page.keyboard.type(text[9:12])
    page.get_by_role("button", name="cl100k").click()
    assert address_of(page) == address
    page.reload()
    expect(page.locator("[name=text]")).to_have_value(text)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy a link").click()
    expect(page.get_by_role("status")).to_contain_text("Copied")
    link = page.evaluate("navigator.clipboard.readText()")
    assert link == address_of(page)
    for shown in (page, open_page(browser.new_page(), link)):
        expect(shown.locator("[name=text]")).to_have_value(text)
        expect(shown.locator("section").first).to_be_hidden()
        spelled = text.replace(" ", "␣").replace("\n", "\\n")
        expect(panel(shown, 1).locator(".tokens")).to_have_text(spelled)
        assert not shown.locator("img").count()
    page.fill("[name=text]", "a secret")
    assert address_of(page) == address


def test_a_link_of_the_first_version_opens(browser, address):
    page = open_page(browser.new_page(), f"{address}#text=tea&second=cha&t=tiktoken%3Ao200k_base")
    expect(page.locator("[name=text]")).to_have_value("tea")
    expect(page.locator("section:visible h2")).to_have_text(["tiktoken:o200k_base"])


def test_a_long_panel_scrolls_to_the_edit_and_to_the_marked_stretch(page):
    page.set_viewport_size({"width": 1280, "height": 1200})
    text = "one two " * 400
    page.fill("[name=text]", text)
    expect(panel(page, 0).locator("b")).to_have_text(count_of(text, "cl100k_base"))
    page.keyboard.type("end")
    expect(panel(page, 0).get_by_text("end")).to_be_in_viewport()
    panel(page, 0).locator(".tokens > span").first.hover()
    expect(panel(page, 1).locator(".marked")).to_be_in_viewport()


def test_it_follows_an_input_method_while_it_composes(page):
    page.fill("[name=text]", "")
    keys = page.context.new_cdp_session(page)
    for composing in ("ㅎ", "하", "한"):
        keys.send(
            "Input.imeSetComposition", {"text": composing, "selectionStart": 1, "selectionEnd": 1}
        )
        expect(panel(page, 1).locator(".tokens")).to_have_text(composing)
    keys.send("Input.insertText", {"text": "한"})
    expect(page.locator("[name=text]")).to_have_value("한")


def test_a_slow_tokenizer_holds_up_no_other_and_ends_on_the_latest_text(page):
    held = []
    page.route(
        "**/api/explain",
        lambda route: (
            held.append(route) if "cl100k" in route.request.post_data else route.fallback()
        ),
    )
    page.evaluate("performance.now = () => 0")  # No request is overdue, however slow the machine.
    page.fill("[name=text]", "")
    text = "one two three 넷"
    page.keyboard.type(text)
    expect(panel(page, 1).locator("b")).to_have_text(count_of(text))
    assert len(held) == 1
    held[0].continue_()
    page.unroute_all(behavior="ignoreErrors")
    expect(panel(page, 0).locator("b")).to_have_text(count_of(text, "cl100k_base"))


def test_it_shows_which_tokenizers_are_still_loading(browser, address):
    def first_is_loading(route):
        content = route.fetch().json()
        content["tokenizers"][0]["status"] = "loading"
        route.fulfill(json=content)

    page = browser.new_page()
    page.route("**/api/tokenizers", first_is_loading, times=4)
    page.goto(address)
    expect(page.locator("#chips button").first).to_contain_text("(loading)")
    expect(page.locator("#chips button").last).to_contain_text("(failed)")
    expect(panel(page, 0).locator("b")).to_contain_text("tokens")


def test_the_keyboard_alone_reaches_chips_and_tokens(page):
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type("tea 예약")
    expect(panel(page, 0).locator("b")).to_have_text(count_of("tea 예약", "cl100k_base"))
    expect(panel(page, 1).locator("b")).to_have_text(count_of("tea 예약"))
    for key in ("Tab", "Tab", "Tab", "Tab", "Space", "Tab", "Tab", "End", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator("section").nth(2)).to_be_hidden()
    expect(panel(page, 1).locator(".tokens")).to_be_focused()
    expect(page.locator("#token-facts")).to_contain_text(
        f"id {encoding('o200k_base').encode(' 예약')[0]}"
    )
    page.keyboard.press("Escape")
    expect(page.locator(".marked")).to_have_count(0)


def test_a_text_over_the_limit_names_count_and_leaves_no_figure(page):
    page.fill("[name=text]", "a " * 10_001)
    expect(page.get_by_role("alert")).to_contain_text("harness count")
    expect(panel(page, 0).locator("b")).to_have_text("")
    expect(page.locator(".premium").first).to_have_text("")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_fits_a_phone(page, scheme):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme=scheme)
    page.fill("[name=text]", "=" * 300)
    expect(panel(page, 1).locator("b")).to_have_text(count_of("=" * 300))
    panel(page, 1).locator(".tokens > span").first.hover()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (paper == "rgb(255, 255, 255)") == (scheme == "light")


def test_the_ranking_names_the_winners_above_the_rows(page):
    text = sample("ko")[1]
    counts = [len(pretrained(spec).encode(text)) for spec in SPECS]
    assert counts[1] < counts[0] < counts[2]
    page.fill("[name=text]", text)
    ranking = page.get_by_role("group", name="The first text")
    lines = ranking.locator("li")
    order = [SPECS[1], SPECS[0], "SmolLM2", "absent"]
    expect(lines).to_contain_text(order)
    expect(lines.locator("span").nth(1)).to_have_text(str(counts[1]))
    fewest, cheapest, most_expensive = ranking.locator("dd").all()
    expect(fewest).to_have_text(f"{SPECS[1]} {counts[1]}")
    # Only o200k has a price: gpt-5's, of $1.25 a million.
    assert float(cheapest.inner_text().split("$")[1]) == pytest.approx(counts[1] / 800, 0.01)
    expect(most_expensive).to_contain_text(f"{counts[2]} tokens")
    widths = [bar.bounding_box()["width"] for bar in lines.locator("i").all()[:3]]
    assert widths[0] / widths[2] == pytest.approx(counts[1] / counts[2], 0.02)
    assert lines.last.bounding_box()["y"] < page.locator("#rows").bounding_box()["y"] < 400


def test_rows_keep_their_order_and_their_start_while_the_winner_changes(page):
    def layout():
        names = page.locator("section h2").all_inner_texts()
        return names, page.locator("#rows").bounding_box()["y"]

    before = layout()
    for text in ("a", "회의실 예약 " * 60, json.dumps(sample("ko")[0]), "a\x04"):
        page.fill("[name=text]", text)
        expect(panel(page, 1).locator("b")).to_contain_text(count_of(text)[:-1])
        expect(page.locator(".ranking.stale")).to_have_count(0)
        assert layout() == before


def test_there_is_no_premium_against_the_sample(page):
    premium = page.locator(".premium").first
    expect(premium).to_contain_text("premium")
    page.keyboard.type("book tea")
    expect(panel(page, 1).locator("b")).to_have_text(count_of("book tea"))
    expect(premium).to_have_text("")
    page.fill("[name=second]", "예약 tea")
    expect(premium).to_have_text("premium 2.50×")


def test_the_reasons_are_those_of_explain(page):
    for text in (" ".join(sample("ko")[:3]), sample("zh-Hans")[0], "if x:\n    y = 12345678"):
        page.fill("[name=text]", text)
        for at, row in enumerate(harness.explain(text, SPECS).tokenizers):
            expect(panel(page, at).locator(".why")).to_have_text(row.why)


def test_a_saving_is_named_until_the_text_has_none(page):
    text = sample("ko")[0]
    encode = encoding("o200k_base").encode
    before, after = (len(encode(json.dumps(text, ensure_ascii=flag))) for flag in (True, False))
    page.get_by_role("button", name="cl100k").click()
    page.fill("[name=text]", json.dumps(text))
    saving = page.locator(".saving").first
    expect(saving).to_contain_text(
        f"(ensure_ascii=False) saves {before - after} of {before} tokens"
    )
    page.fill("[name=text]", text)
    expect(saving).to_have_text("")


def test_the_facts_of_a_token_stay_in_the_window(page):
    page.set_viewport_size({"width": 1280, "height": 420})
    page.locator("#chips button").last.focus()
    for key in ("Tab", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
        expect(page.locator("#token-facts")).to_be_in_viewport(ratio=1)
    expect(panel(page, 2).locator(".tokens")).to_be_focused()


def test_arabic_runs_from_right_to_left_and_its_numbers_and_english_do_not(page):
    text = "ذهب إلى New York في 123456"
    page.fill("[name=text]", text)
    tokens = panel(page, 1).locator(".tokens > span")
    expect(tokens).to_have_text(["ذهب", "␣إلى", "␣New", "␣York", "␣في", "␣", "123", "456"])
    lefts = [token.bounding_box()["x"] for token in tokens.all()]
    assert sorted(range(8), key=lefts.__getitem__) == [6, 7, 5, 4, 2, 3, 1, 0]
    panel(page, 0).locator(".tokens").focus()
    for key in ("ArrowDown", "Home", "ArrowLeft"):
        page.keyboard.press(key)
    expect(panel(page, 1).locator(".marked")).to_have_text("␣إلى")


def test_what_is_typed_before_the_server_answers_is_kept(browser, address):
    held = []
    page = browser.new_page()
    page.route("**/api/tokenizers", lambda route: held.append(route), times=1)
    page.goto(address)
    page.locator("[name=text]").press_sequentially("my own")
    held[0].continue_()
    expect(panel(page, 1).locator("b")).to_have_text(count_of("my own"))
    expect(page.locator("[name=text]")).to_have_value("my own")
