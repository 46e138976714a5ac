"""A running `harness serve` and a real browser, for the screenshot, the tests and the benchmark."""

import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)


@contextmanager
def serving(
    *specs: object, models: Iterable[str] = (), port: int = 0
) -> Iterator[tuple[str, "subprocess.Popen[str]"]]:
    """Start the command on `port`, or else on a free one, and yield its address and its process."""
    command = [sys.executable, "-m", "harness", "serve", "--no-browser", f"--port={port}"]
    command += [f"--tokenizer={spec}" for spec in specs]
    command += [f"--model={model}" for model in models]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        assert process.stdout
        try:
            (address,) = re.findall(r"http://\S+", process.stdout.readline())
            yield address, process
        finally:
            process.send_signal(signal.SIGINT)


def open_page(page: Page, address: str) -> Page:
    """Open the page with two texts, and wait until each row that is on has answered for both."""
    page.goto(address)
    page.locator("section").first.wait_for(state="attached")
    waiting = "section:not([hidden], [data-status=failed]) .panel:visible b:empty"
    expect(page.locator(waiting)).to_have_count(0, timeout=120_000)
    return page
