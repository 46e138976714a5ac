"""The HTML report in a real browser."""

import pytest

import harness
from tests.outside import corpus_texts, pretrained

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    corpus_texts("ntrex", "th")
    folder = tmp_path_factory.mktemp("html")
    specs = ["tiktoken:r50k_base", "tiktoken:o200k_base"]
    harness.cost("ntrex", specs, languages="en,ko,ja,de,th,zh-Hans").save(folder)
    return (folder / "report.html").as_uri()


def test_it_asks_for_nothing_and_has_its_parts(browser, address):
    page, asked, faults = browser.new_page(), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.goto(address)
    assert (asked, faults) == ([address], [])
    assert page.locator("figure svg").first.bounding_box()["height"] > 100
    assert page.locator(".heatmap td[class^=heat]").count() == 6 * 2
    assert page.locator(".tokenizations dd").count() == 4 * 2


def test_tables_sort_by_value_and_languages_follow_their_tokenizer(browser, address):
    page = browser.new_page()
    page.goto(address)
    # Two tokenizers in six languages, with their totals, make a long table, which starts folded.
    assert not page.locator("table:has(tr.under)").first.is_visible()
    page.locator("details:has(tr.under) summary").first.click()
    for descending in (False, True):
        page.locator(".heatmap th").nth(2).click()
        cells = page.locator(".heatmap td:nth-child(3)").all_inner_texts()
        values = [float(cell.split()[0]) for cell in cells]
        assert values == sorted(values, reverse=descending)
    nested = page.locator("table:has(tr.under)").first
    nested.locator("th").nth(1).dblclick()
    names = nested.locator("td:first-child").all_inner_texts()
    assert (names[0], names[7]) == ("tiktoken:r50k_base", "tiktoken:o200k_base")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_fits_a_phone_in_both_schemes(browser, address, scheme):
    page = browser.new_page(viewport={"width": 360, "height": 740}, color_scheme=scheme)
    page.goto(address)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    def red_of(selector, property):
        colour = page.locator(selector).first.evaluate(f"e => getComputedStyle(e).{property}")
        return int(colour[4:].split(",")[0])

    paper = red_of("body", "backgroundColor")
    assert (paper < 50) == (scheme == "dark")
    assert abs(red_of("svg text", "fill") - paper) > 150
    # A label of 10 points is 13 pixels tall, if its chart has not been shrunk to fit.
    for chart in page.locator("figure").all():
        assert chart.locator("svg:visible").count() == 1
        assert min(t.bounding_box()["height"] for t in chart.locator("text:visible").all()) > 11


def test_pointing_at_a_token_marks_its_stretch_under_each_tokenizer(browser, address):
    page = browser.new_page()
    page.goto(address)
    page.locator(".tokens > span").first.hover()
    assert page.locator(".tokens:has(.marked)").count() == 2
    assert " id " in page.locator("#token-facts").inner_text()


def test_the_first_screen_of_a_phone_has_the_whole_answer(browser, tmp_path):
    pretrained("deepseek-v4")
    specs = ["local", "hf", "local,pattern=cl100k", "tiktoken:o200k_base", "deepseek-v4"]
    harness.compare("sample", specs).save(tmp_path)
    page = browser.new_page(viewport={"width": 360, "height": 740})
    page.goto((tmp_path / "report.html").as_uri())
    last = page.locator("p", has_text="does with 129,280").bounding_box()
    assert last["y"] + last["height"] < 740


def test_arabic_tokens_run_from_right_to_left(browser, tmp_path):
    harness.explain("ذهب الولد إلى المدرسة", pretrained("tiktoken:o200k_base").name).save(tmp_path)
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    lefts = [token.bounding_box()["x"] for token in page.locator(".tokens > span").all()]
    assert len(lefts) == 5
    assert lefts == sorted(lefts, reverse=True)
