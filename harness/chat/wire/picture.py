"""The size of a picture that a request carries."""

import base64
import io
import threading
import warnings
from typing import Any

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
# Most formats give their size this early, and decoding all of a picture is slow.
_LIKELY_HEADER = 50_000
# Two threads in `catch_warnings` at once would leave all warnings off.
_hiding_warnings = threading.Lock()


def size_of(data: Any) -> tuple[int, int] | None:
    """Read the header of a picture in base64 or a data URL. An address is never fetched."""
    if not (data and isinstance(data, str | bytes)) or data[:4] in ("http", b"http"):
        return None
    return _size_in(data[:_LIKELY_HEADER]) or _size_in(data)


def _size_in(data: str | bytes) -> tuple[int, int] | None:
    from PIL import Image

    try:
        if isinstance(data, str):
            # Google's SDK writes the alphabet for URLs, and this reads both.
            data = base64.urlsafe_b64decode(data.rpartition(",")[2] + "==")
        # No pixel is decoded, so the warning about a picture that is huge does not apply.
        with _hiding_warnings, warnings.catch_warnings(action="ignore"):
            return Image.open(io.BytesIO(data), formats=_FORMATS).size
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
