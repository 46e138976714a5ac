"""The size of a picture that a request carries."""

import base64
import io
import warnings
from typing import Any

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def size_of(data: Any) -> tuple[int, int] | None:
    """Read the header of a picture in base64 or a data URL. An address is never fetched."""
    if not (data and isinstance(data, str | bytes)) or data[:4] in ("http", b"http"):
        return None
    from PIL import Image

    try:
        if isinstance(data, str):
            # Google's SDK writes the alphabet for URLs, and this reads both.
            data = base64.urlsafe_b64decode(data.rpartition(",")[2] + "==")
        # No pixel is decoded, so the warning about a picture that is huge does not apply.
        with warnings.catch_warnings(action="ignore"):
            return Image.open(io.BytesIO(data), formats=_FORMATS).size
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
