"""Files known by their SHA-256: from the mirror, the cache or the network, never waiting long."""

import hashlib
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from harness import progress
from harness.errors import InputError, UnavailableError
from harness.files import cache_folder, write_atomically

T = TypeVar("T")

DEFAULT_PATIENCE = 3.5
LARGEST_UNSIZED_FILE = 256 << 20


def patience() -> float:
    """Seconds of silence after which a server is given up."""
    setting = os.environ.get("HARNESS_TIMEOUT") or DEFAULT_PATIENCE
    try:
        if (seconds := float(setting)) > 0:
            return seconds
    except ValueError:
        pass
    raise InputError(f"HARNESS_TIMEOUT is {setting!r}. Set it to a number of seconds above 0.")


def in_background(work: Callable[[], T]) -> Future[T]:
    """Run `work` on a thread that never keeps the program from exiting."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def while_responsive(work: Callable[[Callable[[], None]], T], seconds: float) -> T:
    """Run `work`, which is given a function to call at each sign of life.

    Socket timeouts are not enough: they cover neither name look-ups nor a library's retries.
    """
    last_sign = time.monotonic()

    def sign_of_life() -> None:
        nonlocal last_sign
        last_sign = time.monotonic()

    future = in_background(lambda: work(sign_of_life))
    while not wait([future], timeout=0.05).done:
        if time.monotonic() - last_sign > seconds:
            raise TimeoutError(f"no answer for {seconds:g} s; HARNESS_TIMEOUT sets the wait")
    return future.result()


def read_if_intact(path: Path, sha256: str) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    return content if hashlib.sha256(content).hexdigest() == sha256 else None


def fetch(url: str, sha256: str, size: int | None = None) -> bytes:
    cached = cache_folder() / "sources" / sha256
    mirror_fault = ""
    if mirror := os.environ.get("HARNESS_MIRROR"):
        mirrored = Path(mirror).expanduser() / sha256
        if (content := read_if_intact(mirrored, sha256)) is not None:
            return content
        state = "has the wrong SHA-256" if mirrored.exists() else "is missing"
        mirror_fault = f"; the mirror's {mirrored} {state}"
        if mirrored.exists():
            progress.announce(f"Not using {mirrored}: it {state}.")
    if (content := read_if_intact(cached, sha256)) is not None:
        return content
    try:
        with progress.task(f"Downloading {url.rpartition('/')[2]}", size) as advance:
            content = _download(url, size or LARGEST_UNSIZED_FILE, advance)
        if hashlib.sha256(content).hexdigest() != sha256:
            raise ConnectionError(f"the file that came does not have the SHA-256 {sha256}")
    except OSError as error:
        raise UnavailableError(f"cannot download {url} ({error}){mirror_fault}") from error
    write_atomically(cached, content)
    return content


def _download(url: str, most: int, advance: progress.Advance) -> bytes:
    import requests

    seconds = patience()

    def receive(sign_of_life: Callable[[], None]) -> bytes:
        content = bytearray()
        try:
            # The watcher gives up first; this timeout only ends the abandoned thread.
            with requests.get(url, stream=True, timeout=seconds + 1) as response:
                if not response.ok:
                    raise ConnectionError(f"HTTP {response.status_code} {response.reason}")
                for chunk in response.iter_content(8192):
                    sign_of_life()
                    advance(len(chunk))
                    content += chunk
                    if len(content) > most:
                        break
        except requests.exceptions.ChunkedEncodingError as error:
            raise ConnectionError("the connection was cut") from error
        except requests.exceptions.SSLError as error:
            raise ConnectionError("the server's certificate could not be verified") from error
        except requests.RequestException as error:
            raise ConnectionError(f"no connection to {urlsplit(url).hostname}") from error
        return bytes(content)

    return while_responsive(receive, seconds)
