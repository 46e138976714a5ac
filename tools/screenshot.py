"""Write docs/serve.png, the README's picture. It needs Chromium and a font for Korean."""

from io import BytesIO
from pathlib import Path
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import expect

from tools.browser import chromium, open_page, serving

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "serve.png"
SHOWN = ("tiktoken:o200k_base", "mistral-nemo", "claude-4.7")


def main() -> None:
    with serving() as (address, _), chromium() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 900}, device_scale_factor=1.5)
        open_page(page, f"{address}#{urlencode({'t': SHOWN}, doseq=True)}")
        expect(page.locator("[data-status=loading]")).to_have_count(0, timeout=120_000)
        page.locator("textarea").first.press("End")
        page.locator("textarea").first.blur()
        page.locator("section:visible [data-text=second] .bytes2").nth(1).hover()
        rows = page.locator("#rows").bounding_box()
        assert rows
        taken = page.screenshot(
            clip={"x": 0, "y": 0, "width": 1100, "height": rows["y"] + rows["height"] + 8}
        )
    # A palette makes the file a third of the size.
    Image.open(BytesIO(taken)).convert("RGB").quantize().save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
